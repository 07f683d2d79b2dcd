#include "driver/driver_file.h"

#include "base/files.h"
#include "base/trust.h"
#include "loader/elf_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_linux_driver(const struct driver_file *file)
{
    /* The name is enough unless the file was copied. WSL's may lie anywhere in a container. */
    if (starts_with(file->real_path, WSL_FOLDER))
        return false;
    return *file->version || (file_contains(file->real_path, "nvidia-modprobe") &&
                              !file_contains(file->real_path, "libdxcore"));
}

static enum flaw find_flaw(const struct driver_file *file, const struct machine *machine)
{
    if (!file->real_path)
        return FLAW_ABSENT;
    struct elf_file elf = elf_file_read(file->real_path);
    bool loadable = elf.kind == ELF_NATIVE;
    /* The stub does not even need libc. Size tells nothing: WSL's loader is as small. */
    bool stub = elf.needed.count == 0;
    elf_file_free(&elf);
    if (!loadable)
        return FLAW_DAMAGED;
    if (stub)
        return FLAW_STUB;
    if (machine->wsl)
        return is_linux_driver(file) ? FLAW_LINUX_ON_WSL : FLAW_NONE;

    const char *module = machine->module_version;
    int order = *file->version && *module ? strverscmp(file->version, module) : 0;
    return order < 0 ? FLAW_OLDER_THAN_MODULE : order > 0 ? FLAW_NEWER_THAN_MODULE : FLAW_NONE;
}

struct driver_file driver_file_judge(char *path, const struct machine *machine)
{
    struct driver_file file = {.path = path, .real_path = path ? realpath(path, NULL) : NULL};
    const char *suffix = file.real_path ? strstr(path_name(file.real_path), ".so.") : NULL;
    if (suffix)
        driver_version_parse(suffix + strlen(".so."), file.version);
    file.flaw = find_flaw(&file, machine);
    return file;
}

struct driver_file driver_file_picked(const char *name, const struct machine *machine,
                                      const struct search *search)
{
    struct object loaded;
    return driver_file_judge(
        object_named(name, &loaded) ? object_file(&loaded) : search_pick(search, name), machine);
}

void driver_file_free(struct driver_file *file)
{
    free(file->path);
    free(file->real_path);
}

bool flaw_is_fatal(enum flaw flaw)
{
    return flaw >= FLAW_ABSENT;
}

bool flaw_stops_loader(enum flaw flaw)
{
    return flaw == FLAW_ABSENT || flaw == FLAW_DAMAGED;
}

bool driver_is_compat(const struct driver_file *file)
{
    return file->real_path && strstr(file->real_path, "compat");
}

bool jit_library_is_wrong(const struct driver_file *jit, const struct driver_file *driver)
{
    return flaw_stops_loader(jit->flaw) ||
           (*jit->version && strcmp(jit->version, driver->version) != 0);
}

char *own_jit_library(const struct driver_file *driver)
{
    char *folder = path_folder(driver->real_path);
    char *path = NULL;
    if (folder && *driver->version)
        path = string_format("%s/" JIT_LINK_NAME ".%s", folder, driver->version);
    else if (starts_with(folder, WSL_FOLDER "drivers/"))
        path = string_format("%s/" JIT_NAME, folder);
    free(folder);
    if (path_is_trusted(path, geteuid()))
        return path;
    free(path);
    return NULL;
}

bool object_is_driver(const struct object *object)
{
    return starts_with(object_soname(object), DRIVER_LINK_NAME) ||
           starts_with(path_name(object->path), DRIVER_LINK_NAME);
}

char *driver_in_use(const void *function)
{
    struct object driver;
    bool known = (object_at(function, &driver) && object_is_driver(&driver)) ||
                 object_named(DRIVER_NAME, &driver);
    return known ? object_file(&driver) : NULL;
}
