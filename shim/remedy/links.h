/* Links. A refused input is replaced by its repair. If that is refused too, a newer compiler
 * takes over the whole link, because the driver's linker does not accept newer objects. A link
 * counts as repaired once it is complete. */
#pragma once

#include "remedy/jit_flags.h"
#include "remedy/repair.h"

/* What must be read from the options before the driver overwrites the logs' capacities. */
struct link_settings {
    struct jit_logs logs;
    struct jit_flags flags;
};

void link_opened(CUlinkState state, const struct link_settings *settings);
CUresult link_add(const struct code_load *load, struct outcome *outcome);
typedef CUresult link_complete_function(CUlinkState state, void **cubin, size_t *size);
CUresult link_complete(link_complete_function *real, CUlinkState state, void **cubin, size_t *size,
                       struct outcome *outcome);
void link_closing(CUlinkState state);
