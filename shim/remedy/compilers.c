#include "remedy/compilers.h"

#include "base/files.h"
#include "base/objects.h"
#include "base/patterns.h"
#include "base/trust.h"
#include "loader/search.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PACKAGES "-packages/"

struct places {
    const char *library; /* nvJitLink's name */
    struct strings prefixes;
    struct strings sites; /* Python's site-packages and dist-packages */
    struct strings files;
};

static void add_once(struct strings *list, char *item)
{
    if (starts_with(item, "/"))
        strings_take_once(list, item);
    else
        free(item);
}

static void add_prefix_of(struct places *places, const char *program)
{
    char *bin = path_folder(program);
    add_once(&places->prefixes, path_folder(bin));
    free(bin);
}

/* What the process has loaded shows the Python environment in use, activated or not. */
static bool note_loaded(const struct object *object, const void *data)
{
    struct places *places = (struct places *)data;
    const char *site = strstr(object->path, PACKAGES);
    if (site)
        add_once(&places->sites,
                 strndup(object->path, (size_t)(site - object->path) + strlen(PACKAGES)));
    if (strcmp(object_soname(object), places->library) == 0)
        strings_add(&places->files, object->path);
    return false;
}

static void list_prefixes(struct places *places)
{
    static const char *const variables[] = {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME",
                                            "CUDA_PATH"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = secure_getenv(variables[i]);
        add_once(&places->prefixes, string_copy(value));
    }
    char *program = realpath("/proc/self/exe", NULL);
    add_prefix_of(places, program);
    add_prefix_of(places, program_invocation_name);
    free(program);
    paths_matching(&places->prefixes, "/usr/local", "cuda*");
    strings_add(&places->prefixes, "/opt/cuda");
}

static void list_files(struct places *places)
{
    struct strings *files = &places->files;
    for (size_t i = 0; i < places->prefixes.count; i++) {
        const char *prefix = places->prefixes.items[i];
        strings_take(files, string_format("%s/bin/ptxas", prefix));
        strings_take(files, string_format("%s/lib/%s", prefix, places->library));
        strings_take(files, string_format("%s/lib64/%s", prefix, places->library));
        paths_matching(&places->sites, prefix, "lib/python3*/*" PACKAGES);
    }
    for (size_t i = 0; i < places->sites.count; i++) {
        const char *site = places->sites.items[i];
        paths_matching(files, site, "nvidia/{cuda_nvcc,cu[0-9]*}/bin/ptxas");
        paths_matching(files, site, "nvidia/{nvjitlink,cu[0-9]*}/lib/libnvJitLink.so.*");
        paths_matching(files, site, "triton/backends/nvidia/bin/ptxas*");
    }

    struct strings commands = {0};
    strings_split(&commands, secure_getenv("PATH"), ":");
    for (size_t i = 0; i < commands.count; i++)
        strings_take(files, string_format("%s/ptxas", commands.items[i]));
    strings_free(&commands);
    struct search search = {0};
    strings_split(&search.early, secure_getenv("LD_LIBRARY_PATH"), ":;");
    search_all(&search, places->library, files);
    search_free(&search);
}

struct strings compilers_find(int cuda_major)
{
    char library[32];
    snprintf(library, sizeof library, "libnvJitLink.so.%d", cuda_major);
    struct places places = {.library = library};
    object_find(note_loaded, &places, NULL);
    list_prefixes(&places);
    list_files(&places);

    struct strings found = {0};
    for (size_t i = 0; i < places.files.count && found.count < MAX_COMPILERS; i++) {
        const char *path = places.files.items[i];
        const char *name = path_name(path);
        if ((starts_with(name, "ptxas") || starts_with(name, library)) && path_exists(path) &&
            !paths_include(&found, path) && path_is_trusted(path, geteuid()))
            strings_add(&found, path);
    }
    strings_free(&places.prefixes);
    strings_free(&places.sites);
    strings_free(&places.files);
    return found;
}
