#pragma once

#include "remedy/repair.h"

/* A module is compiled when it is loaded, so one call shows whether a repair has worked. */
CUresult module_load(const struct code_load *load, struct outcome *outcome);
