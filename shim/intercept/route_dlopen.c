#include "intercept/route_dlopen.h"

#include "base/host_state.h"
#include "base/settings.h"
#include "base/stack_room.h"
#include "incident/driver_incidents.h"
#include "intercept/place.h"
#include "loader/process_view.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct dlopen_arguments {
    const char *name;
    int flags;
};

struct request {
    struct dlopen_arguments *arguments;
    const void *caller;
};

enum { NOT_CHECKED, NEEDS_ARE_SAFE, NEEDS_MAY_GO_WRONG };
static atomic_int machine_state;
static _Thread_local bool only_asked;

bool last_dlopen_only_asked(void)
{
    return only_asked;
}

static void substitute_driver(const struct request *request, const struct search *search)
{
    const char *name = request->arguments->name;
    struct object caller;
    const char *asker = object_at(request->caller, &caller) ? caller.path : "";
    settings_check();
    if (strcmp(name, JIT_NAME) != 0)
        process_view_save(VIEW_AT_DRIVER, request->caller);
    struct choices choices = {.count = 0};
    const struct choice *choice =
        choose_library(&(struct need){name, asker, search}, false, &choices);
    report_replacements(&choices);
    if (choice->unloadable)
        report_unloadable_driver(choice->name, request->caller);
    /* glibc reads the name after the router has returned. */
    request->arguments->name = string_for_ever(choice->replacement) ?: name;
    choices_free(&choices);
}

static void load_needed_driver(const char *name, const struct search *search)
{
    char *path = search_pick(search, name);
    if (!path)
        return;
    struct search process = search_from((const void *)load_needed_driver);
    struct choices choices = choose_for_needs(path, &process);
    report_replacements(&choices);
    for (size_t i = 0;
         i < choices.preloads.count && next_dlopen()(choices.preloads.items[i], RTLD_LAZY); i++)
        continue;
    choices_free(&choices);
    search_free(&process);
    free(path);
}

static void prepare(void *data)
{
    const struct request *request = data;
    const char *name = request->arguments->name;
    struct host_state host = host_state_save();
    place_note_start();
    if (machine_state == NOT_CHECKED)
        machine_state = needs_may_go_wrong() ? NEEDS_MAY_GO_WRONG : NEEDS_ARE_SAFE;
    bool read_needs = machine_state == NEEDS_MAY_GO_WRONG;
    if ((driver_library_name(name) || read_needs) && !object_named(name, NULL)) {
        struct search search = search_from(request->caller);
        if (driver_library_name(name))
            substitute_driver(request, &search);
        if (read_needs)
            load_needed_driver(request->arguments->name, &search);
        search_free(&search);
    }
    host_state_restore(host);
}

/* Called from trampolines.S. */
dlopen_function *route_dlopen(struct dlopen_arguments *arguments, const void *return_address)
{
    const char *name = arguments->name;
    only_asked = arguments->flags & RTLD_NOLOAD;
    if (name && *name && !(arguments->flags & RTLD_NOLOAD) &&
        (atomic_load_explicit(&machine_state, memory_order_relaxed) != NEEDS_ARE_SAFE ||
         driver_library_name(name)) &&
        loader_is_glibc())
        with_stack_room(prepare, &(struct request){arguments, return_address});
    return next_dlopen();
}
