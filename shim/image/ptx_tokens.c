#include "image/ptx_tokens.h"

#include <string.h>

static inline char peek(const struct tokens *tokens, size_t at)
{
    if (at >= tokens->size)
        return '\0';
    return tokens->text[at];
}

static inline bool is_letter(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26;
}

static inline bool is_digit(char c)
{
    return (unsigned)(c - '0') < 10;
}

static inline bool continues_name(char c)
{
    return is_letter(c) || is_digit(c) || c == '_' || c == '$';
}

static size_t end_of_line(const struct tokens *tokens, size_t at)
{
    for (char c; (c = peek(tokens, at)) && c != '\n';)
        at++;
    return at;
}

static size_t end_of_block_comment(const struct tokens *tokens, size_t at)
{
    for (char c; (c = peek(tokens, at)); at++)
        if (c == '*' && peek(tokens, at + 1) == '/')
            return at + 2;
    return at;
}

static size_t end_of_string(const struct tokens *tokens, size_t at)
{
    /* ptxas knows no escapes: a string ends at the next quote. */
    for (char c; (c = peek(tokens, at)); at++)
        if (c == '"')
            return at + 1;
    return at;
}

static inline size_t end_of_word(const struct tokens *tokens, size_t at, bool with_dots)
{
    for (;;) {
        char c = peek(tokens, at);
        if (continues_name(c) || (with_dots && c == '.'))
            at++;
        else if (c == ':' && peek(tokens, at + 1) == ':')
            at += 2;
        else
            return at;
    }
}

static inline size_t skip_blank(struct tokens *tokens, size_t at)
{
    for (;;) {
        char c = peek(tokens, at);
        if (c == ' ' || (c >= '\t' && c <= '\r')) {
            at++;
        } else if (c == '#' || (c == '/' && peek(tokens, at + 1) == '/')) {
            tokens->skipped_directives += c == '#';
            at = end_of_line(tokens, at);
        } else if (c == '/' && peek(tokens, at + 1) == '*') {
            at = end_of_block_comment(tokens, at + 2);
        } else {
            return at;
        }
    }
}

static inline struct token next(struct tokens *tokens, bool with_dots)
{
    size_t start = skip_blank(tokens, tokens->at);
    char c = peek(tokens, start);
    tokens->at = continues_name(c) || c == '.' || c == '%'
                     ? end_of_word(tokens, start + 1, with_dots)
                 : c == '"' ? end_of_string(tokens, start + 1)
                            : start + (c != '\0');
    return (struct token){tokens->text + start, tokens->at - start};
}

struct token token_next(struct tokens *tokens)
{
    return next(tokens, true);
}

struct token token_next_part(struct tokens *tokens)
{
    return next(tokens, false);
}

bool token_is(struct token token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.text, text, token.length) == 0;
}

bool token_is_one_of(struct token token, const char *choices)
{
    for (;; choices++) {
        size_t length = strcspn(choices, "| ");
        if (length == token.length && memcmp(token.text, choices, length) == 0)
            return true;
        choices += length;
        if (*choices != '|')
            return false;
    }
}

bool token_is_name(struct token token)
{
    if (!token.length)
        return false;
    char first = *token.text;
    if (!is_letter(first) && (token.length == 1 || (first != '%' && first != '_' && first != '$')))
        return false;
    for (size_t i = 1; i < token.length; i++)
        if (!continues_name(token.text[i]))
            return false;
    return !token_is(token, "WARP_SZ");
}

bool token_integer(struct token token, uint64_t *value)
{
    if (!token.length || !is_digit(*token.text))
        return false;
    const char *at = token.text;
    const char *end = at + token.length - (token.text[token.length - 1] == 'U');
    unsigned base = *at == '0' ? 8 : 10;
    if (*at == '0' && end - at > 2 && is_letter(at[1])) {
        base = (at[1] | 0x20) == 'x' ? 16 : (at[1] | 0x20) == 'b' ? 2 : 0;
        at += 2;
    }
    for (*value = 0; at < end; at++) {
        unsigned digit = is_digit(*at) ? *at - '0' : is_letter(*at) ? (*at | 0x20) - 'a' + 10 : 16;
        if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    }
    return true;
}
