#include "diagnose/package.h"

#include "base/files.h"
#include "base/helper_call.h"
#include "base/patterns.h"
#include "base/strings.h"

#include <stdlib.h>
#include <string.h>

#define RPM "/usr/bin/rpm"

/* The NAME for which FOLDER/NAME+SUFFIX holds `entry`. Only lists of NVIDIA's packages are read:
 * asking dpkg itself reads them all, which takes a large part of a second. */
static char *list_holding(const char *folder, const char *suffix, const char *entry)
{
    char *pattern = string_format("*{cuda,nvidia,nvjitlink}*%s", suffix);
    struct strings lists = {0};
    if (pattern && entry)
        paths_matching(&lists, folder, pattern);
    char *found = NULL;
    for (size_t i = 0; !found && i < lists.count; i++) {
        const char *name = lists.items[i] + strlen(folder) + 1;
        if (file_contains(lists.items[i], entry))
            found = strndup(name, strlen(name) - strlen(suffix));
    }
    strings_free(&lists);
    free(pattern);
    return found;
}

/* From NAME-VERSION-BUILD. */
static char *without_version(char *name)
{
    for (int field = 0; name && field < 2; field++) {
        char *dash = strrchr(name, '-');
        if (dash)
            *dash = '\0';
    }
    return name;
}

static char *pacman_owner(const char *real_path)
{
    char *line = string_format("\n%s\n", real_path + 1);
    char *name = list_holding("/var/lib/pacman/local", "/files", line);
    free(line);
    return without_version(name);
}

/* Its lists are in a database. */
static char *rpm_owner(const char *real_path)
{
    char *name =
        path_exists(RPM)
            ? program_output(RPM, (char *[]){"-qf", "--qf", "%{NAME}\n", (char *)real_path, NULL})
            : NULL;
    if (name)
        name[strcspn(name, "\n")] = '\0';
    return name;
}

static char *debian_owner(const char *real_path)
{
    char *line = string_format("\n%s\n", real_path);
    char *name = list_holding("/var/lib/dpkg/info", ".list", line);
    free(line);
    if (name)
        name[strcspn(name, ":")] = '\0';
    return name;
}

static char *conda_owner(const char *prefix, const char *real_path)
{
    char *folder = string_format("%s/conda-meta", prefix);
    char *entry = string_format("\"%s\"", real_path + strlen(prefix) + 1);
    char *name = list_holding(folder, ".json", entry);
    free(entry);
    free(folder);
    return without_version(name);
}

struct package package_owning(const char *real_path, struct strings *owner)
{
    if (!real_path)
        return (struct package){0};
    char *name = debian_owner(real_path);
    if (name)
        return (struct package){.manager = PACKAGE_DEBIAN, .name = strings_take(owner, name)};
    if ((name = pacman_owner(real_path)))
        return (struct package){.manager = PACKAGE_PACMAN, .name = strings_take(owner, name)};
    if (starts_with(real_path, "/usr/") && (name = rpm_owner(real_path)))
        return (struct package){.manager = PACKAGE_RPM, .name = strings_take(owner, name)};

    char *prefix = strdup(real_path);
    for (char *slash; prefix && (slash = strrchr(prefix, '/'));) {
        *slash = '\0';
        name = conda_owner(prefix, real_path);
        if (name)
            return (struct package){.manager = PACKAGE_CONDA,
                                    .name = strings_take(owner, name),
                                    .prefix = strings_take(owner, prefix)};
    }
    free(prefix);
    return (struct package){0};
}
