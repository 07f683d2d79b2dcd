/* Runs the helper program without the host noticing: no SIGCHLD, no child for wait() to find,
 * no fork handlers, no descriptor in the host's table. Signals reach the host meanwhile. */
#pragma once

#include "base/files.h"

struct helper_call {
    const char *program;    /* NULL for the helper */
    char *const *arguments; /* after the program's name, NULL-terminated */
    const char *preloads;   /* its LD_PRELOAD, or NULL */
    struct bytes input;     /* its standard input */
    size_t answer_limit;
    int seconds;
    bool aborting; /* the host may hold any lock, so only system calls are made */
};

/* NULL if it is missing or not trusted. An aborting call needs this to have been asked before. */
const char *helper_path(void);
/* What the helper wrote to standard output, followed by a NUL. `data` is NULL unless it exited
 * with status 0 within both limits, and before a SIGTERM or SIGINT came for the host. */
struct bytes helper_call(const struct helper_call *call);
void helper_answer_free(struct bytes answer);
/* The output of another program that is run in the same way, or NULL if it fails. */
char *program_output(const char *program, char *const *arguments);
