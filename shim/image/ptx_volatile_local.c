/* The access keeps .volatile. Without it, ptxas would fuse the arithmetic on both sides of it, and
 * round differently. */
#include "image/ptx_volatile_local.h"

#include "image/ptx_address.h"

#define NARROW_TYPES ".b8|.u8|.s8|.b16|.u16|.s16|.b32|.u32|.s32|.f32"
#define TYPES_OF_64_BITS ".b64|.u64|.s64|.f64"

/* A generic access also takes prefetch sizes and 256 bits, which a local one does not. */
static bool is_volatile_local(const struct statement *statement)
{
    return statement_modifier(statement, ".volatile") &&
           (statement_has_form(statement, ".local .volatile " NARROW_TYPES, ".v2|.v4") ||
            statement_has_form(statement, ".local .volatile " TYPES_OF_64_BITS, ".v2") ||
            statement_has_form(statement, ".local .volatile .b128", ""));
}

/* How the address without its offset gets into a 64-bit register, or NULL if that is not known.
 * Registers under 32 bits are left out: ptxas cuts an offset to their width only at times. */
static const char *loading_opcode(const struct scope *scope, struct address address)
{
    struct meaning base = {.kind = SYMBOL_OTHER};
    if (address.base)
        base = symbols_find(&scope->symbols, *address.base);
    int bits = address_register_bits(base);
    if (address.array)
        return symbols_find(&scope->symbols, *address.array).kind == SYMBOL_LOCAL &&
                       (!address.base || bits)
                   ? "mov.u64"
                   : NULL;
    if (bits == 32)
        return "cvt.u64.u32";
    return !address.base || bits == 64 || base.kind == SYMBOL_LOCAL ? "mov.u64" : NULL;
}

static void write_local_address(struct ptx_writer *writer, const struct statement *statement,
                                const char *opcode, struct operand operand, struct address address)
{
    const char *prefix = statement->prefix;
    ptx_write(writer, " %s %sa,", opcode, prefix);
    if (address.array)
        write_operand(writer, operand);
    else if (address.base)
        ptx_write_tokens(writer, address.base, address.base + 1);
    else
        ptx_write(writer, " 0");
    if (!address.array && address_has_offset(address)) {
        ptx_write(writer, "; add.s64 %sa, %sa, ", prefix, prefix);
        write_offset(writer, address);
    }
    /* A local access uses the low 32 bits of the sum, and cvta all 64. */
    ptx_write(writer, "; and.b64 %sa, %sa, 0xFFFFFFFF;", prefix, prefix);
}

void rewrite_volatile_local(struct ptx_writer *writer, struct statement *statement,
                            struct scope *scope)
{
    size_t position = *statement->opcode.text == 'l';
    struct address address;
    if (!is_volatile_local(statement) || !statement_read_operands(statement) ||
        statement->operand_count != 2 || !address_read(statement->operands[position], &address) ||
        !scope_advance(scope, statement->start) || scope->has_32_bit_pointers)
        return;
    const char *opcode = loading_opcode(scope, address);
    if (!opcode)
        return;

    begin_block(writer, statement);
    const char *prefix = statement->prefix;
    ptx_write(writer, " .reg .b64 %sa;", prefix);
    write_local_address(writer, statement, opcode, statement->operands[position], address);
    ptx_write(writer, " cvta.local.u64 %sa, %sa;", prefix, prefix);
    write_opcode_without(writer, statement, statement_modifier(statement, ".local"));
    for (size_t i = 0; i < 2; i++) {
        if (i == position)
            ptx_write(writer, " [%sa]", prefix);
        else
            write_operand(writer, statement->operands[i]);
        ptx_write(writer, i == 0 ? "," : ";");
    }
    end_block(writer);
}
