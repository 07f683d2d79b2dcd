#include "diagnose/toolkit.h"

#include "base/files.h"
#include "base/helper_call.h"
#include "base/patterns.h"
#include "base/trust.h"
#include "image/versions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int tool_version(const char *path)
{
    char *text = program_output(path, (char *[]){"--version", NULL});
    int version = cuda_version_after(text, "release ");
    free(text);
    return version;
}

/* The text of the error about clang is wrong in some releases, so the condition above it counts. */
static int clang_limit(const char *header)
{
    const char *error = header ? strstr(header, "unsupported clang version") : NULL;
    int first_refused = 0;
    for (const char *at = header; error && at && at < error;) {
        first_refused = at == header ? 0 : number_after(at, "");
        at = text_after(at, "#if (__clang_major__ >=");
    }
    return first_refused ? first_refused - 1 : 0;
}

struct toolkit toolkit_open(const char *nvcc)
{
    char *real_path = realpath(nvcc, NULL);
    char *folder = path_folder(real_path);
    struct strings headers = {0};
    paths_matching(&headers, folder, "../{include,targets/*/include}/crt/host_config.h");
    /* Debian keeps nvcc apart from its headers. */
    if (starts_with(folder, "/usr/lib/"))
        strings_add(&headers, "/usr/include/crt/host_config.h");
    char *header = headers.count ? small_file_read(headers.items[0]) : NULL;
    struct toolkit toolkit = {.nvcc = strdup(nvcc),
                              .newest_gcc = number_after(header, "gcc versions later than "),
                              .newest_clang = clang_limit(header)};
    free(header);
    strings_free(&headers);
    free(folder);
    free(real_path);
    return toolkit;
}

void toolkit_ask(struct toolkit *toolkit)
{
    toolkit->cuda = tool_version(toolkit->nvcc);
    char *list = program_output(toolkit->nvcc, (char *[]){"--list-gpu-arch", NULL});
    strings_split(&toolkit->architectures, list, "\n");
    free(list);
}

void toolkit_free(struct toolkit *toolkit)
{
    free(toolkit->nvcc);
    strings_free(&toolkit->architectures);
}

int toolkit_first_rejected(const struct toolkit *toolkit, const char *list)
{
    struct strings words = {0};
    strings_split(&words, toolkit->architectures.count ? list : NULL, " ;,=_[]\"'");
    int rejected = 0;
    for (size_t i = 0; !rejected && i < words.count; i++) {
        int major;
        int minor;
        int sm = version_parse(words.items[i], SIZE_MAX, &major, &minor)
                     ? major * 10 + minor
                     : number_after(words.items[i], "");
        char name[32];
        snprintf(name, sizeof name, "compute_%d", sm);
        rejected = sm >= 10 && !strings_contain(&toolkit->architectures, name) ? sm : 0;
    }
    strings_free(&words);
    return rejected;
}

static struct host_compiler identify(const char *path)
{
    char *macros = program_output(path, (char *[]){"-x", "c++", "-dM", "-E", "/dev/null", NULL});
    int clang = number_after(macros, "#define __clang_major__ ");
    int gcc = number_after(macros, "#define __GNUC__ ");
    free(macros);
    return (struct host_compiler){path, clang != 0, clang ? clang : gcc};
}

struct host_compiler host_compiler_for(const char *ccbin, struct strings *owner)
{
    struct stat status;
    return identify(
        strings_take(owner, ccbin && stat(ccbin, &status) == 0 && S_ISDIR(status.st_mode)
                                ? string_format("%s/gcc", ccbin)
                                : path_of_command(ccbin ? ccbin : "gcc")));
}

static int limit_for(const struct toolkit *toolkit, const struct host_compiler *compiler)
{
    return compiler->clang ? toolkit->newest_clang : toolkit->newest_gcc;
}

bool toolkit_refuses(const struct toolkit *toolkit, const struct host_compiler *compiler,
                     const char *ccbin)
{
    int limit = limit_for(toolkit, compiler);
    if (!limit || compiler->major <= limit)
        return false;
    /* The toolkit may have a gcc of its own, or flags that switch the check off. */
    char *output =
        program_output(toolkit->nvcc, (char *[]){"-E", "-x", "cu", "/dev/null", "-o", "/dev/null",
                                                 ccbin ? "-ccbin" : NULL, (char *)ccbin, NULL});
    bool refused = !output;
    free(output);
    return refused;
}

static struct strings installed_compilers(void)
{
    struct strings folders = {0};
    struct strings found = {0};
    strings_split(&folders, secure_getenv("PATH"), ":");
    strings_add(&folders, "/usr/bin");
    paths_matching(&folders, "/opt/rh", "{gcc-toolset,devtoolset}-*/root/usr/bin");
    for (size_t i = 0; i < folders.count; i++)
        paths_matching(&found, folders.items[i],
                       "{g++,g++-[0-9]*,g++[0-9]*,*-conda-linux-gnu-g++,clang++,clang++-[0-9]*}");
    strings_free(&folders);

    struct strings trusted = {0};
    for (size_t i = 0; i < found.count; i++)
        if (!paths_include(&trusted, found.items[i]) && path_is_trusted(found.items[i], geteuid()))
            strings_add(&trusted, found.items[i]);
    strings_free(&found);
    return trusted;
}

struct host_compiler host_compiler_that_fits(const struct toolkit *toolkit, struct strings *owner)
{
    struct strings paths = installed_compilers();
    struct host_compiler best = {0};
    for (size_t i = 0; i < paths.count; i++) {
        struct host_compiler next = identify(strings_add(owner, paths.items[i]));
        bool better =
            !best.path || (next.clang == best.clang ? next.major > best.major : best.clang);
        if (next.major && next.major <= limit_for(toolkit, &next) && better)
            best = next;
    }
    strings_free(&paths);
    return best;
}
