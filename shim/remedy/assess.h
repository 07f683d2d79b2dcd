/* How a load's code suits the machine, before and after the driver has seen it. */
#pragma once

#include "remedy/repair.h"
#include "remedy/saved_logs.h"

/* Reads headers only. The verdict is VERDICT_UNREADABLE if anything is not known. `chosen_gpu`
 * is the architecture that the caller compiles for, or 0 for the machine's. */
void assess(const struct code_load *load, int chosen_gpu, struct assessment *assessment);
/* Whether the driver is sure to refuse the code, and there is a repair. */
bool repair_is_needed(const struct assessment *assessment);
/* Whether the program's own call was refused in a way that a repair may help with. If not, the
 * outcome is set. */
bool repair_may_help(const struct code_load *load, struct assessment *assessment, CUresult result,
                     struct outcome *outcome);
