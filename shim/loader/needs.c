#include "loader/needs.h"

#include "base/objects.h"
#include "loader/cuda_libraries.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 32, MAX_LIBRARIES = 1024 };

struct walk {
    const struct search *process;
    void (*visit)(const struct need *need, void *context);
    void *context;
    struct strings seen;
};

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH
static void follow(struct walk *walk, const char *path, const struct strings *inherited, int depth)
{
    struct strings rpath = {0};
    strings_add_all(&rpath, inherited);
    struct elf_file file = elf_file_read(path);
    struct search search = search_for_needs(walk->process, path, &file, &rpath);

    /* Like the loader, claim all of this file's names before following any of them. */
    size_t first = walk->seen.count;
    for (size_t i = 0; i < file.needed.count && walk->seen.count < MAX_LIBRARIES; i++) {
        const char *name = file.needed.items[i];
        if (!strings_contain(&walk->seen, name) && !object_named(name, NULL))
            strings_add(&walk->seen, name);
    }
    for (size_t i = first, end = walk->seen.count; i < end; i++) {
        const char *name = walk->seen.items[i];
        if (driver_library_name(name)) {
            walk->visit(&(struct need){name, path, &search}, walk->context);
        } else if (depth < MAX_DEPTH) {
            char *found = search_pick(&search, name);
            if (found)
                follow(walk, found, &rpath, depth + 1);
            free(found);
        }
    }
    search_free(&search);
    elf_file_free(&file);
    strings_free(&rpath);
}

void needs_walk(const char *path, const struct search *process,
                void (*visit)(const struct need *need, void *context), void *context)
{
    struct walk walk = {.process = process, .visit = visit, .context = context};
    follow(&walk, path, &(struct strings){0}, 0);
    strings_free(&walk.seen);
}
