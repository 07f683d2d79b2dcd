/* The places where the loader has bound an object's references, and how to change them. */
#pragma once

#include "base/objects.h"

#include <stdint.h>

struct slot {
    const struct object *object;
    const ElfW(Sym) *symbol;
    const char *name;
    void **place;
    bool is_call; /* it may not be bound until its first use */
};

void slots_visit(const struct object *object,
                 void (*visit)(const struct slot *slot, const void *context), const void *context);
/* Changes one word of a loaded object, also in a read-only part. */
bool object_overwrite(const struct object *object, const void *place, uintptr_t value);
