#include "remedy/private_options.h"

#include "base/strings.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* No text has this byte, so every byte that the driver writes shows. */
enum { UNWRITTEN = 0xff };

static bool make_log(struct private_options *own, struct private_log *log, struct jit_log callers)
{
    if (!callers.buffer)
        return true;
    *log = (struct private_log){callers.buffer, calloc(2, (size_t)callers.capacity + 1),
                                callers.capacity};
    for (unsigned i = 0; i < own->count; i++)
        if (own->first_values[i] == callers.buffer)
            own->first_values[i] = log->own;
    own->first_values[callers.size - own->callers_values] = (void *)(uintptr_t)callers.capacity;
    return log->own != NULL;
}

bool private_options_make(struct private_options *own, struct jit_options callers,
                          struct jit_logs logs)
{
    *own = (struct private_options){.callers_values = callers.values};
    if (!callers.keys || !callers.values || callers.count > MAX_OPTIONS)
        return !callers.count;
    own->count = callers.count;
    memcpy(own->keys, callers.keys, own->count * sizeof *own->keys);
    memcpy(own->first_values, callers.values, own->count * sizeof *own->values);
    return make_log(own, &own->logs[0], logs.info) && make_log(own, &own->logs[1], logs.error);
}

static char *last_seen(const struct private_log *log)
{
    return log->own + log->capacity + 1;
}

struct jit_options private_options_afresh(struct private_options *own)
{
    memcpy(own->values, own->first_values, sizeof own->values);
    memcpy(own->seen_values, own->first_values, sizeof own->values);
    for (const struct private_log *log = own->logs; log < own->logs + COUNT_OF(own->logs); log++) {
        if (log->own) {
            memset(log->own, UNWRITTEN, log->capacity);
            memset(last_seen(log), UNWRITTEN, log->capacity);
        }
    }
    return own->count ? (struct jit_options){own->count, own->keys, own->values}
                      : (struct jit_options){0};
}

void private_options_catch_up(struct private_options *own, bool pass_on)
{
    for (unsigned i = 0; i < own->count; i++) {
        if (pass_on && own->values[i] != own->seen_values[i])
            own->callers_values[i] = own->values[i];
        own->seen_values[i] = own->values[i];
    }
    for (const struct private_log *log = own->logs; log < own->logs + COUNT_OF(own->logs); log++) {
        for (size_t i = 0; i < log->capacity; i++) {
            if (pass_on && log->own[i] != last_seen(log)[i])
                log->callers[i] = log->own[i];
            last_seen(log)[i] = log->own[i];
        }
    }
}

void private_options_free(struct private_options *own)
{
    for (size_t i = 0; i < COUNT_OF(own->logs); i++)
        free(own->logs[i].own);
}
