/* What a libcuda or JIT compiler file is, judged without running it. */
#pragma once

#include "base/objects.h"
#include "driver/machine.h"
#include "loader/cuda_libraries.h"
#include "loader/search.h"

#define WSL_FOLDER "/usr/lib/wsl/"

enum flaw {
    FLAW_NONE,
    /* A compat library differs from the kernel module and may still work. */
    FLAW_OLDER_THAN_MODULE,
    FLAW_NEWER_THAN_MODULE,
    /* These can never work. */
    FLAW_ABSENT,
    FLAW_DAMAGED,
    FLAW_STUB,
    FLAW_LINUX_ON_WSL,
};

struct driver_file {
    char *path; /* as found; NULL if absent */
    char *real_path;
    char version[DRIVER_VERSION_SIZE]; /* from the real name; empty if it has none */
    enum flaw flaw;
};

/* Takes ownership of `path`, which may be NULL. */
struct driver_file driver_file_judge(char *path, const struct machine *machine);
/* The file that is loaded under this name, or else the one that the search would find. */
struct driver_file driver_file_picked(const char *name, const struct machine *machine,
                                      const struct search *search);
void driver_file_free(struct driver_file *file);
bool flaw_is_fatal(enum flaw flaw);
bool flaw_stops_loader(enum flaw flaw);
bool driver_is_compat(const struct driver_file *file);

bool jit_library_is_wrong(const struct driver_file *jit, const struct driver_file *driver);
/* The JIT library that was installed with `driver`, or NULL. On WSL it is in the driver store. */
char *own_jit_library(const struct driver_file *driver);

/* Whether a loaded object is a libcuda, or either half of WSL's. */
bool object_is_driver(const struct object *object);
/* The file of the loaded driver. `function` may be one of its own, another interposer's or NULL. */
char *driver_in_use(const void *function);
