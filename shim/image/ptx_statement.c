#include "image/ptx_statement.h"

#include <stdio.h>
#include <string.h>

bool statement_read_modifiers(struct statement *statement)
{
    for (statement->modifier_count = 0; statement->modifier_count < MAX_MODIFIERS;) {
        struct token part = token_next_part(&statement->rest);
        if (!part.length || *part.text != '.') {
            statement->rest.at -= part.length;
            return true;
        }
        statement->modifiers[statement->modifier_count++] = part;
    }
    return false;
}

const struct token *statement_modifier(const struct statement *statement, const char *choices)
{
    for (size_t i = 0; i < statement->modifier_count; i++)
        if (token_is_one_of(statement->modifiers[i], choices))
            return &statement->modifiers[i];
    return NULL;
}

static const char *next_group(const char *groups)
{
    groups += strcspn(groups, " ");
    return groups + (*groups == ' ');
}

bool statement_has_form(const struct statement *statement, const char *required,
                        const char *optional)
{
    size_t matched = 0;
    for (; *required; required = next_group(required), matched++)
        if (!statement_modifier(statement, required))
            return false;
    for (; *optional; optional = next_group(optional))
        matched += statement_modifier(statement, optional) != NULL;
    return matched == statement->modifier_count;
}

static size_t split_at_commas(const struct token *first, const struct token *end,
                              struct operand parts[MAX_OPERANDS])
{
    size_t count = 0;
    int depth = 0;
    for (const struct token *token = first;; token++) {
        if (token == end || (depth == 0 && *token->text == ',')) {
            if (token == first || count == MAX_OPERANDS)
                return 0;
            parts[count++] = (struct operand){first, token};
            if (token == end)
                return depth == 0 ? count : 0;
            first = token + 1;
        }
        depth += (strchr("[{(", *token->text) != NULL) - (strchr("]})", *token->text) != NULL);
        if (depth < 0)
            return 0;
    }
}

bool statement_read_operands(struct statement *statement)
{
    struct tokens rest = statement->rest;
    for (size_t count = 0; count < MAX_STATEMENT_TOKENS; count++) {
        struct token token = statement->tokens[count] = token_next(&rest);
        /* A # line would be dropped with the comments, and ptxas refuses most of them. */
        if (!token.length || *token.text == '"' || rest.skipped_directives)
            return false;
        if (*token.text == ';') {
            statement->end = token.text + 1;
            statement->operand_count =
                split_at_commas(statement->tokens, statement->tokens + count, statement->operands);
            return statement->operand_count > 0;
        }
    }
    return false;
}

static bool enclosed_in(struct operand operand, char open, char close)
{
    return operand.end - operand.first > 2 && *operand.first->text == open &&
           *operand.end[-1].text == close;
}

size_t operand_elements(struct operand vector, struct operand elements[MAX_OPERANDS])
{
    return enclosed_in(vector, '{', '}')
               ? split_at_commas(vector.first + 1, vector.end - 1, elements)
               : 0;
}

bool operand_is(struct operand operand, const char *text)
{
    return operand.end - operand.first == 1 && token_is(*operand.first, text);
}

void swap_modifier(struct ptx_writer *writer, const struct token *modifier, const char *replacement)
{
    if (modifier) {
        ptx_replace(writer, modifier->text, modifier->text + modifier->length);
        ptx_write(writer, "%s", replacement);
    }
}

static bool any_starts_with(const struct token *first, const struct token *end, const char *prefix)
{
    size_t length = strlen(prefix);
    for (; first < end; first++)
        if (first->length >= length && memcmp(first->text, prefix, length) == 0)
            return true;
    return false;
}

/* A temporary hides other names only inside its block, where the statement's own are the only ones
 * in use. Each of those rules out one prefix at most. */
static void choose_prefix(struct statement *statement)
{
    const struct token *end = statement->operands[statement->operand_count - 1].end;
    strcpy(statement->prefix, "%cudashim_");
    for (unsigned char attempt = 1;
         any_starts_with(statement->tokens, end, statement->prefix) ||
         any_starts_with(statement->guard, statement->guard + statement->guard_length,
                         statement->prefix);
         attempt++)
        snprintf(statement->prefix, sizeof statement->prefix, "%%cudashim%u_", attempt);
}

void begin_block(struct ptx_writer *writer, struct statement *statement)
{
    choose_prefix(statement);
    ptx_replace(writer, statement->start, statement->end);
    ptx_write(writer, "{");
}

void end_block(struct ptx_writer *writer)
{
    ptx_write(writer, " }");
}

void write_guard(struct ptx_writer *writer, const struct statement *statement)
{
    ptx_write_tokens(writer, statement->guard, statement->guard + statement->guard_length);
}

void write_operand(struct ptx_writer *writer, struct operand operand)
{
    ptx_write_tokens(writer, operand.first, operand.end);
}

void write_opcode_without(struct ptx_writer *writer, const struct statement *statement,
                          const struct token *modifier)
{
    write_guard(writer, statement);
    ptx_write_tokens(writer, &statement->opcode, &statement->opcode + 1);
    for (size_t i = 0; i < statement->modifier_count; i++) {
        const struct token *kept = &statement->modifiers[i];
        if (kept != modifier)
            ptx_write(writer, "%.*s", (int)kept->length, kept->text);
    }
}
