/* Splits PTX into tokens, so that nothing inside a comment or a string is taken for code. */
#pragma once

#include "image/bytes.h"

/* A word keeps its dots and double colons, as in `ld.shared::cta.u32` or `%tid.x`. A string keeps
 * its quotes. Anything else is a single character. The length is 0 at the end. */
struct token {
    const char *text;
    size_t length;
};

struct tokens {
    const char *text;
    size_t size;
    size_t at;
    size_t skipped_directives; /* lines that start with #, which count as blank */
};

struct token token_next(struct tokens *tokens);
/* Also ends a word at its next dot, as ptxas does: `.reg.b32` and `.reg .b32` read the same. */
struct token token_next_part(struct tokens *tokens);
bool token_is(struct token token, const char *text);
/* Whether the token is one of `choices`, written as ".a|.b". They end at a space or a NUL. */
bool token_is_one_of(struct token token, const char *choices);
/* An identifier, such as `%r1` or `depot`. The sink `_` and the constant WARP_SZ are none. */
bool token_is_name(struct token token);
/* False unless it is an integer literal of at most 64 bits, in any of PTX's four bases. */
bool token_integer(struct token token, uint64_t *value);
