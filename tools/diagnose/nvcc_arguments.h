/* Everything that one run of nvcc is told: on its command line, in files and in variables. */
#pragma once

#include "base/strings.h"

struct nvcc_arguments {
    struct strings words;
    bool incomplete; /* some are in a file that cannot be read, or only once */
};

/* `given` are those after nvcc's own name, or NULL for only what the environment adds. */
struct nvcc_arguments nvcc_arguments_read(char *const *given);
/* The value of an option that is written "NAME VALUE" or "NAME=VALUE" at `index`, or NULL. */
const char *nvcc_value_at(const struct strings *words, size_t index, const char *short_name,
                          const char *long_name);
/* The value of -ccbin, or NULL. */
const char *nvcc_ccbin(const struct nvcc_arguments *arguments);
/* Whether this run surely checks the host compiler's version. */
bool nvcc_checks_compiler(const struct nvcc_arguments *arguments);
