/* Follows a file's DT_NEEDED entries as the loader would, to see whether they lead to the driver.
 * No hook sees those look-ups, so the right file has to be in place beforehand. */
#pragma once

#include "loader/search.h"

struct need {
    const char *name;            /* DRIVER_NAME, DRIVER_LINK_NAME or JIT_NAME */
    const char *needed_by;       /* a path */
    const struct search *search; /* where the loader will look for it */
};

/* Calls `visit` once for each of the driver's libraries that loading `path` would bring in.
 * Libraries that this process has loaded already are not followed. */
void needs_walk(const char *path, const struct search *process,
                void (*visit)(const struct need *need, void *context), void *context);
