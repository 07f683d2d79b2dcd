/* dlopen and dlsym answer relative to whoever called them (RTLD_NEXT, RUNPATH, $ORIGIN), which
 * glibc reads from the return address. So each asks its router where to go, and jumps there with
 * that address untouched. A router gets the saved arguments, which it may change, and the caller.
 * The other functions of libc go the same way, which keeps the shim out of their backtraces. */

#if defined(__x86_64__)
#include <cet.h>

.macro trampoline name, router
    .p2align 4
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
    sub $40, %rsp
    .cfi_adjust_cfa_offset 40
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %rsp, %rdi
    mov 40(%rsp), %rsi
    call \router
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 24(%rsp), %rcx
    add $40, %rsp
    .cfi_adjust_cfa_offset -40
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

#elif defined(__aarch64__)

.macro trampoline name, router
    .p2align 4
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    hint 34 /* bti c */
    stp x29, x30, [sp, #-48]!
    .cfi_def_cfa_offset 48
    .cfi_offset x29, -48
    .cfi_offset x30, -40
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    add x0, sp, #16
    mov x1, x30
    bl \router
    mov x16, x0
    ldp x0, x1, [sp, #16]
    ldp x2, x3, [sp, #32]
    ldp x29, x30, [sp], #48
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    br x16
    .cfi_endproc
    .size \name, . - \name
.endm

#else
#error "cudashim supports x86-64 and AArch64"
#endif

    .text
    trampoline dlopen, route_dlopen
    trampoline dlsym, route_dlsym
    trampoline abort, route_abort
    trampoline __assert_fail, route_assert_fail
    trampoline dup2, route_dup2
    trampoline dup3, route_dup3

    .section .note.GNU-stack, "", %progbits
