/* What each hooked call does around the driver's own function. */
#pragma once

#include "incident/call_incidents.h"
#include "intercept/calls.h"

struct call {
    const char *name;
    struct driver_entry *entry;
};

/* Shapes that several calls share are declared several times, which C allows. */
#define DECLARE_HANDLER(name, base, shape)                                                         \
    typedef CUresult shape##_function(PARAMS_##shape);                                             \
    CUresult on_##shape(struct call call, PARAMS_##shape);
HOOKED_CALLS(DECLARE_HANDLER) // NOLINT(readability-redundant-declaration)

#define REAL(shape, entry) ((shape##_function *)(entry)->function)

static inline CUresult report_if_failed(struct call call, CUresult result, CUdevice device)
{
    if (result != CUDA_SUCCESS)
        report_call_failure(call.entry, call.name, (int)result, device);
    return result;
}
