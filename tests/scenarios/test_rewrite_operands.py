"""Generated operands and modifiers for each rewrite, with ptxas as the judge.

Many cases share one module, as kernels or as lines, so that few runs of ptxas judge them all.
"""

import random
import re
import resource
import subprocess
from itertools import permutations, product

import pytest
from corpus.judge import PTX_OF, machine_code, ptxas
from support.paths import COMMAND, kit

DECLARATIONS = (
    ".local .align 16 .b8 depot[64]; .local .u32 words[8]; .reg .b64 %a, %b; .reg .b32 %w, %r<8>; "
    ".reg .b16 %h<8>; .reg .f32 %f<8>; .reg .pred %p; ld.param.u64 %a, [in]; "
    "ld.param.u32 %w, [in]; setp.ne.u32 %p, %w, 0;"
)
VARIABLES = ".global .f32 table[8] = {1.0, 2.0}; .shared .f32 staged[8]; .const .u32 fixed;"


def module(bodies, sm="90", version="9.2", top=VARIABLES):
    """One kernel for each body. The first is on line 5."""
    kernels = (
        f".visible .entry k{i}(.param .u64 in) {{ {DECLARATIONS} {body} ret; }}\n"
        for i, body in enumerate(bodies)
    )
    return f".version {version}\n.target sm_{sm}\n.address_size 64\n{top}\n{''.join(kernels)}"


def lower(text, cuda):
    command = [COMMAND, "lower", "--to", PTX_OF[cuda], "-"]
    lowered = subprocess.check_output(command, input=text, text=True, timeout=60)
    assert lowered.count("\n") == text.count("\n")
    return lowered


def relabel(text, cuda):
    return re.sub(r"\.version \S+", f".version {PTX_OF[cuda]}", text, count=1)


def assert_same_code(cuda, text, reference, cases):
    codes = []
    for source in (text, reference):
        cubin, complaint = ptxas(cuda, relabel(source, cuda).encode())
        assert complaint == ""
        codes.append(machine_code(cubin))
    names = {b".text.k%d" % i: case for i, case in enumerate(cases)}
    assert [case for name, case in names.items() if codes[0][name] != codes[1][name]] == []


def refused_lines(folder, cuda, text):
    """ptxas names every line with an error, as long as none is a syntax error."""
    (folder / "in.ptx").write_text(text)
    target = re.search(r"\.target (\w+)", text)[1]
    command = [kit(f"ptxas-{cuda}") / "bin/ptxas", "-c", f"-arch={target}", "in.ptx"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode >= 0
    assert re.findall(".*; fatal.*", done.stderr) == []
    return {int(line) for line in re.findall(r"line (\d+); error", done.stderr)}


def generic_store(address):
    """Stores 7 at a local address. `address` leaves it in %b."""
    return f"{address} cvta.local.u64 %b, %b; st.volatile.u32 [%b], 7;"


def literal(rng, value):
    return rng.choice(["{}", "{:#x}", "0X{:X}", "0{:o}", "{:#b}", "{}U"]).format(value)


def offsets():
    """Spellings and their values. ptxas confirms each value before it is relied on."""
    rng = random.Random(1)
    edges = [0, 4, 2**23, 2**31 - 4, 2**31, 2**32 - 4, 2**32 + 8, 2**63 - 4, 2**64 - 4]
    found = [(literal(rng, value), value) for value in edges]
    found += [("-" + literal(rng, value), -value) for value in edges[1:7]]
    for operator in ["+", "-", "*", "<<", ">>", "&", "|", "^"]:
        left, right = 256 * rng.randrange(1, 2**26), 4 * rng.randrange(1, 3)
        spelling = f"{literal(rng, left)}{operator}{literal(rng, right)}"
        found.append((spelling, eval(f"{left}{operator}{right}")))
    return [
        *found,
        *{"0?4:8": 8, "~3": -4, "+4": 4, "- -4": 4, "WARP_SZ": 32, "29 % 21": 8}.items(),
        *{"-16/2": -8, "(.u64)-16>>60<<2": 60, "(1<2&&3!=4)*4": 4, "4/*;#*/+\n4": 8}.items(),
    ]


def test_local_offsets():
    """Each base is the constant that makes the sum 0x1000 in 32 bits, so that the address folds."""
    cases = []
    for text, value in offsets():
        base = (0x1000 - value) % 2**32
        for kind, name, high in [("u32", "%w", 0), ("u64", "%b", 0), ("u64", "%b", 5 << 32)]:
            access = f"st.volatile.local.u32 [{name}+{text}], 7;"
            cases.append(f"mov.{kind} {name}, {high + base}; {access}")
    for text in ["4096", "0x100001000", "-0xFFFFF000", "1<<12", "4+4092", "(WARP_SZ*128)"]:
        cases.append(f"st.volatile.local.u32 [{text}], 7;")
    original = module(cases)
    local = module(["st.volatile.local.u32 [0x1000], 7;"] * len(cases))
    assert_same_code("13.2", original, local, cases)
    generic = module([generic_store("mov.u64 %b, 0x1000; and.b64 %b, %b, 0xFFFF;")] * len(cases))
    for cuda in ["12.0", "12.4", "12.9"]:
        assert_same_code(cuda, lower(original, cuda), generic, cases)


def test_local_variables_and_arrays():
    cases = {
        "[depot]": ("depot", 0),
        "[depot+0x100000004]": ("depot", 4),
        "[words+0xFFFFFFFC]": ("words", 2**32 - 4),
        "words[3]": ("words", 12),
        "words[1<<1]": ("words", 8),
        "depot[4]": ("depot", 4),
    }
    indexed = ["words[%w+-1]", "words[%a+0x40000001]"]
    addresses = [*cases, *indexed]
    original = module(f"st.volatile.local.u32 {address}, 7;" for address in addresses)
    sums = [f"mov.u64 %b, {name}; add.s64 %b, %b, {offset};" for name, offset in cases.values()]
    sums += [f"mov.u64 %b, {element};" for element in indexed]
    local = module(f"{address} st.volatile.local.u32 [%b], 7;" for address in sums)
    assert_same_code("13.2", original, local, addresses)
    generic = module(generic_store(f"{address} and.b64 %b, %b, 0xFFFFFFFF;") for address in sums)
    assert_same_code("12.4", lower(original, "12.4"), generic, addresses)


def scoped_cases():
    """A name, and code in which ACCESS sees it declared with type TYPE, or hidden by type OTHER."""
    yield "x", ".reg .TYPE x; ACCESS"
    yield "%x", ".reg.TYPE%x; ACCESS"
    yield "$x", ".reg .TYPE y, z<3>, $x, _u; ACCESS"
    yield "st", ".reg .align 8 .TYPE ld, st; ACCESS"
    yield "x15", ".reg .TYPE x<0x10>; ACCESS"
    yield "x8", ".reg .OTHER x<010>; .reg .TYPE x8; ACCESS"
    yield "x", ".reg .TYPE x; .reg .OTHER x<2>; ACCESS"
    yield "x4", ".reg .TYPE x<5>; { .reg .OTHER x<4>; ACCESS }"
    yield "x12", ".reg .TYPE x<20>; { .reg .OTHER x1<5>; ACCESS }"
    for outer, inner in product(["x1", "x<2>"], repeat=2):
        yield "x1", f".reg .OTHER {outer}; {{ .reg .TYPE {inner}; {{ ACCESS }} }}"
        yield "x1", f".reg .TYPE {outer}; {{ .reg .OTHER {inner}; }} ACCESS"
        yield "x1", f".reg .TYPE {outer}; {{ ACCESS .reg .OTHER {inner}; }}"
    for between in [
        "L:",
        ".loc 1 2 3",
        ".loc 1 2 3 .loc 1 4 5, function_name name+1, inlined_at 1 2 3",
        ".target sm_90",
        '.pragma "nounroll";',
        "mov.b64 {%r1, %r2}, %a;",
        "/* } */",
    ]:
        yield (
            "x",
            f".reg .OTHER x; {{ {between} .reg .TYPE x; {between.replace('L', 'M')} ACCESS }}",
        )
    for mention in [
        "P: .callprototype (.reg .OTHER x) _ (.reg .OTHER y);",
        "P: .callprototype _ (.reg .OTHER x);",
        ".extern .func f_OTHER(.reg .OTHER x);",
        "ld .local .TYPE x, [depot];",
        "/* .reg .OTHER x; */",
    ]:
        yield "x", f".reg .TYPE x; {{ {mention} ACCESS }}"


def test_the_declaration_that_a_base_refers_to():
    """The access must compile as it does with a plainly declared register of the same type."""
    top = '.file 1 "a{" .section .debug_str { name: .b8 65, 65, 0 } .global .u32 x, x1;'
    cases, plain = [], []
    types = [("b32", "b64"), ("s32", "u64"), ("u64", "s32"), ("s64", "f32")]
    for i, (name, code) in enumerate(scoped_cases()):
        for kind, other in types[i % 2 :: 2]:
            code_of_kind = code.replace("TYPE", kind).replace("OTHER", other)
            load = f"ld.param.{kind} {name}, [in];"
            access = f"{load} st.volatile.local.u32 [{name}], 7;"
            widen = f"cvt.u64.u32 %b, {name}; and.b64 %b, %b, 0xFFFFFFFF;"
            widen = widen if "32" in kind else widen.replace("cvt.u64.u32", "mov.u64")
            cases.append(code_of_kind.replace("ACCESS", access))
            plain.append(code_of_kind.replace("ACCESS", load + generic_store(widen)))
    original = module(cases, top=top)
    assert ptxas("13.2", original.encode())[1] == ""
    assert_same_code("12.4", lower(original, "12.4"), module(plain, top=top), cases)


@pytest.mark.parametrize("address_size", [".address_size 64", ""])
def test_parameters_as_bases(address_size):
    text = f""".version 9.2\n.target sm_90\n{address_size}
    .extern .func first(.reg .f32 x, .reg .f32 y);
    .visible .func (.reg .b32 y) second(.param .align 8 .b8 s[8], .reg .u64 x) {{
        mov.u32 y, 8; st.volatile.local.u32 [x], 1; st.volatile.local.u32 [y], 2; ret; }}
    .visible.func third(.reg .s32 x) {{ ld.volatile.local.u32 x, [x]; ret; }}
    .entry k(.param .u64 .ptr .global .align 8 x) .maxntid 1, 1, 1 .pragma "nounroll"; {{
        .reg .b64 y; ld.param::entry.u64 y, [x]; st.volatile.local.u32 [y], 3; ret; }}"""
    assert ptxas("13.2", text.encode())[1] == ""
    assert ptxas("12.0", lower(text, "12.0").encode())[1] == ""


def test_temporaries_capture_no_name():
    """Giving the program's registers the temporaries' names must not change the code."""
    shapes = [
        ".reg .b64 N_a; mov.u64 N_a, 77; st.volatile.local.u64 [depot], N_a;",
        ".reg .b64 N_a; ld.volatile.local.u64 N_a, [%a]; st.global.u64 [%a], N_a;",
        ".reg .b32 N_a; mov.u32 N_a, %w; ld.volatile.local.u32 N_a, [N_a+4]; st.u32 [%a], N_a;",
        ".reg .pred N_a; not.pred N_a, %p; @!N_a st.volatile.local.u32 [%a], 7;",
        ".local .u32 N_a; st.volatile.local.u32 [N_a], 7;",
        ".reg .b32 N_a, N1_a; mov.u32 N_a, 1; mov.u32 N1_a, 2; "
        "st.volatile.local.v2.u32 [%a], {N1_a, N_a};",
        ".reg .f32 N_d<2>; ld.v2.f32 {N_d0, N_d1}, [%a]; "
        "atom.global.add.v2.f32 {N_d1, N_d0}, [%a], {N_d0, N_d1}; st.v2.f32 [%a], {N_d0, N_d1};",
        ".reg .pred N_d1; not.pred N_d1, %p; "
        "@N_d1 atom.global.add.v2.f32 {%f0, %f1}, [%a], {%w, %w}; st.f32 [%a], %f1;",
        ".reg .b64 N_d0, N_d01; mov.u64 N_d0, %a; mov.u64 N_d01, 5; "
        "atom.global.add.L2::cache_hint.v2.f32 {%f0, _}, [N_d0], {%w, %w}, N_d01;",
    ]
    clashing, harmless = (
        lower(module(re.sub(r"\bN(?=1?_)", name, shape) for shape in shapes), "12.0")
        for name in ("%cudashim", "%other")
    )
    assert_same_code("12.0", clashing, harmless, shapes)


@pytest.mark.parametrize("cuda", ["12.0", "12.4", "12.9"])
def test_a_plain_store_still_reaches_a_volatile_load(cuda):
    """ptxas drops the stores to a variable that it believes nothing reads."""
    loads = ["[words+4]", "words[1]", "words[%w]", "[%r0+4]", "[%b+4]"]
    bodies = (
        "mov.u32 %r0, words; mov.u64 %b, words; st.local.u32 [words+4], 7; "
        f"ld.volatile.local.u32 %r1, {address}; st.global.u32 [%a], %r1;"
        for address in loads
    )
    code = machine_code(ptxas(cuda, lower(module(bodies), cuda).encode())[0])
    for i, address in enumerate(loads):
        text = code[b".text.k%d" % i]
        opcodes = [int.from_bytes(text[at : at + 2], "little") for at in range(0, len(text), 16)]
        local_store, generic_load = 0x187, 0x180
        accesses = [op & 0x1FF for op in opcodes if op & 0x1FF in (local_store, generic_load)]
        assert accesses == [local_store, generic_load], address


def test_atomic_offsets():
    """A global offset has 64 bits, also once an element's displacement is added."""
    cases = [(base, *offset) for base, offset in product(["%a", "table"], offsets())]
    vector = "red.global.add.v2.f32 [{}+{}], {{%w, 0f3FC00000}};"
    original = module(vector.format(base, text) for base, text, _ in cases)
    plain = module(vector.format(base, value % 2**64) for base, _, value in cases)
    assert_same_code("13.2", original, plain, cases)
    scalars = module(
        f"red.global.add.f32 [{base}+{value % 2**64}], %w; "
        f"red.global.add.f32 [{base}+{(value + 4) % 2**64}], 1.5;"
        for base, _, value in cases
    )
    assert_same_code("12.0", lower(original, "12.0"), scalars, cases)


def test_atomic_results_that_overlap_sources():
    rng = random.Random(2)
    forms = [("f32", 2), ("f32", 4), ("noftz.f16", 8), ("noftz.bf16", 2), ("noftz.f16x2", 4)]
    cases, references = [], []
    for (kind, count), guard, hint in product(forms, ["", "@!%p"], ["", ".L2::cache_hint"]):
        name, bits = ("%h", 16) if kind.endswith("16") else ("%r", 32)
        registers = [f"{name}{i}" for i in range(count)]
        sources = rng.choices(registers, k=count)
        results = [registers[-1], *rng.choices([*registers, "_"], k=count - 1)]
        before = "".join(f"ld.global.b{bits} {r}, [%a+{8 * i}];" for i, r in enumerate(registers))
        after = "".join(f"st.global.b{bits} [%a+{8 * i}], {r};" for i, r in enumerate(registers))
        opcode, policy = f"{guard} atom.global.add{hint}.{kind}", ", %a" if hint else ""
        vectors = ["{" + ", ".join(elements) + "}" for elements in (results, sources)]
        cases.append(
            f"{before} {opcode}.v{count} {vectors[0]}, [%a], {vectors[1]}{policy}; {after}"
        )
        steps = [
            f"{opcode} t{i}, [%a+{i * bits // 8}], {source}{policy};"
            for i, source in enumerate(sources)
        ]
        steps += [f"{guard} mov.b{bits} {r}, t{i};" for i, r in enumerate(results) if r != "_"]
        references.append(f"{before} .reg .b{bits} t<8>; {' '.join(steps)} {after}")
    assert ptxas("13.2", module(cases).encode())[1] == ""
    assert_same_code("12.0", lower(module(cases), "12.0"), module(references), cases)


def spellings(opcode, groups, operands):
    for choice in product(*(group.split("|") for group in groups)):
        yield f"{opcode}{''.join(choice)} {operands};"


def instructions():
    """Valid and invalid instructions around each rewrite. All of them need PTX 8.1 or later."""
    extras = "|.L2::128B|.L1::evict_last|.global|.local|.volatile|.cv|.gpu"
    for kind, data in [(".u8", "%r0"), (".v4.f32", "{%f0, _, %f2, %f3}"), (".v2.b64", "{%a, %b}")]:
        yield from spellings("ld", [".volatile.local", extras, kind], f"{data}, [%a]")
    yield "st.volatile.local.v4.b64 [%a], {%b, %b, %b, %b};"
    for order, gap in product(permutations([".volatile", ".local", ".u32"]), ["", " /**/ "]):
        yield f"st{gap}{gap.join(order)}[%w],7;"
    for base in [
        "table",
        "staged",
        "fixed",
        "in",
        "%f0",
        "%p",
        "k0",
        "nothing",
        "%r8",
        "%cudashim_a",
    ]:
        yield f"st.volatile.local.u32 [{base}], 7;"
    for hider in [".shared .u32 x;", ".reg .f32 x;", ".param .u32 x;", "x:"]:
        yield f"{{ .reg .b32 x; {{ {hider} st.volatile.local.u32 [x], 7; }} }}"
    yield "st.volatile.local.u64 [%a], %cudashim_a;"
    yield from (f"st.volatile.local.u32 [%a+{offset}], 7;" for offset in ["4.0", "0f00000004"])

    scopes = "|.cta|.cluster|.gpu|.sys"
    restrictions = "|.sync_restrict::shared::cta|.sync_restrict::shared::cluster"
    yield from spellings("fence", [".acquire|.release", restrictions, scopes], "")
    yield from spellings("fence", [scopes, restrictions, ".acquire|.release|.acquire.release"], "")

    for operation, operands in {
        "arrive": "_, [%a]",
        "arrive_drop.expect_tx": "_, [%a], 1",
        "arrive.noComplete": "%b, [%a], 1",
        "test_wait": "%p, [%a], %b",
        "try_wait.parity": "%p, [%a], 1",
    }.items():
        groups = ["|.shared|.shared::cluster", ".relaxed", "|.cta|.cluster|.gpu", ".b64"]
        yield from spellings(f"mbarrier.{operation}", groups, operands)

    barrier = ".mbarrier::complete_tx::bytes"
    for extra, operand in [("", ""), (".multicast::cluster", ", %h0"), (".L2::cache_hint", ", %b")]:
        for spaces in [f".shared::cta.global{barrier}", f".shared::cta{barrier}.global"]:
            yield f"cp.async.bulk{spaces}{extra} [%w], [%a], 16, [%w]{operand};"
            yield f"cp.async.bulk.tensor.1d{spaces}{extra} [%w], [%a, {{%w}}], [%w]{operand};"

    yield from spellings(
        "mma.sp::ordered_metadata",
        ["|.sp", ".sync.aligned.m16n8k16.row.col", ".f16.f16.f16.f16|.f16.bf16.bf16.f16"],
        "{%r0, %r1}, {%w, %w}, {%w, %w}, {%w, %w}, %w, 0",
    )

    for address in ["%b, [in]", "%b, [%a]", "%b, [in+0]"]:
        yield from spellings("ld", ["|.weak", ".param::entry|.param::func", ".u64"], address)
    for store, load in product(["::func", "::entry"], repeat=2):
        yield (
            f"{{ .param .b32 in, out; st.param{store}.b32 [in], 1; call (out), callee, (in); "
            f"ld.param{load}.b32 %w, [out]; }}"
        )

    for count, kind in product([2, 4, 8], ["f32", "f16", "bf16", "f16x2", "bf16x2", "u32", "f64"]):
        element = "%h0" if kind.endswith("16") else "%b" if kind == "f64" else "%w"
        vector = "{" + ", ".join([element] * count) + "}"
        yield from spellings("red.add", ["|.noftz", f".v{count}.{kind}"], f"[%a], {vector}")
    options = ["|.acquire|.release", "|.sys", "|.global|.shared|.shared::cluster", ".add.v2.f32"]
    yield from spellings("red", options, "[%a], {%w, %w}")
    for results in ["_", "{_, _}", "{_, %f0}", "{%f0, %r0}", "{%h0, %h1}", "{v.y, v.x}", "{x, x}"]:
        yield (
            f"{{ .reg .v2 .f32 v; .reg .f16x2 x; atom.add.v2.f32 {results}, [%a], {{v.x, %w}}; }}"
        )
    for results in ["{%h0, %h1}", "{e, e}"]:
        yield f"{{ .reg .f16 e; atom.add.noftz.v2.bf16 {results}, [%a], {{%h0, %h1}}; }}"


@pytest.mark.parametrize(("sm", "cuda"), [("90", "12.0"), ("80", "12.0"), ("100", "12.9")])
def test_an_instruction_is_accepted_after_lowering_if_and_only_if_it_was(tmp_path, sm, cuda):
    lines = [line for line in instructions() if cuda == "12.0" or ".volatile" in line]
    callee = ".extern .func (.param .b32 out) callee(.param .b32 in);"
    original = module(["\n" + "\n".join(lines) + "\n"], sm, top=VARIABLES + callee)
    before = refused_lines(tmp_path, "13.2", original)
    # What stays is too new, and may be a syntax error that ends the old ptxas's run.
    lowered = lower(original, cuda).splitlines()
    stayed = {
        number for number, line in enumerate(lowered, 1) if line in lines or "param::" in line
    }
    rest = "\n".join("" if number in stayed else line for number, line in enumerate(lowered, 1))
    after = stayed | refused_lines(tmp_path, cuda, rest)
    assert 10 < len(before) < len(lines) - 10
    assert [lines[number - 6] for number in sorted(before - after)] == []
    assert [lines[number - 6] for number in sorted(after - before)] == []


def test_one_way_fences_for_older_gpus_in_ptx_of_cuda_12():
    original = module(["fence.acquire.gpu;"], "80", "8.8")
    assert ptxas("12.9", original.encode())[1] == ""
    assert ptxas("12.4", lower(original, "12.4").encode())[1] == ""


@pytest.mark.parametrize(
    "body",
    [
        *(
            f"{access};".replace("ADDRESS", address)
            for access in ["st.volatile.local.u32 ADDRESS, 7", "red.add.v2.f32 ADDRESS, {%w, %w}"]
            for address in ["[%a+%b]", "[%a-4]", "[%a+]", "[%a+4)+(4]", "[%a+4u]", "[4+%a]"]
        ),
        "st.volatile.local.u32 [%a], # note\n7;",
        "st.volatile.local.u32 [%a].unified, 7;",
        "@!!%p st.volatile.local.u32 [%a], 7;",
        "red.add.v2.f32 table[2], {%w, %w};",
        ".reg .b32 x; { .reg .v2 .b32 x; st.volatile.local.u32 [x], 7; }",
        "red.add.v2.f32 [16], {%w, %w};",
        "red.add.v2.f32 [%w], {%w, %w};",
        "red.add.v2.f32 [%a], {%w+1, %w};",
    ],
)
def test_malformed_operands_stay(body):
    original = module([body])
    assert ptxas("13.2", original.encode())[1]
    assert lower(original, "12.0") == relabel(original, "12.0")


@pytest.mark.parametrize(
    "body",
    [
        "st.volatile.local.u32 [%h0+-4], 7;",
        "st.volatile.local.u32 [%r01], 7;",
        "red.add.v2.f32 [%h0], {%w, %w};",
        "red.add.v2.f32 [staged], {%w, %w};",
        "red.add.v2.f32 [%a], {%f0, 1.0};",
        "red.add.v2.f32 [%a], {%f0, 0d3FF0000000000000};",
        ".reg .u32 u; atom.add.v2.f32 {u, u}, [%a], {u, u};",
    ],
)
def test_valid_operands_that_are_declined(body):
    original = module([body])
    assert ptxas("13.2", original.encode())[1] == ""
    assert lower(original, "12.0") == relabel(original, "12.0")


def test_a_double_in_a_vector_is_not_rounded():
    """This is why such a literal is declined: the scalar instruction would add 1.0, not 0."""
    double, zero = (
        module([f"red.global.add.v2.f32 [%a], {{%w, {value}}};"]) for value in ("1.0", "0f00000000")
    )
    assert_same_code("13.2", double, zero, ["1.0"])


def many_names(count):
    declarations = "".join(f".reg .b32 x{i};" for i in range(count))
    return declarations + "".join(f"st.volatile.local.u32 [x{i}], 7;" for i in range(count))


def deep_blocks(count):
    """Each block hides a part of the range, but not the register that is used."""
    block = "{ .reg .b64 %r<2>; st.volatile.local.u32 [%r7], 7; st.volatile.local.u32 [%a], 7;"
    return block * count + "}" * count


@pytest.mark.parametrize("body", [many_names, deep_blocks])
def test_large_modules_take_linear_time(body):
    count = 100_000
    original = module([body(count)])
    start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    lowered = lower(original, "12.4")
    # A search through all declarations for each access would take minutes.
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start < 5
    assert lowered.count("cvta.local") >= count
