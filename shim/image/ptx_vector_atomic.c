/* A vector atomic is atomic for each element only. The results wait in temporaries, because a
 * destination register may also be a later element's source. */
#include "image/ptx_vector_atomic.h"

#include "image/ptx_address.h"

#include <string.h>

#define VECTORS ".v2|.v4|.v8"
#define OPTIONS                                                                                    \
    ".relaxed|.acquire|.release|.acq_rel .cta|.cluster|.gpu|.sys .global .L2::cache_hint"

struct atomic {
    bool returns;
    size_t count;
    size_t bytes; /* of one element */
    struct token type;
    struct address address;
    struct operand values[MAX_OPERANDS];
    struct operand results[MAX_OPERANDS];
    size_t result_count; /* 0 for red, and for a destination that is just `_` */
};

/* The size of an element, or 0. A scalar atomic has more types and state spaces than these. */
static size_t element_bytes(const struct statement *statement)
{
    if (statement_has_form(statement, VECTORS " .add .noftz .f16|.bf16", OPTIONS))
        return 2;
    if (statement_has_form(statement, ".v2|.v4 .add .f32", OPTIONS) ||
        statement_has_form(statement, ".v2|.v4 .add .noftz .f16x2|.bf16x2", OPTIONS))
        return 4;
    return 0;
}

/* A register, or a part of one such as `v.x`, that is untyped or has the instruction's type. What
 * ptxas makes of other types depends on the vector's other elements. */
static bool is_fitting_register(const struct scope *scope, const struct atomic *atomic,
                                struct operand element)
{
    struct token name = *element.first;
    const char *dot = memchr(name.text, '.', name.length);
    if (dot)
        name.length = (size_t)(dot - name.text);
    struct meaning meaning = symbols_find(&scope->symbols, name);
    if (element.end - element.first != 1 ||
        meaning.kind != (dot ? SYMBOL_VECTOR_REGISTER : SYMBOL_REGISTER))
        return false;
    return token_is(meaning.type, atomic->bytes == 2 ? ".b16" : ".b32") ||
           (meaning.type.length == atomic->type.length &&
            memcmp(meaning.type.text, atomic->type.text, atomic->type.length) == 0);
}

/* Only the form 0f3F800000. ptxas rounds a double such as 1.0 in a scalar operand, but takes its
 * low 32 bits in a vector. */
static bool is_fitting_literal(const struct atomic *atomic, struct operand element)
{
    struct token literal = *element.first;
    return token_is(atomic->type, ".f32") && element.end - element.first == 1 &&
           literal.length == strlen("0f3F800000") && literal.text[0] == '0' &&
           (literal.text[1] | 0x20) == 'f';
}

static bool read_atomic(struct statement *statement, struct atomic *atomic)
{
    const struct token *vector = statement_modifier(statement, VECTORS);
    atomic->bytes = vector ? element_bytes(statement) : 0;
    if (!atomic->bytes || !statement_read_operands(statement))
        return false;
    atomic->returns = *statement->opcode.text == 'a';
    atomic->count = (size_t)(vector->text[2] - '0');
    atomic->type = *statement_modifier(statement, ".f32|.f16|.bf16|.f16x2|.bf16x2");

    bool has_policy = statement_modifier(statement, ".L2::cache_hint") != NULL;
    const struct operand *operands = statement->operands;
    if (statement->operand_count != 2U + atomic->returns + has_policy)
        return false;
    atomic->result_count = atomic->returns && !operand_is(operands[0], "_") ? atomic->count : 0;
    return address_read(operands[atomic->returns], &atomic->address) &&
           operand_elements(operands[atomic->returns + 1], atomic->values) == atomic->count &&
           (!atomic->result_count ||
            operand_elements(operands[0], atomic->results) == atomic->count);
}

static bool operands_fit(const struct scope *scope, const struct atomic *atomic)
{
    if (atomic->address.array || !atomic->address.base)
        return false;
    /* With these bases, ptxas adds the offset in 64 bits. */
    struct meaning base = symbols_find(&scope->symbols, *atomic->address.base);
    if (base.kind != SYMBOL_GLOBAL && address_register_bits(base) != 64)
        return false;
    for (size_t i = 0; i < atomic->count; i++)
        if (!is_fitting_literal(atomic, atomic->values[i]) &&
            !is_fitting_register(scope, atomic, atomic->values[i]))
            return false;
    size_t sinks = 0;
    for (size_t i = 0; i < atomic->result_count; i++) {
        if (operand_is(atomic->results[i], "_"))
            sinks++;
        else if (!is_fitting_register(scope, atomic, atomic->results[i]))
            return false;
    }
    /* ptxas refuses a vector of nothing but sinks. */
    return sinks < atomic->count;
}

static void write_scalar(struct ptx_writer *writer, const struct statement *statement,
                         const struct atomic *atomic, size_t index)
{
    write_opcode_without(writer, statement, statement_modifier(statement, VECTORS));
    if (atomic->returns)
        ptx_write(writer, " %sd%zu,", statement->prefix, index);
    ptx_write(writer, " [%.*s+%zu", (int)atomic->address.base->length, atomic->address.base->text,
              index * atomic->bytes);
    if (address_has_offset(atomic->address)) {
        ptx_write(writer, "+");
        write_offset(writer, atomic->address);
    }
    ptx_write(writer, "],");
    write_operand(writer, atomic->values[index]);
    if (statement->operand_count > atomic->returns + 2U) {
        ptx_write(writer, ",");
        write_operand(writer, statement->operands[atomic->returns + 2]);
    }
    ptx_write(writer, ";");
}

void rewrite_vector_atomic(struct ptx_writer *writer, struct statement *statement,
                           struct scope *scope)
{
    struct atomic atomic;
    if (scope->sm < 90 || !read_atomic(statement, &atomic) ||
        !scope_advance(scope, statement->start) || scope->has_32_bit_pointers ||
        !operands_fit(scope, &atomic))
        return;

    size_t bits = 8 * atomic.bytes;
    begin_block(writer, statement);
    if (atomic.returns)
        ptx_write(writer, " .reg .b%zu %sd<%zu>;", bits, statement->prefix, atomic.count);
    for (size_t i = 0; i < atomic.count; i++)
        write_scalar(writer, statement, &atomic, i);
    for (size_t i = 0; i < atomic.result_count; i++) {
        if (operand_is(atomic.results[i], "_"))
            continue;
        write_guard(writer, statement);
        ptx_write(writer, " mov.b%zu", bits);
        write_operand(writer, atomic.results[i]);
        ptx_write(writer, ", %sd%zu;", statement->prefix, i);
    }
    end_block(writer);
}
