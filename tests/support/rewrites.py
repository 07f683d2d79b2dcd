"""One kernel for each rewrite. A warp runs it on zeroed memory, and it leaves a value in %r1."""

from dataclasses import dataclass

from support import ptx


@dataclass
class Rewrite:
    since: str
    value: int
    body: str

    def module(self, version: str) -> str:
        return ptx.module(version, self.body, "sm_90")


BARRIER = """
    .shared .align 8 .b64 barrier; .reg .pred %first, %done;
    mov.u32 %r2, %tid.x; setp.eq.u32 %first, %r2, 0;
    @!%first ret;
    mbarrier.init.shared.b64 [barrier], 1;"""

REWRITES = {
    # (1 + 2^-12)^2 - 1 keeps its last bit only if the product and the sum are fused.
    "volatile-rounding": Rewrite(
        "9.1",
        0x3A000000,
        """.local .align 4 .b8 __local_depot0[4]; .reg .f32 %f<5>;
    ld.global.u32 %r2, [%rd1+64]; or.b32 %r2, %r2, 0x3f800800; mov.b32 %f1, %r2;
    mov.u64 %rd2, __local_depot0; mul.f32 %f2, %f1, %f1;
    st.volatile.local.f32 [%rd2], %f2; ld.volatile.local.f32 %f3, [%rd2];
    add.f32 %f4, %f3, 0fBF800000; mov.b32 %r1, %f4;""",
    ),
    "volatile-local": Rewrite(
        "9.1",
        0x3A000000,
        """.local .align 8 .b8 depot[16]; .reg .f32 %f<5>; .reg .pred %p;
    ld.f32 %f1, [%rd1+64]; mov.b32 %r2, %f1; or.b32 %r2, %r2, 0x3f800800; mov.b32 %f1, %r2;
    setp.ne.u32 %p, %r2, 0; mov.u64 %rd2, depot; add.u64 %rd2, %rd2, 8;
    mul.f32 %f2, %f1, %f1;
    st.volatile.local.f32 [%rd2+-4], // the product
        %f2;
    @!%p st.volatile.local.v2.f32 [%rd2], {%f1, %f1};
    ld.volatile.local.f32 %f3, [depot+4];
    add.f32 %f4, %f3, 0fBF800000; mov.b32 %r1, %f4;""",
    ),
    # Each access reaches the same word, because a local address wraps at 32 bits.
    "volatile-addresses": Rewrite(
        "9.1",
        78,
        """.local .u32 words[4]; .reg .b32 %cudashim_a;
    mov.u32 %cudashim_a, 77; mov.u32 %r2, words; add.u32 %r2, %r2, 8;
    st.volatile.local.u32 [%r2+0xFFFFFFFC], %cudashim_a;
    { .reg .b64 %r2; mov.u64 %r2, words; ld.volatile.local.u32 %r3, [%r2+0x100000004]; }
    add.u32 %r3, %r3, 1; st.volatile.local.u32 words[1], %r3; ld.local.u32 %r1, [words+4];""",
    ),
    "one-way-fence": Rewrite(
        "8.6",
        7,
        """st.u32 [%rd1+8], 7; fence.release.gpu; fence.sys.acquire;
    fence.acquire.sync_restrict::shared::cluster.cluster;
    fence.release.sync_restrict::shared::cta.cluster;
    fence.mbarrier_init.release.cluster; ld.volatile.u32 %r1, [%rd1+8];""",
    ),
    "relaxed-barrier": Rewrite(
        "8.6",
        5,
        f"""{BARRIER}
    mbarrier.arrive.relaxed.cta.shared.b64 %rd2, [barrier];
    mbarrier.test_wait.relaxed.cta.shared.b64 %done, [barrier], %rd2;
    @%done mbarrier.try_wait.relaxed.cta.shared.b64 %done, [barrier], %rd2;
    selp.u32 %r1, 5, 6, %done;""",
    ),
    "bulk-copy": Rewrite(
        "8.6",
        9,
        f""".shared .align 16 .b8 staged[16]; {BARRIER}
    cvta.to.global.u64 %rd3, %rd1; st.global.u32 [%rd3+16], 9; fence.proxy.async;
    mbarrier.arrive.expect_tx.shared.b64 %rd2, [barrier], 16;
    cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes
        [staged], [%rd3+16], 16, [barrier];
    WAIT: mbarrier.try_wait.shared.b64 %done, [barrier], %rd2; @!%done bra WAIT;
    ld.shared.u32 %r1, [staged];""",
    ),
    "ordered-metadata": Rewrite(
        "8.5",
        0x4D404D80,
        """mov.b32 %r2, 0x3c004000; mov.b32 %r3, 0x44444444;
    mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16
        {%r1, %r4}, {%r2, %r2}, {%r2, %r2}, {%r2, %r2}, %r3, 0;""",
    ),
    "param-kind": Rewrite("8.3", 3, "ld.param::entry.u64 %rd1, [out]; mov.u32 %r1, 3;"),
    # The destinations overlap the sources, and are in another order.
    "vector-atomic": Rewrite(
        "8.1",
        0x412AE6AB,
        """.reg .f32 %f<3>; .reg .b16 %h<3>; .reg .pred %first;
    mov.u32 %r2, %tid.x; setp.eq.u32 %first, %r2, 0; @!%first ret;
    mov.f32 %f1, 1.5; mov.f32 %f2, 8.0; mov.b16 %h1, 0x3c00; mov.b16 %h2, 0x4000;
    red.add.v2.f32 [%rd1+16], {%f1, %f2};
    @%first atom.relaxed.gpu.add.v2.f32 {%f2, %f1}, [%rd1+16], {%f1, %f2};
    red.add.noftz.v2.f16 [%rd1+32], {%h1, %h2};
    ld.volatile.u32 %r3, [%rd1+20]; ld.volatile.u32 %r4, [%rd1+32];
    div.rn.f32 %f1, %f1, %f2; mov.b32 %r1, %f1; xor.b32 %r1, %r1, %r3; add.u32 %r1, %r1, %r4;""",
    ),
}
