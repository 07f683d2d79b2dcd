/* A copy of the caller's JIT options, with logs of its own. A driver may keep a library's log
 * buffers and fill them when the library is first used, so an attempt that fails must not have the
 * caller's. What the driver writes for the attempt that counts is passed on at the same moment:
 * the caller's memory is never touched where the driver itself would have left it alone. */
#pragma once

#include "remedy/jit_options.h"

enum { MAX_OPTIONS = 32 };

struct private_options {
    unsigned count;
    CUjit_option keys[MAX_OPTIONS];
    void *values[MAX_OPTIONS];
    void *first_values[MAX_OPTIONS];
    void *seen_values[MAX_OPTIONS];
    void **callers_values;
    struct private_log {
        char *callers;
        char *own; /* `capacity` bytes and a NUL, then a copy of what was last seen there */
        size_t capacity;
    } logs[2];
};

/* `logs` are the caller's as they were before the driver saw them. False if there are too many
 * options or there is too little memory. */
bool private_options_make(struct private_options *own, struct jit_options callers,
                          struct jit_logs logs);
/* Wipes what earlier attempts have left. */
struct jit_options private_options_afresh(struct private_options *own);
/* Goes through what the driver has written since the last time, and may pass it on. */
void private_options_catch_up(struct private_options *own, bool pass_on);
void private_options_free(struct private_options *own);
