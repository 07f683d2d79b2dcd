#include "intercept/loader.h"

#include "base/host_state.h"
#include "base/settings.h"
#include "intercept/hooks.h"
#include "loader/process_view.h"
#include "remedy/host_compiler.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OLDEST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define OLDEST_GLIBC "GLIBC_2.17"
#endif

static size_t objects_at_start;
static void *_Atomic next_functions[LOADER_FUNCTION_COUNT];

BEFORE_SANITIZERS __attribute__((noinline)) static void *find_next(const char *name,
                                                                   void *_Atomic *cache)
{
    dlsym_function *glibc_dlsym = (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", OLDEST_GLIBC);
    /* Storing the result also rules out a tail call, which would change what "next" means. */
    void *next = glibc_dlsym(RTLD_NEXT, name);
    *cache = next;
    return next;
}

dlopen_function *next_dlopen(void)
{
    void *known = atomic_load_explicit(&next_functions[DLOPEN], memory_order_relaxed);
    return (dlopen_function *)(known ? known : find_next("dlopen", &next_functions[DLOPEN]));
}

BEFORE_SANITIZERS dlsym_function *next_dlsym(void)
{
    void *known = atomic_load_explicit(&next_functions[DLSYM], memory_order_relaxed);
    return (dlsym_function *)(known ? known : find_next("dlsym", &next_functions[DLSYM]));
}

bool object_is_shim(const struct object *object)
{
    return object->dynamic == _DYNAMIC;
}

struct wanted_definition {
    const char *name;
    bool *past_shim;
};

static bool defines_next(const struct object *object, const void *data)
{
    const struct wanted_definition *wanted = data;
    if (*wanted->past_shim)
        return object_function(object, wanted->name) != NULL;
    *wanted->past_shim = object_is_shim(object);
    return false;
}

bool next_definition(const char *name, struct object *owner)
{
    return object_find(defines_next, &(struct wanted_definition){name, &(bool){false}}, owner);
}

static char *no_error(void)
{
    return NULL;
}

/* dlsym would clear the very error that is being asked for. */
dlerror_function *next_dlerror(void)
{
    struct object owner;
    if (!atomic_load_explicit(&next_functions[DLERROR], memory_order_relaxed))
        next_functions[DLERROR] = next_definition("dlerror", &owner)
                                      ? object_function(&owner, "dlerror")
                                      : (void *)no_error;
    return (dlerror_function *)atomic_load_explicit(&next_functions[DLERROR], memory_order_relaxed);
}

void loader_join_late(enum loader_function which, void *function)
{
    next_functions[which] = function;
    /* What was there when the shim was loaded may still be unloaded, but for the program. */
    objects_at_start = 1;
}

/* The first objects are never unloaded, so this part of the list is safe to read unlocked. */
bool loaded_at_start(const struct object *object)
{
    const struct link_map *map = _r_debug.r_map;
    for (size_t i = 0; map && i < objects_at_start; i++, map = map->l_next)
        if (map == object->map)
            return true;
    return false;
}

void keep_loaded(const struct object *object)
{
    /* dlopen resets dlerror(), so it is called at most once for a driver. */
    static const void *_Atomic kept;
    if (loaded_at_start(object) || atomic_exchange(&kept, object->dynamic) == object->dynamic)
        return;
    struct host_state host = host_state_save();
    if (!next_dlopen()(object->path, RTLD_LAZY | RTLD_NOLOAD))
        next_dlerror()();
    host_state_restore(host);
}

static void save_view_at_exit(void)
{
    if (getpid() == settings()->run_pid)
        process_view_save(VIEW_OF_COMMAND, NULL);
}

/* glibc passes the program's arguments to constructors. */
__attribute__((constructor)) static void start(int argc, char **argv)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        objects_at_start++;
    settings();

    /* A driver that `cudashim run` preloaded suits this process. A child may be on another node. */
    const char *for_children = secure_getenv(CHILD_PRELOAD_VARIABLE);
    if (for_children && *for_children) {
        setenv("LD_PRELOAD", for_children, 1);
        /* Not unsetenv: some runtimes look for the auxiliary vector after the last variable. */
        setenv(CHILD_PRELOAD_VARIABLE, "", 1);
    }
    /* For a command that never asks for the driver; at its end, it has read its own settings. */
    if (settings()->doctor_folder && getpid() == settings()->run_pid) {
        process_view_save(VIEW_OF_COMMAND, NULL);
        atexit(save_view_at_exit);
    }
    const char *name = program_invocation_short_name;
    if (argc > 1 && name[0] == 'n' && strcmp(name, "nvcc") == 0)
        watch_nvcc(argv);
}

/* GCC's AddressSanitizer aborts unless it is the first library loaded. Its reason is allocators
 * ahead of its own, and the shim has none. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
EXPORTED BEFORE_SANITIZERS const char *__asan_default_options(void)
{
    return ASAN_ANY_LINK_ORDER;
}
