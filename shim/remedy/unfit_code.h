#pragma once

#include "remedy/repair.h"

/* Whether nvcc registered this code, and nothing else in its program or library has any for this
 * GPU. A library that has some may only be trying its images in turn. */
bool whole_library_is_unfit(const struct repair *repair);
