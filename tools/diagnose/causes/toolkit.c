/* The driver is in order, and the program's own CUDA libraries or tools do not suit it. */
#include "base/files.h"
#include "diagnose/advice.h"
#include "diagnose/causes.h"
#include "image/versions.h"

#include <string.h>

static bool is_driver_too_old(const struct facts *facts)
{
    return facts->driver_cuda > 0 && facts->driver_cuda / 1000 < facts->runtime_major;
}

static void describe_driver_too_old(const struct facts *facts, struct message *message)
{
    message_add(message, "cause", "%s uses CUDA %d; %s is for CUDA %d.%d",
                facts->origin ? facts->origin : "the program", facts->runtime_major,
                driver_label(facts, message), CUDA_PARTS(facts->driver_cuda));
    advise_updating_driver(facts, message, first_branch_for(facts->runtime_major));
    message_append(message, ", or use a build for CUDA %d", facts->driver_cuda / 1000);
    advise_build_for(facts, message, facts->driver_cuda);
}

const struct cause driver_too_old_cause = {
    .id = "driver-too-old",
    .title = "the driver is too old for the CUDA runtime (error 35)",
    .topics = TOPIC_RUNTIME,
    .codes = CODES(35),
    .phrases = PHRASES({"driver on your system is too old", "found version " NUMBER,
                        .clues = {CLUE_DRIVER_CUDA}, .proves = true},
                       {"undefined symbol", "undefined symbol: cu[A-Z]", .proves = true}),
    .applies = is_driver_too_old,
    .describe = describe_driver_too_old,
    .fix =
        "Update the driver, or install a build for the major CUDA version that nvidia-smi shows.\n"
        "With a data-centre GPU, NVIDIA's cuda-compat package is a third way.",
};

static bool is_library_mismatch(const struct facts *facts)
{
    return facts->library_name != NULL;
}

/* nvJitLink's symbols end in the version that they came with: __nvJitLinkAddData_12_1. */
static bool version_in_symbol(const char *symbol, int *major, int *minor)
{
    const char *digits = text_after(text_after(symbol, "__nvJitLink"), "_");
    *major = number_after(digits, "");
    *minor = number_after(digits, "_");
    return *major != 0;
}

static void advise_matching_libraries(const struct facts *facts, struct message *message)
{
    int major;
    int minor;
    const struct installer *installer = &facts->installer;
    if (installer->kind == BY_PIP && version_in_symbol(facts->library.symbol, &major, &minor))
        message_add(message, "fix", "python -m pip install 'nvidia-nvjitlink%s>=%d.%d,<%d'",
                    major == 12 ? "-cu12" : "", major, minor, major + 1);
    else if (installer->kind == BY_PIP)
        message_add(message, "fix",
                    "python -m pip check  # then install the versions that it names");
    else if (installer->kind == BY_CONDA)
        message_add(message, "fix", "conda update -p %s --all",
                    message_quote(message, installer->package.prefix));
    else
        message_add(message, "fix",
                    "install the %s that the program was built with, and put its folder first on "
                    "LD_LIBRARY_PATH",
                    facts->library_name);
}

static void describe_library_mismatch(const struct facts *facts, struct message *message)
{
    const struct library_facts *library = &facts->library;
    const char *asker = facts->origin ? facts->origin : "the program";
    if (library->symbol)
        message_add(message, "cause", "%s needs %s, which %s lacks", asker, library->symbol,
                    library->provider ? library->provider : facts->library_name);
    else
        message_add(message, "cause", "%s needs %s, which is not on the loader's path", asker,
                    facts->library_name);
    if (library->by_variable) {
        message_add(message, "seen", "LD_LIBRARY_PATH puts that copy ahead of the program's own");
        message_add(message, "fix", "take %s out of LD_LIBRARY_PATH",
                    message_quote_folder(message, library->provider));
    } else {
        advise_matching_libraries(facts, message);
    }
}

const struct cause toolkit_library_mismatch_cause = {
    .id = "toolkit-library-mismatch",
    .title = "CUDA libraries of different versions do not load",
    .topics = TOPIC_LIBRARY,
    .phrases = PHRASES(
        {"undefined symbol", "([^ :'\"]+: undefined symbol: [^\"]*)", .clues = {CLUE_LOAD_ERROR}},
        {"not defined in file", "([^ :'\"]+: symbol [^ ]+ version lib[^\"]*)",
         .clues = {CLUE_LOAD_ERROR}},
        {"cannot open shared object", "(lib[^ :'/]*: cannot open)", .clues = {CLUE_LOAD_ERROR}}),
    .applies = is_library_mismatch,
    .describe = describe_library_mismatch,
    .fix = "Take other CUDA installations out of LD_LIBRARY_PATH.\n"
           "Then install the versions that \"python -m pip check\" names.",
};

static bool is_triton_look_up(const struct facts *facts)
{
    return facts->tools.triton_look_up.missing && facts->driver.path;
}

static void describe_triton_look_up(const struct facts *facts, struct message *message)
{
    const struct triton_look_up *look_up = &facts->tools.triton_look_up;
    const char *driver = message_quote(message, facts->driver.path);
    message_add(message, "cause", "%s looks for %s %s, and will not find it there",
                facts->tools.triton, look_up->missing,
                look_up->variable_is_set ? "in TRITON_LIBCUDA_PATH" : "where `ldconfig -p` points");
    if (look_up->reads_variable) {
        message_add(message, "fix",
                    "mkdir -p ~/.triton/libcuda && ln -sf %s ~/.triton/libcuda/libcuda.so", driver);
        message_add(message, NULL, "export TRITON_LIBCUDA_PATH=~/.triton/libcuda");
    } else {
        message_add(message, "fix", "sudo ln -s %1$s %2$s/libcuda.so; sudo ldconfig %2$s", driver,
                    message_quote_folder(message, facts->driver.path));
    }
}

const struct cause triton_libcuda_lookup_cause = {
    .id = "triton-libcuda-lookup",
    .title = "Triton cannot find libcuda",
    .topics = TOPIC_LATENT,
    .phrases = PHRASES({"libcuda.so cannot found", .proves = true}),
    .applies = is_triton_look_up,
    .describe = describe_triton_look_up,
    .fix = "Link the driver as libcuda.so into a folder of your own, and set TRITON_LIBCUDA_PATH "
           "to that folder.\n"
           "Triton 2.1 and older need the link beside the driver, and then sudo ldconfig FOLDER.",
};

static bool is_old_ptxas(const struct facts *facts)
{
    return facts->tools.ptxas && facts->tools.ptxas_cuda < facts->tools.ptxas_needed_cuda;
}

static void describe_old_ptxas(const struct facts *facts, struct message *message)
{
    const struct tool_facts *tools = &facts->tools;
    message_add(message, "cause", "%s", tools->ptxas);
    if (tools->ptxas_chosen_by)
        message_append(message, ", which %s selects,", tools->ptxas_chosen_by);
    if (tools->ptxas_cuda)
        message_append(message, " is from CUDA %d.%d", CUDA_PARTS(tools->ptxas_cuda));
    else
        message_append(message, " is too old");
    message_append(message, "; the code needs CUDA %d.%d", CUDA_PARTS(tools->ptxas_needed_cuda));
    message_add(message, "not", "the driver: updating it changes nothing");
    if (starts_with(tools->ptxas_chosen_by, "TRITON"))
        message_add(message, "fix", "unset %s", tools->ptxas_chosen_by);
    else
        message_add(message, "fix", "put the ptxas of CUDA %d.%d or later first on PATH",
                    CUDA_PARTS(tools->ptxas_needed_cuda));
}

const struct cause external_ptxas_too_old_cause = {
    .id = "external-ptxas-too-old",
    .title = "the ptxas that a framework runs is too old",
    .topics = TOPIC_LATENT,
    .phrases = PHRASES(
        {"Unsupported .version", "ptxas ([^ ]*[./][^ ]*), line", .clues = {CLUE_EXTERNAL_PTXAS}},
        {"is not defined for option 'gpu-name", "'sm_([0-9]+)", .clues = {CLUE_PTXAS_LACKS_GPU}},
        {"ptxas does not support CC", "CC " NUMBER, .clues = {CLUE_PTXAS_LACKS_GPU}}),
    .applies = is_old_ptxas,
    .describe = describe_old_ptxas,
    .fix = "Put a newer ptxas first on PATH, or install the framework's own (pip install "
           "'jax[cuda12]').\n"
           "For Triton, unset TRITON_PTXAS_PATH.",
};
