/* The names that are visible at one place in a module, with inner ones hiding outer ones. */
#pragma once

#include "image/ptx_tokens.h"

enum symbol_kind {
    SYMBOL_OTHER, /* also a name that is undeclared, or whose declaration is in doubt */
    SYMBOL_REGISTER,
    SYMBOL_VECTOR_REGISTER,
    SYMBOL_LOCAL,
    SYMBOL_GLOBAL,
    SYMBOL_KERNEL_PARAMETER,
    SYMBOL_FUNCTION_PARAMETER, /* of a device function, or of a call */
};

struct meaning {
    enum symbol_kind kind;
    struct token type; /* such as `.b32` */
};

struct symbols {
    struct symbol *all; /* in the order of their declarations */
    uint32_t *buckets;  /* for each hash, 1 + the index of the latest symbol, or 0 */
    uint32_t count;
    uint32_t capacity;
    bool out_of_memory;
};

void symbols_add(struct symbols *symbols, struct token name, struct meaning meaning,
                 uint32_t depth);
/* For `stem<count>`, which declares stem0, stem1 and so on. */
void symbols_add_range(struct symbols *symbols, struct token stem, uint32_t count,
                       struct meaning meaning, uint32_t depth);
/* Forgets what was declared inside more than `depth` blocks. */
void symbols_leave(struct symbols *symbols, uint32_t depth);
struct meaning symbols_find(const struct symbols *symbols, struct token name);
void symbols_free(struct symbols *symbols);
