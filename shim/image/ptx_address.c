#include "image/ptx_address.h"

/* Names and floating-point numbers are left out: an instruction's operand takes them, and an
 * address does not. */
static bool is_integer_expression(struct operand expression)
{
    int depth = 0;
    for (const struct token *token = expression.first; token < expression.end; token++) {
        uint64_t value;
        depth += token_is(*token, "(") - token_is(*token, ")");
        if (depth < 0 ||
            !(token_integer(*token, &value) || token_is(*token, "|") ||
              token_is_one_of(*token, "+|-|*|/|%|<|>|=|!|~|&|^|?|:|(|)|.s64|.u64|WARP_SZ")))
            return false;
    }
    return depth == 0 && expression.first < expression.end;
}

bool address_read(struct operand operand, struct address *address)
{
    *address = (struct address){0};
    if (token_is_name(*operand.first))
        address->array = operand.first++;
    if (operand.end - operand.first < 3 || !token_is(*operand.first, "[") ||
        !token_is(operand.end[-1], "]"))
        return false;
    struct operand inside = {operand.first + 1, operand.end - 1};
    if (token_is_name(*inside.first)) {
        address->base = inside.first++;
        if (inside.first == inside.end)
            return true;
        if (!token_is(*inside.first++, "+"))
            return false;
    }
    address->offset = inside;
    return is_integer_expression(inside);
}

bool address_has_offset(struct address address)
{
    return address.offset.first != address.offset.end;
}

void write_offset(struct ptx_writer *writer, struct address address)
{
    ptx_write(writer, "(");
    write_operand(writer, address.offset);
    ptx_write(writer, " )");
}

int address_register_bits(struct meaning meaning)
{
    if (meaning.kind != SYMBOL_REGISTER)
        return 0;
    return token_is_one_of(meaning.type, ".b64|.u64|.s64")   ? 64
           : token_is_one_of(meaning.type, ".b32|.u32|.s32") ? 32
                                                             : 0;
}
