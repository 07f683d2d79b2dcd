#include "image/ptx_symbols.h"

#include <stdlib.h>
#include <string.h>

/* A search gives up after this many steps, so that no module makes lowering quadratic. */
enum { LONGEST_SEARCH = 128, FIRST_CAPACITY = 256, MOST_INDEX_DIGITS = 9 };

struct symbol {
    struct token name;
    struct meaning meaning;
    uint32_t range; /* 0 for a single name */
    uint32_t depth;
    uint32_t hash;
    uint32_t earlier; /* what the bucket held before */
};

static uint32_t hash_of(struct token name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.length; i++) {
        hash = (hash + (unsigned char)name.text[i]) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

static uint32_t *bucket_of(const struct symbols *symbols, uint32_t hash)
{
    return &symbols->buckets[hash & (symbols->capacity - 1)];
}

static void link_symbol(struct symbols *symbols, uint32_t index)
{
    uint32_t *bucket = bucket_of(symbols, symbols->all[index].hash);
    symbols->all[index].earlier = *bucket;
    *bucket = index + 1;
}

static bool grow(struct symbols *symbols)
{
    uint32_t capacity = symbols->capacity ? 2 * symbols->capacity : FIRST_CAPACITY;
    struct symbol *all = realloc(symbols->all, capacity * sizeof *all);
    if (!all)
        return false;
    symbols->all = all;
    uint32_t *buckets = calloc(capacity, sizeof *buckets);
    if (!buckets)
        return false;
    free(symbols->buckets);
    symbols->buckets = buckets;
    symbols->capacity = capacity;
    for (uint32_t i = 0; i < symbols->count; i++)
        link_symbol(symbols, i);
    return true;
}

static void add(struct symbols *symbols, struct symbol symbol)
{
    if (symbols->out_of_memory || (symbols->count == symbols->capacity && !grow(symbols))) {
        symbols->out_of_memory = true;
        return;
    }
    symbol.hash = hash_of(symbol.name);
    symbols->all[symbols->count] = symbol;
    link_symbol(symbols, symbols->count++);
}

void symbols_add(struct symbols *symbols, struct token name, struct meaning meaning, uint32_t depth)
{
    add(symbols, (struct symbol){.name = name, .meaning = meaning, .depth = depth});
}

void symbols_add_range(struct symbols *symbols, struct token stem, uint32_t count,
                       struct meaning meaning, uint32_t depth)
{
    if (count)
        add(symbols,
            (struct symbol){.name = stem, .meaning = meaning, .range = count, .depth = depth});
}

void symbols_leave(struct symbols *symbols, uint32_t depth)
{
    while (symbols->count && symbols->all[symbols->count - 1].depth > depth) {
        const struct symbol *last = &symbols->all[--symbols->count];
        *bucket_of(symbols, last->hash) = last->earlier;
    }
}

/* Raises `*latest` to the last declaration of this single name, or of a range with this stem that
 * holds `index`. False if the search gave up. */
static bool search(const struct symbols *symbols, struct token name, bool in_range, uint32_t index,
                   uint32_t *latest)
{
    uint32_t hash = hash_of(name);
    uint32_t at = *bucket_of(symbols, hash);
    for (int steps = 0; at > *latest; steps++) {
        if (steps == LONGEST_SEARCH)
            return false;
        const struct symbol *symbol = &symbols->all[at - 1];
        if (symbol->hash == hash && (in_range ? index < symbol->range : !symbol->range) &&
            symbol->name.length == name.length &&
            memcmp(symbol->name.text, name.text, name.length) == 0)
            *latest = at;
        at = symbol->earlier;
    }
    return true;
}

struct meaning symbols_find(const struct symbols *symbols, struct token name)
{
    const struct meaning unknown = {.kind = SYMBOL_OTHER};
    uint32_t single = 0;
    if (!symbols->count || symbols->out_of_memory || !search(symbols, name, false, 0, &single))
        return unknown;

    struct token stem = name;
    while (stem.length && (unsigned)(stem.text[stem.length - 1] - '0') < 10)
        stem.length--;
    size_t digits = name.length - stem.length;
    /* ptxas also finds %r1 as %r01 and as %r4294967297. Any range with that stem puts such a name
     * in doubt. */
    bool is_plain =
        digits == 1 || (digits && digits <= MOST_INDEX_DIGITS && name.text[stem.length] != '0');
    uint32_t index = 0;
    for (size_t i = stem.length; is_plain && i < name.length; i++)
        index = 10 * index + (uint32_t)(name.text[i] - '0');

    uint32_t latest = single;
    if (digits && !search(symbols, stem, true, index, &latest))
        return unknown;
    return latest && (is_plain || latest == single) ? symbols->all[latest - 1].meaning : unknown;
}

void symbols_free(struct symbols *symbols)
{
    free(symbols->all);
    free(symbols->buckets);
}
