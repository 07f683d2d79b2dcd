/* Picks the driver before it is loaded; a loaded one is never swapped. */
#pragma once

#include "loader/cuda_libraries.h"
#include "loader/needs.h"

struct choice {
    const char *name;  /* one of driver_library_names */
    char *picked;      /* the loader's own pick, or NULL */
    char *replacement; /* the file to load instead, or NULL */
    bool unloadable;   /* there is none, and the loader is going to fail */
    bool routine;      /* the user pinned the replacement, or healthy machines need it too */
};

/* One request can take a choice for another name too. */
struct choices {
    struct choice made[DRIVER_LIBRARY_COUNT + 1];
    size_t count;
    struct strings preloads; /* from choose_for_needs: to load first, in this order */
};

/* `linked` is true for a DT_NEEDED entry, and false for dlopen. */
const struct choice *choose_library(const struct need *need, bool linked, struct choices *choices);
/* For the driver's libraries that loading `path` would bring in. */
struct choices choose_for_needs(const char *path, const struct search *process);
void choices_free(struct choices *choices);
/* Whether a DT_NEEDED entry could get a wrong file on this machine, which has a right one. */
bool needs_may_go_wrong(void);
/* The driver that would have started where the loaded one does not, or NULL. */
char *better_than_loaded_driver(void);
