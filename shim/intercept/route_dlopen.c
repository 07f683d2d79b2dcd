#include "base/host_state.h"
#include "diagnose/start_failures.h"
#include "driver/driver_file.h"
#include "intercept/loader.h"
#include "intercept/repoint.h"
#include "loader/process_view.h"
#include "remedy/choose_driver.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct dlopen_arguments {
    const char *name;
    int flags;
};

enum { NOT_CHECKED, NEEDS_ARE_SAFE, NEEDS_MAY_GO_WRONG };
static atomic_int machine_state;

static void substitute_driver(struct dlopen_arguments *arguments, const void *return_address,
                              const struct search *search)
{
    struct object caller;
    const char *asker = object_at(return_address, &caller) ? caller.path : "";
    if (strcmp(arguments->name, JIT_NAME) != 0)
        process_view_save(VIEW_AT_DRIVER, return_address);
    struct choice choice = choose_library(&(struct need){arguments->name, asker, search}, false);
    if (choice.unloadable)
        explain_unloadable_driver(arguments->name, return_address, false);
    /* glibc reads the name after the router has returned. */
    arguments->name = string_for_ever(choice.replacement) ?: arguments->name;
    free(choice.replacement);
}

static void load_needed_driver(const char *name, const struct search *search)
{
    char *path = search_pick(search, name);
    struct search process = search_from((const void *)load_needed_driver);
    struct strings preloads = path ? choose_for_needs(path, &process).paths : (struct strings){0};
    for (size_t i = 0; i < preloads.count && next_dlopen()(preloads.items[i], RTLD_LAZY); i++)
        continue;
    strings_free(&preloads);
    search_free(&process);
    free(path);
}

__attribute__((noinline)) static void prepare(struct dlopen_arguments *arguments,
                                              const void *return_address)
{
    bool driver = is_driver_library_name(arguments->name);
    if ((arguments->flags & RTLD_NOLOAD) || (!driver && machine_state == NEEDS_ARE_SAFE))
        return;
    struct host_state host = host_state_save();
    struct object caller;
    if (driver && object_at(return_address, &caller))
        repoint_to_own_variables(&caller);
    if (machine_state == NOT_CHECKED)
        machine_state = needs_may_go_wrong() ? NEEDS_MAY_GO_WRONG : NEEDS_ARE_SAFE;
    bool read_needs = machine_state == NEEDS_MAY_GO_WRONG;
    if ((driver || read_needs) && *arguments->name && !object_named(arguments->name, NULL)) {
        struct search search = search_from(return_address);
        if (driver)
            substitute_driver(arguments, return_address, &search);
        if (read_needs)
            load_needed_driver(arguments->name, &search);
        search_free(&search);
    }
    host_state_restore(host);
}

static bool may_name_driver_library(const char *name)
{
    return name[0] == 'l' && name[1] == 'i' && name[2] == 'b' &&
           ((name[3] == 'c' && name[4] == 'u') || (name[3] == 'n' && name[4] == 'v'));
}

/* Called from trampolines.S. */
dlopen_function *route_dlopen(struct dlopen_arguments *arguments, const void *return_address)
{
    if (arguments->name &&
        (atomic_load_explicit(&machine_state, memory_order_relaxed) != NEEDS_ARE_SAFE ||
         may_name_driver_library(arguments->name)))
        prepare(arguments, return_address);
    return next_dlopen();
}
