#include "loader/process_view.h"

#include "base/folders.h"
#include "base/host_state.h"
#include "base/installation.h"
#include "base/patterns.h"
#include "base/settings.h"
#include "base/trust.h"
#include "driver/driver_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ENVIRONMENT_LIMIT = 16 << 20 };

/* A saved view is a series of strings, each led by one of these. */
enum tag {
    TAG_PROGRAM = 'p',
    TAG_INVOKED_AS = 'i',
    TAG_EARLY_FOLDER = 'e',
    TAG_SYSTEM_FOLDER = 's',
    TAG_LIBRARY_PATH = 'l',
    TAG_PRELOADS = 'o',
    TAG_VARIABLE = 'v',
};

static char *other_preloads(const char *list)
{
    struct strings all = {0};
    struct strings others = {0};
    strings_split(&all, list, PRELOAD_SEPARATORS);
    for (size_t i = 0; i < all.count; i++)
        if (!is_shim_name(path_name(all.items[i])) &&
            !starts_with(path_name(all.items[i]), DRIVER_LINK_NAME) &&
            !text_after(all.items[i], "cudashim.d/"))
            strings_add(&others, all.items[i]);
    char *joined = others.count ? strings_join(&others, ":") : NULL;
    strings_free(&others);
    strings_free(&all);
    return joined;
}

struct process_view process_view_from(const void *caller)
{
    struct process_view view = {.program = realpath("/proc/self/exe", NULL),
                                .invoked_as = path_of_command(program_invocation_name),
                                .search = search_from(caller)};
    size_t size = 0;
    char *at_start = file_read("/proc/self/environ", ENVIRONMENT_LIMIT, &size);
    for (const char *entry = at_start; at_start && entry < at_start + size;
         entry += strlen(entry) + 1) {
        if (!view.library_path && starts_with(entry, "LD_LIBRARY_PATH="))
            view.library_path = strdup(text_after(entry, "="));
        if (!view.preloads && starts_with(entry, "LD_PRELOAD="))
            view.preloads = other_preloads(text_after(entry, "="));
    }
    free(at_start);
    return view;
}

void process_view_free(struct process_view *view)
{
    free(view->program);
    free(view->invoked_as);
    search_free(&view->search);
    free(view->library_path);
    free(view->preloads);
}

char *process_view_missed(const struct process_view *view, const char *name)
{
    struct strings folders = {0};
    struct strings found = {0};
    strings_split(&folders, getenv("LD_LIBRARY_PATH"), ":;");
    for (size_t i = 0; !found.count && i < folders.count; i++)
        if (!paths_include(&view->search.early, folders.items[i]))
            paths_matching(&found, folders.items[i], name);
    strings_free(&folders);
    return strings_into_first(&found);
}

static void put_all(FILE *stream, enum tag tag, char *const *items)
{
    for (; items && *items; items++)
        fprintf(stream, "%c%s%c", tag, *items, '\0');
}

bool process_view_write(const char *path, const void *caller)
{
    struct process_view view = process_view_from(caller);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream) {
        put_all(stream, TAG_PROGRAM, (char *[]){view.program, NULL});
        put_all(stream, TAG_INVOKED_AS, (char *[]){view.invoked_as, NULL});
        put_all(stream, TAG_EARLY_FOLDER, view.search.early.items);
        put_all(stream, TAG_SYSTEM_FOLDER, view.search.system.items);
        put_all(stream, TAG_LIBRARY_PATH, (char *[]){view.library_path, NULL});
        put_all(stream, TAG_PRELOADS, (char *[]){view.preloads, NULL});
        put_all(stream, TAG_VARIABLE, environ);
    }
    bool written =
        stream && fclose(stream) == 0 && text && file_replace(path, (struct bytes){text, size});
    free(text);
    process_view_free(&view);
    return written;
}

void process_view_save(const char *name, const void *caller)
{
    const char *folder = settings()->doctor_folder;
    if (!folder)
        return;
    struct host_state host = host_state_save();
    char *path = string_format("%s/%s", folder, name);
    if (path && path_is_trusted(folder, geteuid()) &&
        (strcmp(name, VIEW_AT_DRIVER) != 0 || !path_exists(path)))
        process_view_write(path, caller);
    free(path);
    host_state_restore(host);
}

bool process_view_adopt(const char *path, struct process_view *view)
{
    size_t size;
    char *text = file_read(path, ENVIRONMENT_LIMIT, &size);
    if (!text)
        return false;
    *view = (struct process_view){0};
    clearenv();
    for (char *entry = text; entry < text + size; entry += strlen(entry) + 1) {
        char **single = *entry == TAG_PROGRAM        ? &view->program
                        : *entry == TAG_INVOKED_AS   ? &view->invoked_as
                        : *entry == TAG_LIBRARY_PATH ? &view->library_path
                        : *entry == TAG_PRELOADS     ? &view->preloads
                                                     : NULL;
        if (single && !*single)
            *single = strdup(entry + 1);
        else if (*entry == TAG_EARLY_FOLDER || *entry == TAG_SYSTEM_FOLDER)
            strings_add(*entry == TAG_EARLY_FOLDER ? &view->search.early : &view->search.system,
                        entry + 1);
        else if (*entry == TAG_VARIABLE)
            putenv(entry + 1); /* It keeps the text. */
    }
    return true;
}
