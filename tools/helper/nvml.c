#include "helper/nvml.h"

#include "loader/cuda_libraries.h"

#include <dlfcn.h>

enum { MOST_MIG_INSTANCES = 8 };

/* nvml.h is not among the headers that the build needs. Each call returns 0 on success. */
struct nvml {
    int (*start)(void);
    int (*gpu_at)(unsigned index, void **gpu);
    int (*uuid)(void *gpu, char *text, unsigned size);
    int (*mig_mode)(void *gpu, unsigned *current, unsigned *pending);
    int (*instance_at)(void *gpu, unsigned index, void **instance);
};

static void count_instances(const struct nvml *nvml, void *gpu, struct examination *exam)
{
    unsigned enabled;
    if (!nvml->mig_mode || !nvml->instance_at ||
        nvml->mig_mode(gpu, &enabled, &(unsigned){0}) != 0 || !enabled)
        return;
    exam->mig_gpus++;
    for (unsigned index = 0; index < MOST_MIG_INSTANCES; index++)
        exam->mig_instances += nvml->instance_at(gpu, index, &(void *){NULL}) == 0;
}

void ask_nvml(struct examination *exam)
{
    void *library = dlopen(NVML_NAME, RTLD_NOW);
    if (!library)
        return;
    struct nvml nvml = {dlsym(library, "nvmlInit_v2"),
                        dlsym(library, "nvmlDeviceGetHandleByIndex_v2"),
                        dlsym(library, "nvmlDeviceGetUUID"), dlsym(library, "nvmlDeviceGetMigMode"),
                        dlsym(library, "nvmlDeviceGetMigDeviceHandleByIndex")};
    if (!nvml.start || !nvml.gpu_at || !nvml.uuid || nvml.start() != 0)
        return;
    void *gpu;
    for (unsigned index = 0; index < MAX_EXAMINED_GPUS && nvml.gpu_at(index, &gpu) == 0; index++) {
        nvml.uuid(gpu, exam->managed_uuids[exam->managed_count++], UUID_SIZE - 1);
        count_instances(&nvml, gpu, exam);
    }
}
