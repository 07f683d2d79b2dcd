/* This runs before a sanitizer has started, and where the program has aborted. So it calls nothing
 * in libc, and is built without sanitizers. */
#include "base/symbols.h"

#include <stddef.h>
#include <stdint.h>

static const ElfW(Dyn) *dynamic_entry(const struct object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

size_t object_value(const struct object *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = dynamic_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

static uintptr_t distance(uintptr_t address, const void *other)
{
    return address > (uintptr_t)other ? address - (uintptr_t)other : (uintptr_t)other - address;
}

const void *object_table(const struct object *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = dynamic_entry(object, tag);
    if (!entry)
        return NULL;
    /* The loader relocates these in place, except in a read-only section such as the vDSO's. The
     * table is in the same object as that section, so the nearer reading is the right one. */
    uintptr_t as_it_is = entry->d_un.d_ptr;
    uintptr_t moved = object->base + as_it_is;
    return (const void *)(distance(as_it_is, object->dynamic) <= distance(moved, object->dynamic)
                              ? as_it_is
                              : moved);
}

const char *object_soname(const struct object *object)
{
    const ElfW(Dyn) *soname = dynamic_entry(object, DT_SONAME);
    const char *names = object_table(object, DT_STRTAB);
    return soname && names ? names + soname->d_un.d_val : "";
}

/* The symbols [*first, *end) that can be called `name`. */
static void symbol_range(const struct object *object, const char *name, uint32_t *first,
                         uint32_t *end)
{
    const uint32_t *table = object_table(object, DT_GNU_HASH);
    if (!table) {
        table = object_table(object, DT_HASH);
        *first = 0;
        *end = table ? table[1] : 0;
        return;
    }
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (unsigned char)*name;
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *chains = buckets + table[0];
    *first = *end = table[0] ? buckets[hash % table[0]] : 0;
    for (bool last = *first == 0; !last; ++*end)
        last = chains[*end - table[1]] & 1;
}

const ElfW(Sym) *object_next_symbol(const struct object *object, const char *name,
                                    const ElfW(Sym) *after)
{
    const ElfW(Sym) *symbols = object_table(object, DT_SYMTAB);
    const char *names = object_table(object, DT_STRTAB);
    uint32_t index;
    uint32_t end;
    for (symbol_range(object, name, &index, &end); symbols && names && index < end; index++) {
        const ElfW(Sym) *symbol = &symbols[index];
        if ((!after || symbol > after) && symbol->st_shndx != SHN_UNDEF &&
            same_name(names + symbol->st_name, name))
            return symbol;
    }
    return NULL;
}

static void *object_symbol(const struct object *object, const char *name, int type)
{
    const ElfW(Sym) *symbol = object_next_symbol(object, name, NULL);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == type
               ? (void *)(object->base + symbol->st_value)
               : NULL;
}

void *object_function(const struct object *object, const char *name)
{
    return object_symbol(object, name, STT_FUNC);
}

void *object_variable(const struct object *object, const char *name)
{
    return object_symbol(object, name, STT_OBJECT);
}

bool object_has_function(const struct object *object, const void *name)
{
    return object_function(object, name) != NULL;
}
