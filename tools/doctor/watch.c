#include "doctor/watch.h"

#include "base/folders.h"
#include "base/output.h"
#include "base/patterns.h"
#include "base/settings.h"
#include "common/launch.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 5 };

static pid_t start(char **command, const char *folder)
{
    fflush(NULL);
    pid_t process = fork();
    if (process == 0) {
        setenv(DOCTOR_VARIABLE, folder, 1);
        /* Standard output is for the result. */
        dup2(STDERR_FILENO, STDOUT_FILENO);
        _exit(launch(command, false));
    }
    return process;
}

static void reap(struct watch *watch, int options)
{
    if (watch->process > 0 && waitpid(watch->process, &watch->status, options) != 0)
        watch->process = 0;
}

bool watch_command(struct watch *watch, char **command, struct process_view *view)
{
    char *folder = temporary_folder();
    *watch = (struct watch){.process = folder ? start(command, folder) : -1};
    if (watch->process < 0) {
        output_line("cannot prepare to run %s: %m", *command);
        free(folder);
        return false;
    }
    /* Ctrl-C ends the command, and what it has shown so far still counts. */
    signal(SIGINT, SIG_IGN);
    char *path = NULL;
    while (!path && watch->process) {
        poll(NULL, 0, POLL_MILLISECONDS);
        reap(watch, WNOHANG);
        path = first_path_matching(
            folder, watch->process ? VIEW_AT_DRIVER : "{" VIEW_AT_DRIVER "," VIEW_OF_COMMAND "}");
    }
    bool seen = process_view_adopt(path, view);
    folder_remove(folder);
    if (!seen)
        output_line("%s did not get as far as loading the shim", *command);
    free(path);
    free(folder);
    return seen;
}

void watch_finish(struct watch *watch)
{
    fflush(stdout);
    reap(watch, 0);
    signal(SIGINT, SIG_DFL);
}

bool view_from_file(const char *path, struct process_view *view)
{
    if (!path)
        *view = process_view_from(NULL);
    bool seen = !path || process_view_adopt(path, view);
    if (!seen)
        output_line("cannot read %s: %m", path);
    return seen;
}
