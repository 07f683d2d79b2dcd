/* Follows a module's blocks and declarations, so that a rewrite can tell what a name stands for.
 * It reads only when asked, so a module that needs no such rewrite pays nothing. */
#pragma once

#include "image/ptx_symbols.h"

struct scope {
    int version; /* the module's own */
    int sm;
    struct tokens unread;
    struct symbols symbols;
    uint32_t depth; /* 0 in the module, 1 for a function's parameters and outermost block */
    bool in_body;
    bool in_kernel;
    bool has_32_bit_pointers;
};

/* Reads on to `place`, which may not lie before an earlier one. False unless a statement of a
 * function starts there. */
bool scope_advance(struct scope *scope, const char *place);
