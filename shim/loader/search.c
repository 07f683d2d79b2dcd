#include "loader/search.h"

#include "base/files.h"
#include "base/objects.h"
#include "loader/loader_cache.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_system_folder(const char *folder)
{
    const char *rest = starts_with(folder, "/usr") ? folder + strlen("/usr") : folder;
    return strcmp(rest, "/lib") == 0 || strcmp(rest, "/lib64") == 0 ||
           strcmp(rest, "/lib/" MULTIARCH) == 0;
}

/* glibc lists all folders in order but does not say where its built-in ones begin. They end the
 * list and hold no repeats, so a repeat, such as R's launcher makes, belongs to the early part. */
static unsigned first_system_folder(const Dl_serinfo *info)
{
    unsigned first = info->dls_cnt;
    for (; first > 0; first--) {
        const char *folder = info->dls_serpath[first - 1].dls_name;
        if (!is_system_folder(folder))
            return first;
        for (unsigned later = first; later < info->dls_cnt; later++)
            if (strcmp(folder, info->dls_serpath[later].dls_name) == 0)
                return first;
    }
    return first;
}

struct search search_from(const void *caller)
{
    struct search search = {0};
    struct object object;
    struct link_map *map = object_at(caller, &object) && object.map ? object.map : _r_debug.r_map;
    Dl_serinfo sizes;
    Dl_serinfo *info = dlinfo(map, RTLD_DI_SERINFOSIZE, &sizes) == 0
                           ? malloc(sizeof sizes + sizes.dls_size)
                           : NULL;
    if (!info)
        return search;
    *info = sizes;
    if (dlinfo(map, RTLD_DI_SERINFO, info) == 0) {
        unsigned first_system = first_system_folder(info);
        for (unsigned i = 0; i < info->dls_cnt; i++)
            strings_add(i < first_system ? &search.early : &search.system,
                        info->dls_serpath[i].dls_name);
    }
    free(info);
    return search;
}

static void add_expanded(struct strings *list, const char *folders, const char *path)
{
    struct strings fields = {0};
    strings_split(&fields, folders, ":");
    char *origin = path_folder(path);
    for (size_t i = 0; origin && i < fields.count; i++) {
        const char *field = fields.items[i];
        const char *token = starts_with(field, "$ORIGIN")     ? "$ORIGIN"
                            : starts_with(field, "${ORIGIN}") ? "${ORIGIN}"
                                                              : "";
        strings_take(list, string_format("%s%s", *token ? origin : "", field + strlen(token)));
    }
    free(origin);
    strings_free(&fields);
}

struct search search_for_needs(const struct search *process, const char *path,
                               const struct elf_file *file, struct strings *rpath)
{
    struct search search = {0};
    if (!file->runpath) {
        struct strings own_first = {0};
        add_expanded(&own_first, file->rpath, path);
        strings_add_all(&own_first, rpath);
        strings_free(rpath);
        *rpath = own_first;
        strings_add_all(&search.early, rpath);
    }
    strings_add_all(&search.early, &process->early);
    add_expanded(&search.early, file->runpath, path);
    strings_add_all(&search.system, &process->system);
    return search;
}

void search_free(struct search *search)
{
    strings_free(&search->early);
    strings_free(&search->system);
}

/* Takes ownership of `path`. */
static void add_if_loader_stops(struct strings *paths, char *path, size_t limit)
{
    if (paths->count < limit && elf_file_kind(path) >= ELF_DAMAGED)
        strings_take(paths, path);
    else
        free(path);
}

static void search_folders(const struct strings *folders, const char *name, struct strings *paths,
                           size_t limit)
{
    for (size_t i = 0; i < folders->count && paths->count < limit; i++)
        add_if_loader_stops(paths, string_format("%s/%s", folders->items[i], name), limit);
}

static void search_up_to(const struct search *search, const char *name, struct strings *paths,
                         size_t limit)
{
    search_folders(&search->early, name, paths, limit);
    if (paths->count >= limit)
        return;
    struct strings cached = {0};
    loader_cache_paths(name, &cached);
    for (size_t i = 0; i < cached.count; i++)
        add_if_loader_stops(paths, strdup(cached.items[i]), limit);
    strings_free(&cached);
    search_folders(&search->system, name, paths, limit);
}

char *search_pick(const struct search *search, const char *name)
{
    if (strchr(name, '/'))
        return strdup(name);
    struct strings paths = {0};
    search_up_to(search, name, &paths, 1);
    return strings_into_first(&paths);
}

char *search_pick_early(const struct search *search, const char *name)
{
    struct strings paths = {0};
    search_folders(&search->early, name, &paths, 1);
    return strings_into_first(&paths);
}

void search_all(const struct search *search, const char *name, struct strings *paths)
{
    search_up_to(search, name, paths, SIZE_MAX);
}
