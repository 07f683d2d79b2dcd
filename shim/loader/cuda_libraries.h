/* The names of CUDA's libraries. */
#pragma once

#include <stdbool.h>

#define DRIVER_NAME "libcuda.so.1"
#define DRIVER_LINK_NAME "libcuda.so"
#define JIT_LINK_NAME "libnvidia-ptxjitcompiler.so"
#define JIT_NAME JIT_LINK_NAME ".1"
#define NVML_NAME "libnvidia-ml.so.1"
#define TRITON_NAME "libtriton.so"

/* What programs ask for of the driver's own files. */
enum { DRIVER_LIBRARY_COUNT = 3 };
extern const char driver_library_names[DRIVER_LIBRARY_COUNT][32];
/* The entry of that list that equals `name`, or NULL. */
const char *driver_library_name(const char *name);

/* One of the toolkit's libraries, with its parts: libcublas stands for libcublasLt too. */
struct toolkit_library {
    char stem[16];
    char symbol_start[12];   /* where programs fail for want of one of its symbols; else empty */
    bool numbered_like_cuda; /* the number in its name is CUDA's major version */
};

/* The library that a file of this name belongs to, or NULL. `name` may be NULL. */
const struct toolkit_library *toolkit_library_named(const char *name);
