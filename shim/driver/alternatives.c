#include "driver/alternatives.h"

#include "base/files.h"
#include "base/helper_call.h"
#include "base/patterns.h"
#include "base/trust.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ALTERNATIVES = 8, CHOICE_SECONDS = 30 };

/* Where drivers are installed without always being on the loader's path. */
static const char *const standard_folders[] = {
    WSL_FOLDER "lib",
    "/usr/lib/" MULTIARCH,
    "/usr/lib/" MULTIARCH "/nvidia/*",       /* Debian */
    "/usr/lib/" MULTIARCH "/{nvidia,tegra}", /* Jetson */
    "/usr/lib64",
    "/usr/lib",
    "/usr/lib64-nvidia",       /* Colab */
    "/usr/local/nvidia/lib64", /* Kubernetes */
    "/.singularity.d/libs",    /* Apptainer */
    "/run/opengl-driver/lib",  /* NixOS */
};

void driver_files_named(struct strings *paths, const struct search *search, const char *name)
{
    if (!name)
        return;
    search_all(search, name, paths);
    struct strings folders = {0};
    for (size_t i = 0; i < COUNT_OF(standard_folders); i++)
        paths_matching(&folders, "", standard_folders[i] + 1);
    for (size_t i = 0; i < folders.count; i++)
        paths_matching(paths, folders.items[i], name);
    strings_free(&folders);
}

static void add_alternatives(struct strings *usable, const struct machine *machine,
                             const struct search *search)
{
    struct strings seen = {0};
    driver_files_named(&seen, search, DRIVER_NAME);
    if (*machine->module_version) {
        /* Finds the driver also where its libcuda.so.1 link is missing or stale. */
        char *versioned = string_format(DRIVER_LINK_NAME ".%s", machine->module_version);
        driver_files_named(&seen, search, versioned);
        free(versioned);
    }
    /* Containers on WSL may get the driver store and no libcuda.so.1. */
    if (machine->wsl && !path_exists(WSL_FOLDER "lib/" DRIVER_NAME))
        paths_matching(&seen, WSL_FOLDER "drivers", "nv*/libcuda_loader.so");

    for (size_t i = 0; i < seen.count && usable->count < MAX_ALTERNATIVES; i++) {
        struct driver_file file = driver_file_judge(strdup(seen.items[i]), machine);
        if (file.flaw == FLAW_NONE && path_is_trusted(file.path, geteuid()) &&
            !paths_include(usable, file.path))
            strings_add(usable, file.path);
        driver_file_free(&file);
    }
    strings_free(&seen);
}

bool driver_has_alternative(const struct machine *machine, const struct search *search)
{
    struct strings alternatives = {0};
    add_alternatives(&alternatives, machine, search);
    bool any = alternatives.count > 0;
    strings_free(&alternatives);
    return any;
}

char *driver_that_works(const struct driver_file *wrong, const char *preferred,
                        const struct machine *machine, const struct search *search)
{
    if (gpus_hidden_on_purpose())
        return NULL;
    struct strings alternatives = {0};
    if (path_is_trusted(preferred, geteuid()) && !same_file(preferred, wrong->path))
        strings_add(&alternatives, preferred);
    add_alternatives(&alternatives, machine, search);

    char *works = NULL;
    if (alternatives.count) {
        char *arguments[2 + MAX_ALTERNATIVES + 1] = {"choose-driver",
                                                     wrong->real_path ? wrong->real_path : ""};
        memcpy(arguments + 2, alternatives.items, alternatives.count * sizeof *arguments);
        struct bytes answer = helper_call(&(struct helper_call){
            .arguments = arguments, .answer_limit = PATH_MAX, .seconds = CHOICE_SECONDS});
        if (strings_contain(&alternatives, answer.data))
            works = strdup(answer.data);
        helper_answer_free(answer);
    }
    strings_free(&alternatives);
    return works;
}
