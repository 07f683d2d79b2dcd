/* Picks the driver before it is loaded; a loaded one is never swapped. */
#pragma once

#include "loader/needs.h"

struct choice {
    char *replacement; /* the file to load instead of the loader's pick, or NULL */
    bool unloadable;   /* there is none, and the loader is going to fail */
};

struct preloads {
    struct strings paths;   /* to load first, in this order */
    const char *unloadable; /* the driver's name if the loader is going to fail on it, or NULL */
};

/* `linked` is true for a DT_NEEDED entry, and false for dlopen. */
struct choice choose_library(const struct need *need, bool linked);
/* For the driver's libraries that loading `path` would bring in. */
struct preloads choose_for_needs(const char *path, const struct search *process);
/* Whether a DT_NEEDED entry could get a wrong file on this machine, which has a right one. */
bool needs_may_go_wrong(void);
