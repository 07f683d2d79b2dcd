/* Predicts which file the loader would open for a library's name, without loading anything. */
#pragma once

#include "base/strings.h"
#include "loader/elf_file.h"

struct search {
    struct strings early;  /* RPATH, LD_LIBRARY_PATH and RUNPATH: before the loader's cache */
    struct strings system; /* after it */
};

/* The search that dlopen makes for the code at `caller`. Resets dlerror(). */
struct search search_from(const void *caller);
/* The search for what `file` needs, given the one that holds for the whole process. `rpath`
 * holds the folders inherited from the libraries that led to it, and gains its own. */
struct search search_for_needs(const struct search *process, const char *path,
                               const struct elf_file *file, struct strings *rpath);
void search_free(struct search *search);

/* The loader's pick, or NULL. */
char *search_pick(const struct search *search, const char *name);
/* The same, if a folder that comes before the loader's cache has it. */
char *search_pick_early(const struct search *search, const char *name);
/* Adds every file that the search could reach under `name`, the pick first. */
void search_all(const struct search *search, const char *name, struct strings *paths);
