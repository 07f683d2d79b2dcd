#include "image/ptx_scope.h"

#define STATE_SPACES ".reg|.local|.param|.global|.shared|.const|.tex"

static bool is_mark(struct token token, char mark)
{
    return token.length == 1 && *token.text == mark;
}

static struct token take(struct scope *scope)
{
    return token_next_part(&scope->unread);
}

static struct token peek(const struct scope *scope)
{
    struct tokens ahead = scope->unread;
    return token_next_part(&ahead);
}

static bool take_mark(struct scope *scope, char mark)
{
    bool found = is_mark(peek(scope), mark);
    if (found)
        take(scope);
    return found;
}

static void skip_past(struct scope *scope, char mark)
{
    for (struct token token; (token = token_next(&scope->unread)).length;)
        if (is_mark(token, mark))
            return;
}

static void leave_function(struct scope *scope)
{
    scope->depth = 0;
    scope->in_body = false;
    symbols_leave(&scope->symbols, 0);
}

/* Skips the dimensions and the initializer of one name. Returns the token that ends them. */
static struct token skip_to_separator(struct scope *scope)
{
    for (size_t nesting = 0;;) {
        struct token token = take(scope);
        if (!token.length || *token.text == ';')
            return token;
        char mark = *token.text;
        if (!nesting && (mark == ',' || mark == ')' || mark == '}'))
            return token;
        nesting += mark == '(' || mark == '{';
        nesting -= mark == ')' || mark == '}';
    }
}

static void declare(struct scope *scope, struct token name, struct meaning meaning)
{
    if (!take_mark(scope, '<')) {
        symbols_add(&scope->symbols, name, meaning, scope->depth);
        return;
    }
    uint64_t count;
    if (!token_integer(take(scope), &count) || count > INT32_MAX) {
        count = INT32_MAX;
        meaning.kind = SYMBOL_OTHER;
    }
    symbols_add_range(&scope->symbols, name, (uint32_t)count, meaning, scope->depth);
}

static enum symbol_kind kind_in(const struct scope *scope, struct token space)
{
    if (token_is(space, ".param"))
        return scope->in_kernel && !scope->in_body ? SYMBOL_KERNEL_PARAMETER
                                                   : SYMBOL_FUNCTION_PARAMETER;
    return token_is(space, ".reg")      ? SYMBOL_REGISTER
           : token_is(space, ".local")  ? SYMBOL_LOCAL
           : token_is(space, ".global") ? SYMBOL_GLOBAL
                                        : SYMBOL_OTHER;
}

/* Reads from after the state space to the end of the names. Returns the token that ends them. */
static struct token read_declaration(struct scope *scope, struct token space)
{
    struct meaning meaning = {.kind = kind_in(scope, space), .type = space};
    struct token token = take(scope);
    for (; token.length && *token.text != ';' && !token_is_name(token); token = take(scope)) {
        if (meaning.kind == SYMBOL_REGISTER && token_is_one_of(token, ".v2|.v4|.v8"))
            meaning.kind = SYMBOL_VECTOR_REGISTER;
        else if (*token.text == '.')
            meaning.type = token;
    }
    while (token_is_name(token)) {
        declare(scope, token, meaning);
        token = skip_to_separator(scope);
        if (is_mark(token, ',') && token_is_name(peek(scope)))
            token = take(scope);
    }
    return token;
}

static void read_parameters(struct scope *scope)
{
    for (struct token token; (token = take(scope)).length;) {
        if (token_is_one_of(token, STATE_SPACES))
            token = read_declaration(scope, token);
        if (is_mark(token, ')'))
            return;
    }
}

/* A function without a body ends where the next thing starts: a .pragma puts a semicolon into the
 * head of one that has a body. */
static void read_in_module(struct scope *scope, struct token token)
{
    if (token_is_one_of(token, ".entry|.func")) {
        leave_function(scope);
        scope->depth = 1;
        scope->in_kernel = token_is(token, ".entry");
    } else if (token_is_one_of(token, STATE_SPACES)) {
        leave_function(scope);
        read_declaration(scope, token);
    } else if (token_is(token, ".section")) {
        leave_function(scope);
        skip_past(scope, '}');
    } else if (token_is(token, ".address_size")) {
        uint64_t bits;
        scope->has_32_bit_pointers = !token_integer(take(scope), &bits) || bits != 64;
    } else if (scope->depth && is_mark(token, '(')) {
        read_parameters(scope);
    } else if (scope->depth && is_mark(token, '{')) {
        scope->in_body = true;
    }
}

/* .loc and .target end without a semicolon, so their words must not be taken for instructions. */
static void read_in_body(struct scope *scope, struct token token)
{
    if (is_mark(token, '{')) {
        scope->depth++;
    } else if (is_mark(token, '}')) {
        symbols_leave(&scope->symbols, --scope->depth);
        scope->in_body = scope->depth > 0;
    } else if (*token.text == '.' && token_is_one_of(token, STATE_SPACES)) {
        read_declaration(scope, token);
    } else if (token_is(token, ".target")) {
        do
            take(scope);
        while (take_mark(scope, ','));
    } else if (token_is(token, "function_name")) {
        take(scope);
    } else if (token_is_name(token) && !token_is(token, "inlined_at")) {
        if (take_mark(scope, ':'))
            symbols_add(&scope->symbols, token, (struct meaning){.kind = SYMBOL_OTHER},
                        scope->depth);
        else
            skip_past(scope, ';');
    } else if (is_mark(token, '@') || is_mark(token, '(') || is_mark(token, '_')) {
        skip_past(scope, ';');
    }
}

bool scope_advance(struct scope *scope, const char *place)
{
    while (scope->unread.text + scope->unread.at <= place) {
        struct token token = take(scope);
        if (token.text >= place || !token.length) {
            scope->unread.at -= token.length;
            return token.text == place && scope->in_body;
        }
        if (scope->in_body)
            read_in_body(scope, token);
        else
            read_in_module(scope, token);
    }
    return false;
}
