/* The toolkits, and whether a build from here would get past nvcc and CMake. */
#include "base/files.h"
#include "base/patterns.h"
#include "base/trust.h"
#include "diagnose/nvcc_arguments.h"
#include "doctor/checkup.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CACHE_LIMIT = 16 << 20 };

struct build {
    struct checkup *checkup;
    const struct toolkit *toolkit; /* the one in use; it may have no nvcc */
    const char *cmake_folder;
};

static struct facts build_facts(const struct build *build, const char *setting, const char *value)
{
    struct facts facts = checkup_facts(build->checkup, TOPIC_BUILD);
    facts.build = (struct build_facts){.toolkit = build->toolkit,
                                       .setting = setting,
                                       .value = value,
                                       .cmake_folder = build->cmake_folder};
    return facts;
}

static void check_architectures(const struct build *build, const char *setting, const char *list)
{
    int rejected = toolkit_first_rejected(build->toolkit, list);
    if (!rejected)
        return;
    struct facts facts = build_facts(build, setting, list);
    facts.build.rejected_gpu = rejected;
    checkup_judge(build->checkup, &facts, SEVERITY_ERROR);
    facts_free(&facts);
}

static void check_host_compiler(const struct build *build)
{
    struct nvcc_arguments arguments = nvcc_arguments_read(NULL);
    const char *ccbin = nvcc_ccbin(&arguments);
    const char *for_cmake = getenv("CUDAHOSTCXX");
    bool by_cmake = !ccbin && for_cmake && *for_cmake;
    struct facts facts = build_facts(build,
                                     ccbin      ? "-ccbin"
                                     : by_cmake ? "CUDAHOSTCXX"
                                                : NULL,
                                     NULL);
    gather_host_compiler(&facts, build->toolkit, by_cmake ? for_cmake : ccbin);
    checkup_judge(build->checkup, &facts, SEVERITY_ERROR);
    facts_free(&facts);
    strings_free(&arguments.words);
}

static void check_variables(const struct build *build)
{
    static const char *const lists[] = {"TORCH_CUDA_ARCH_LIST", "CUDAARCHS"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        check_architectures(build, lists[i], getenv(lists[i]));
    const char *flag = text_after(getenv("CMAKE_ARGS"), "CUDA_ARCHITECTURES=");
    char *list = flag ? strndup(flag, strcspn(flag, " ")) : NULL;
    check_architectures(build, "CMAKE_ARGS", list);
    free(list);
}

/* A line of the cache is NAME:TYPE=VALUE. */
static char *cache_value(const char *cache, const char *name)
{
    char *start = string_format("\n%s:", name);
    const char *value = start ? text_after(text_after(cache, start), "=") : NULL;
    free(start);
    return value ? strndup(value, strcspn(value, "\r\n")) : NULL;
}

static void check_libcuda(const struct build *build, const char *setting, const char *value)
{
    struct facts facts = build_facts(build, setting, value);
    gather_driver(&facts, DRIVER_NAME, value);
    facts.build.wrong_libcuda = flaw_is_fatal(facts.driver.flaw) && facts.driver.flaw != FLAW_STUB;
    const char *bin = facts_keep(&facts, path_folder(build->toolkit->nvcc));
    const char *stub = facts_keep(
        &facts, first_path_matching(bin, "../{lib64,lib,targets/*/lib}/stubs/libcuda.so"));
    facts.build.stub = stub ? facts_keep(&facts, realpath(stub, NULL)) : NULL;
    /* CMake looks for it whether or not the project links to it. */
    checkup_judge(build->checkup, &facts,
                  facts.driver.flaw == FLAW_ABSENT ? SEVERITY_WARNING : SEVERITY_ERROR);
    facts_free(&facts);
}

static void check_cache(struct build build, const char *path)
{
    static const char *const libcuda_names[] = {"CUDA_cuda_driver_LIBRARY", "CUDA_CUDA_LIBRARY",
                                                "CUDA_CUDA_LIB"};
    static const char architectures[] = "CMAKE_CUDA_ARCHITECTURES";
    char *cache = file_read(path, CACHE_LIMIT, NULL);
    char *folder = path_folder(path);
    build.cmake_folder = folder;
    for (size_t i = 0; i < COUNT_OF(libcuda_names); i++) {
        char *value = cache_value(cache, libcuda_names[i]);
        if (value && *value)
            check_libcuda(&build, libcuda_names[i], value);
        free(value);
    }
    /* A compiler that only a file in the working directory names is never run. */
    char *nvcc = cache_value(cache, "CMAKE_CUDA_COMPILER");
    char *list = cache_value(cache, architectures);
    if (!nvcc || same_file(nvcc, build.toolkit->nvcc))
        check_architectures(&build, architectures, list);
    free(list);
    free(nvcc);
    free(folder);
    free(cache);
}

/* Those that a build would use come first, and `chosen` counts them. */
static struct strings find_nvccs(size_t *chosen)
{
    static const char *const prefixes[] = {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"};
    struct strings paths = {0};
    const char *for_cmake = getenv("CUDACXX");
    strings_take(&paths, for_cmake && *for_cmake ? path_of_command(for_cmake) : NULL);
    strings_take(&paths, path_of_command("nvcc"));
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(getenv(prefixes[i]), "/"))
            paths_matching(&paths, getenv(prefixes[i]), "bin/nvcc");
    *chosen = paths.count;
    paths_matching(&paths, "/", "{usr/local/cuda*,opt/cuda}/bin/nvcc");
    return paths;
}

static json_t *limit_as_json(int major)
{
    return major ? json_integer(major) : json_null();
}

static json_t *toolkit_as_json(const struct toolkit *toolkit, bool in_use)
{
    json_t *architectures = json_array();
    for (size_t i = 0; i < toolkit->architectures.count; i++)
        json_array_append_new(architectures, text_as_json(toolkit->architectures.items[i]));
    return json_pack("{so so sb so so so}", "nvcc", text_as_json(toolkit->nvcc), "cuda",
                     cuda_as_json(toolkit->cuda), "in_use", in_use, "newest_gcc",
                     limit_as_json(toolkit->newest_gcc), "newest_clang",
                     limit_as_json(toolkit->newest_clang), "architectures", architectures);
}

static struct toolkit list_toolkits(struct checkup *checkup)
{
    size_t chosen;
    struct strings paths = find_nvccs(&chosen);
    struct toolkit in_use = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *nvcc = paths.items[i];
        if (paths_include(&(struct strings){paths.items, i}, nvcc) ||
            (i >= chosen && !path_is_trusted(nvcc, geteuid())))
            continue;
        struct toolkit toolkit = toolkit_open(nvcc);
        toolkit_ask(&toolkit);
        bool used = i < chosen && !in_use.nvcc;
        checkup_list(checkup, "toolkits", toolkit_as_json(&toolkit, used));
        if (used)
            in_use = toolkit;
        else
            toolkit_free(&toolkit);
    }
    strings_free(&paths);
    return in_use;
}

void check_builds(struct checkup *checkup)
{
    struct toolkit toolkit = list_toolkits(checkup);
    struct build build = {checkup, &toolkit, NULL};
    if (toolkit.cuda) {
        check_host_compiler(&build);
        check_variables(&build);
    }
    struct strings caches = {0};
    paths_matching(&caches, ".", "{,build*/,cmake-build*/}CMakeCache.txt");
    for (size_t i = 0; i < caches.count; i++)
        check_cache(build, caches.items[i]);
    strings_free(&caches);
    toolkit_free(&toolkit);
}
