/* Runs a command under the shim, to learn the environment that it really gets. */
#pragma once

#include "loader/process_view.h"

#include <sys/types.h>

struct watch {
    pid_t process;
    int status; /* as from wait, once `process` is 0 */
};

/* Returns as soon as the command asks for the driver, or when it ends. This process then has the
 * command's environment variables. False, after saying why, if there is no view. */
bool watch_command(struct watch *watch, char **command, struct process_view *view);
/* Waits for the command's end. */
void watch_finish(struct watch *watch);
/* This process's own view if `path` is NULL. False after saying why there is none. */
bool view_from_file(const char *path, struct process_view *view);
