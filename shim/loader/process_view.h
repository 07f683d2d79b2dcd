/* What the loader makes of one process's environment. `cudashim doctor -- COMMAND` judges the
 * view of another process, which the shim saves for it. */
#pragma once

#include "loader/search.h"

struct process_view {
    char *program;
    char *invoked_as; /* links not followed, which is how Python finds its environment */
    struct search search;
    /* The loader reads both variables once, when the process starts. */
    char *library_path;
    char *preloads; /* other than cudashim and drivers; NULL if there are none */
};

/* As seen from the code at `caller`. Resets dlerror(). */
struct process_view process_view_from(const void *caller);
void process_view_free(struct process_view *view);
/* The file of this name in a folder that was put on LD_LIBRARY_PATH too late, or NULL. */
char *process_view_missed(const struct process_view *view, const char *name);

bool process_view_write(const char *path, const void *caller);

#define VIEW_AT_DRIVER "driver"
#define VIEW_OF_COMMAND "command"
/* Does nothing unless a doctor is waiting. The first view under VIEW_AT_DRIVER is kept. */
void process_view_save(const char *name, const void *caller);
/* Reads a saved view, and takes on the environment variables that came with it. */
bool process_view_adopt(const char *path, struct process_view *view);
