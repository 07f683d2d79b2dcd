#include "helper/host_compiler.h"

#include "base/folders.h"
#include "diagnose/gather.h"
#include "diagnose/nvcc_arguments.h"

#include <stdlib.h>
#include <string.h>

int choose_host_compiler(const char *nvcc, char *const *given)
{
    struct nvcc_arguments arguments = nvcc_arguments_read(given);
    struct toolkit toolkit = toolkit_open(nvcc);
    struct facts facts = {.topic = TOPIC_BUILD};
    if (!nvcc_ccbin(&arguments) && nvcc_checks_compiler(&arguments))
        gather_host_compiler(&facts, &toolkit, NULL);
    return fputs(facts.build.fitting.path ?: "", stdout) < 0;
}

/* A build starts nvcc hundreds of times. Its process and that one's start time name a run. */
static bool is_first_in_run(int run_pid)
{
    char *process = string_format("/proc/%d", run_pid);
    char *folder = cache_folder(NULL, true);
    char *marker = folder ? string_format("%s/host-compiler-said", folder) : NULL;
    struct stat status = {0};
    if (process)
        stat(process, &status);
    char *run = string_format("%s %ld\n", process, (long)status.st_ctime);
    bool first = !run || !file_contains(marker, run);
    if (first && run && marker)
        file_replace(marker, (struct bytes){run, strlen(run)});
    free(run);
    free(marker);
    free(folder);
    free(process);
    return first;
}

static void find_rejected_gpu(struct build_facts *build, const struct strings *words)
{
    static const char *const options[][2] = {
        {"-arch", "--gpu-architecture"}, {"-code", "--gpu-code"}, {"-gencode", "--generate-code"}};
    for (size_t i = 0; !build->rejected_gpu && i < words->count * COUNT_OF(options); i++) {
        const char *const *names = options[i % COUNT_OF(options)];
        build->value = nvcc_value_at(words, i / COUNT_OF(options), names[0], names[1]);
        build->setting = names[0];
        build->rejected_gpu = toolkit_first_rejected(build->toolkit, build->value);
    }
}

void gather_nvcc_run(struct facts *facts, struct toolkit *toolkit, const struct incident *incident)
{
    facts->topic = TOPIC_BUILD;
    facts->build.toolkit = toolkit;
    if (incident->repaired) {
        if (!incident->other_process || is_first_in_run(incident->other_process))
            gather_host_compiler(facts, toolkit, NULL);
        return;
    }
    struct nvcc_arguments arguments =
        nvcc_arguments_read(incident->arguments ? incident->arguments + 1 : NULL);
    arguments.words = strings_hand_over(&facts->kept, arguments.words);
    const char *ccbin = nvcc_ccbin(&arguments);
    toolkit_ask(toolkit);
    find_rejected_gpu(&facts->build, &arguments.words);
    if (!facts->build.rejected_gpu && nvcc_checks_compiler(&arguments)) {
        facts->build.setting = ccbin ? "-ccbin" : NULL;
        gather_host_compiler(facts, toolkit, ccbin);
    }
}
