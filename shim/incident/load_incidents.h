/* A failed dlopen of a library that uses CUDA, from the loader's own words. */
#pragma once

#include <stdbool.h>

/* It leaves dlerror() alone. */
bool load_failure_concerns_cuda(const char *error);
/* Resets dlerror(), so `error` must be a copy. */
void report_load_failure(const char *error, const void *caller);
