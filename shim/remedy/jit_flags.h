/* The caller's JIT options as flags for ptxas. */
#pragma once

#include "image/target.h"
#include "remedy/jit_options.h"

struct jit_flags {
    char text[256];
    struct target target; /* sm is 0 unless the caller names one */
    bool declined;
    int declined_option; /* one that no compiler outside the driver can honour */
};

void jit_flags_add(struct jit_flags *flags, struct jit_options options);
