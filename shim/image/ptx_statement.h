/* One instruction, taken apart for a rewrite. */
#pragma once

#include "image/ptx_writer.h"

enum { MAX_STATEMENT_TOKENS = 96, MAX_OPERANDS = 8, MAX_MODIFIERS = 16 };

/* A run of a statement's tokens. */
struct operand {
    const struct token *first;
    const struct token *end;
};

struct statement {
    const char *start;
    struct token guard[3]; /* such as `@ ! %p1` */
    size_t guard_length;
    struct token opcode; /* such as `ld` */
    struct token modifiers[MAX_MODIFIERS];
    size_t modifier_count;
    struct tokens rest; /* positioned after the modifiers */

    /* Filled in by statement_read_operands. */
    struct token tokens[MAX_STATEMENT_TOKENS];
    struct operand operands[MAX_OPERANDS];
    size_t operand_count;
    const char *end; /* after the semicolon */

    char prefix[16]; /* of the temporaries' names; filled in by begin_block */
};

/* Reads on from the opcode. False if there are more modifiers than any instruction takes. */
bool statement_read_modifiers(struct statement *statement);
/* The first modifier that is one of `choices`, such as ".v2|.v4". NULL if there is none. */
const struct token *statement_modifier(const struct statement *statement, const char *choices);
/* Whether the modifiers are, in any order, one from each required group, at most one from each
 * optional group, and no others. Spaces separate the groups, as in ".add .v2|.v4". */
bool statement_has_form(const struct statement *statement, const char *required,
                        const char *optional);
/* False if the statement is unfinished, or longer than any that a rewrite handles. */
bool statement_read_operands(struct statement *statement);
/* Splits the inside of `{a, b}` at its commas. Returns the count, or 0 if it is no such list. */
size_t operand_elements(struct operand vector, struct operand elements[MAX_OPERANDS]);
bool operand_is(struct operand operand, const char *text);

/* Replaces one of the statement's modifiers in place. NULL stands for none. */
void swap_modifier(struct ptx_writer *writer, const struct token *modifier,
                   const char *replacement);
/* What is written between these two replaces the whole statement, in a scope of its own. */
void begin_block(struct ptx_writer *writer, struct statement *statement);
void end_block(struct ptx_writer *writer);
void write_guard(struct ptx_writer *writer, const struct statement *statement);
void write_operand(struct ptx_writer *writer, struct operand operand);
void write_opcode_without(struct ptx_writer *writer, const struct statement *statement,
                          const struct token *modifier);
