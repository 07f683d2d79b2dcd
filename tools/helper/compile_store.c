#include "helper/compile_store.h"

#include "base/folders.h"
#include "base/patterns.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_CACHE_SIZE ((off_t)1 << 30)
enum { MAX_CACHE_FILES = 4096 };

void compile_store_lock(const char *folder, struct digest key)
{
    /* One byte of one file for each key. Where locks do not work, jobs are only done twice. */
    char *path = folder ? string_format("%s/.lock", folder) : NULL;
    int fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    key.hex[7] = '\0';
    if (fd >= 0)
        fcntl(fd, F_SETLKW,
              &(struct flock){.l_type = F_WRLCK, .l_start = strtol(key.hex, NULL, 16), .l_len = 1});
    free(path);
}

struct cached_file {
    const char *path;
    struct stat status;
};

static int newest_first(const void *one, const void *other)
{
    time_t a = ((const struct cached_file *)one)->status.st_mtime;
    time_t b = ((const struct cached_file *)other)->status.st_mtime;
    return (a < b) - (a > b);
}

static void evict(const char *folder)
{
    struct strings paths = {0};
    paths_matching(&paths, folder, "*");
    struct cached_file *files = calloc(paths.count + 1, sizeof *files);
    for (size_t i = 0; files && i < paths.count; i++)
        stat(files[i].path = paths.items[i], &files[i].status);
    if (files)
        qsort(files, paths.count, sizeof *files, newest_first);
    off_t total = 0;
    for (size_t i = 0; files && i < paths.count; i++)
        if ((total += files[i].status.st_size) > MAX_CACHE_SIZE || i >= MAX_CACHE_FILES)
            unlink(files[i].path);
    free(files);
    strings_free(&paths);
}

void compile_store_add(const char *folder, struct digest key, struct bytes answer)
{
    struct digest seal = compile_cache_seal(key, answer);
    char *path = folder ? string_format("%s/%s", folder, key.hex) : NULL;
    char *entry = path ? malloc(answer.size + sizeof seal) : NULL;
    if (entry) {
        memcpy(mempcpy(entry, answer.data, answer.size), &seal, sizeof seal);
        file_replace(path, (struct bytes){entry, answer.size + sizeof seal});
        evict(folder);
    }
    free(entry);
    free(path);
}
