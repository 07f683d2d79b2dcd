#include "base/trust.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A user namespace shows every owner that it does not map under this number. */
enum { UNMAPPED_OWNER = 65534 };

/* As in a rootless container. Each line of the map is "INSIDE OUTSIDE COUNT". */
static bool root_is_unmapped(void)
{
    char *map = small_file_read("/proc/self/uid_map");
    struct strings numbers = {0};
    strings_split(&numbers, map, " \n");
    bool unmapped = numbers.count && numbers.count % 3 == 0;
    for (size_t i = 1; i < numbers.count; i += 3)
        unmapped &= strcmp(numbers.items[i], "0") != 0;
    strings_free(&numbers);
    free(map);
    return unmapped;
}

/* The way from a file up to the root folder. */
struct climb {
    uid_t also_owner;
    int depth;
    bool passed_unmapped; /* something below belongs to root, or to a stranger */
};

static bool others_can_write(const char *path, struct climb *climb)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    uid_t owner = status.st_uid;
    bool own = owner == 0 || owner == geteuid() || owner == climb->also_owner;
    bool maybe_root = !own && owner == UNMAPPED_OWNER && root_is_unmapped();
    /* With one group per user, as on Ubuntu, new files are group-writable by default. */
    bool private_group = own && status.st_gid == owner;
    bool shared = (status.st_mode & S_IWOTH) || ((status.st_mode & S_IWGRP) && !private_group);
    /* A sticky folder such as /tmp may lie above the file's own, if the owners below are known. */
    bool guarded = climb->depth > 1 && (status.st_mode & S_ISVTX) && !climb->passed_unmapped;
    climb->passed_unmapped |= maybe_root;
    if ((own || maybe_root) && (!shared || guarded))
        return false;
    /* Mode bits mean nothing on a read-only mount, such as WSL's driver store. */
    struct statvfs mount;
    return statvfs(path, &mount) != 0 || !(mount.f_flag & ST_RDONLY);
}

/* Takes ownership of `path`. */
static bool chain_is_trusted(char *path, uid_t also_owner)
{
    struct stat status;
    struct climb climb = {also_owner,
                          .depth = path && stat(path, &status) == 0 && S_ISDIR(status.st_mode)};
    for (; path && !others_can_write(path, &climb); climb.depth++) {
        char *folder = path_folder(path);
        bool at_root = strcmp(path, "/") == 0;
        free(path);
        path = folder;
        if (at_root) {
            free(path);
            return true;
        }
    }
    free(path);
    return false;
}

bool path_is_trusted(const char *path, uid_t also_owner)
{
    return path && path[0] == '/' && chain_is_trusted(strdup(path), also_owner) &&
           chain_is_trusted(realpath(path, NULL), also_owner);
}
