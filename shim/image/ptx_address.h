/* The address operand of a memory instruction. */
#pragma once

#include "image/ptx_scope.h"
#include "image/ptx_statement.h"

/* `[base]`, `[base+offset]` or `[offset]`; or one of these as the index of an array. */
struct address {
    const struct token *array; /* NULL if there is none, like `base` */
    const struct token *base;
    struct operand
        offset; /* a constant expression, which ptxas is left to evaluate; may be empty */
};

/* False if the operand has another form. */
bool address_read(struct operand operand, struct address *address);
bool address_has_offset(struct address address);
/* The offset in parentheses, since it may hold operators that bind less tightly than a sum. */
void write_offset(struct ptx_writer *writer, struct address address);
/* 32 or 64 for an integer register of that width, and otherwise 0. */
int address_register_bits(struct meaning meaning);
