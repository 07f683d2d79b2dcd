/* What the loader makes of one process's environment. `cudashim doctor -- COMMAND` judges the
 * view of another process, which the shim saves for it. */
#pragma once

#include "image/bytes.h"
#include "loader/search.h"

struct process_view {
    char *program;
    char *invoked_as; /* links not followed, which is how Python finds its environment */
    struct search search;
    /* The loader reads both variables once, when the process starts. */
    char *library_path;
    char *preloads; /* other than cudashim and drivers; NULL if there are none */
    /* A name and a path for each of CUDA's libraries that is loaded. Only an incident has these. */
    struct strings loaded;
};

/* As seen from the code at `caller`. Resets dlerror(). */
struct process_view process_view_from(const void *caller);
/* Without the search, which leaves dlerror() alone. */
struct process_view process_view_of_program(void);
/* The file that is loaded under this name, or NULL. */
const char *process_view_loaded(const struct process_view *view, const char *name);
void process_view_free(struct process_view *view);

/* The view and the environment variables as one run of bytes. */
struct product process_view_pack(const struct process_view *view);
/* Takes on the variables, which keep pointing into `packed`. */
struct process_view process_view_unpack(struct bytes packed);
bool process_view_write(const char *path, const void *caller);

#define VIEW_AT_DRIVER "driver"
#define VIEW_OF_COMMAND "command"
/* Does nothing unless a doctor is waiting. The first view under VIEW_AT_DRIVER is kept. */
void process_view_save(const char *name, const void *caller);
/* Reads a saved view, and takes on the environment variables that came with it. */
bool process_view_adopt(const char *path, struct process_view *view);
