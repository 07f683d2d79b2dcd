#include "loader/cuda_libraries.h"

#include "base/strings.h"
#include "base/symbols.h"

const char driver_library_names[DRIVER_LIBRARY_COUNT][32] = {DRIVER_NAME, DRIVER_LINK_NAME,
                                                             JIT_NAME};

// clang-format off
static const struct toolkit_library toolkit_libraries[] = {
    {"libcudart",    "cuda",        true},
    {"libcublas",    "",            true},
    {"libcudnn",     "",            false},
    {"libcufft",     "",            false},
    {"libcupti",     "",            false},
    {"libcurand",    "",            false},
    {"libcusolver",  "",            false},
    {"libcusparse",  "",            false},
    {"libnccl",      "nccl",        false},
    {"libnvJitLink", "__nvJitLink", true},
    {"libnvrtc",     "",            true},
};
// clang-format on

const char *driver_library_name(const char *name)
{
    for (size_t i = 0; i < DRIVER_LIBRARY_COUNT; i++)
        if (same_name(name, driver_library_names[i]))
            return driver_library_names[i];
    return NULL;
}

const struct toolkit_library *toolkit_library_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(toolkit_libraries); i++)
        if (starts_with(name, toolkit_libraries[i].stem))
            return &toolkit_libraries[i];
    return NULL;
}
