#include "common/launch.h"

#include "base/files.h"
#include "base/installation.h"
#include "base/output.h"
#include "base/preloads.h"
#include "base/settings.h"
#include "common/program.h"
#include "incident/driver_incidents.h"
#include "remedy/choose_driver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_NO_SHIM = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* A driver that the program is linked to is loaded before any hook runs. */
static void add_linked_driver(struct strings *preloads, const char *program)
{
    struct search process = search_from((const void *)add_linked_driver);
    struct choices choices = choose_for_needs(program, &process);
    struct strings drivers = choices.preloads;
    report_replacements(&choices);
    for (size_t i = 0; i < choices.count; i++)
        if (choices.made[i].unloadable)
            report_unloadable_need(choices.made[i].name);
    if (drivers.count)
        variable_set_list(CHILD_PRELOAD_VARIABLE, preloads);
    for (size_t i = 0; i < drivers.count; i++) {
        if (strpbrk(drivers.items[i], PRELOAD_SEPARATORS))
            output_line("cannot preload %s: its path has a space or ':'", drivers.items[i]);
        else
            strings_add(preloads, drivers.items[i]);
    }
    search_free(&process);
    choices_free(&choices);
}

static bool set_up_environment(const char *command, bool all_calls)
{
    struct strings preloads = {0};
    if (!preloads_with_shim(&preloads, all_calls ? ALL_CALLS_FILE : LIBRARY_FILE))
        return false;

    char *program = program_for(command);
    const char *obstacle = program ? preload_obstacle(program) : NULL;
    if (obstacle)
        output_line("%s %s and cannot be preloaded; running it without the shim", program,
                    obstacle);
    else if (program)
        add_linked_driver(&preloads, program);
    variable_set_list("LD_PRELOAD", &preloads);
    /* The library says the same, but a program's own __asan_default_options wins over it. */
    const char *asan = getenv("ASAN_OPTIONS");
    if (!asan || !strstr(asan, ASAN_ANY_LINK_ORDER))
        variable_extend("ASAN_OPTIONS", ASAN_ANY_LINK_ORDER, true);
    free(program);
    strings_free(&preloads);
    return true;
}

int launch(char **command, bool all_calls)
{
    char *pid = string_format("%d", getpid());
    if (pid)
        setenv(RUN_VARIABLE, pid, 1);
    free(pid);
    if (!set_up_environment(*command, all_calls))
        return EXIT_NO_SHIM;
    execvp(*command, command);
    int error = errno;
    output_line("cannot run %s: %s", *command, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
