/* What `cudashim inspect` prints for one file. `platform` has no GPUs if none is known. */
#pragma once

#include "common/input.h"
#include "image/fit.h"

#include <jansson.h>

/* A CUDA version for a driver that reads everything. */
enum { ANY_DRIVER = 1000000 };

void print_listing(const struct input *input, const struct platform *platform, bool every_entry);
json_t *listing_as_json(const struct input *input, const struct platform *platform);
