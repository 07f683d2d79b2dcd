/* An installed nvcc, and what it accepts. Everything is read from the toolkit itself. */
#pragma once

#include "base/strings.h"

struct toolkit {
    char *nvcc;
    int cuda;       /* 0 if nvcc does not run */
    int newest_gcc; /* major versions; 0 if the toolkit names no limit */
    int newest_clang;
    struct strings architectures; /* "compute_80"; empty before CUDA 11 */
};

struct host_compiler {
    const char *path; /* NULL if there is none */
    bool clang;
    int major; /* 0 if it does not compile C++ */
};

/* The CUDA version of nvcc, ptxas or nvlink, or 0. */
int tool_version(const char *path);
/* Reads only the limits, and runs nothing. */
struct toolkit toolkit_open(const char *nvcc);
/* Adds the version and the architectures. */
void toolkit_ask(struct toolkit *toolkit);
void toolkit_free(struct toolkit *toolkit);
/* The first GPU in a list such as "6.1 8.6+PTX" or "61;86-real" that nvcc rejects, or 0. */
int toolkit_first_rejected(const struct toolkit *toolkit, const char *list);

/* The compiler that nvcc uses for this -ccbin, which may be NULL. Paths belong to `owner`. */
struct host_compiler host_compiler_for(const char *ccbin, struct strings *owner);
/* Whether it is past the toolkit's limit, and nvcc really refuses it. */
bool toolkit_refuses(const struct toolkit *toolkit, const struct host_compiler *compiler,
                     const char *ccbin);
/* The newest installed compiler within the limits, gcc before clang. */
struct host_compiler host_compiler_that_fits(const struct toolkit *toolkit, struct strings *owner);
