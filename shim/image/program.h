/* Whatever a load call is given: an image, or nvcc's wrapper around one. A program built with
 * -rdc also brings the fatbins it was linked from, which the driver links again for a GPU that
 * the main one has no code for. */
#pragma once

#include "image/fit.h"

enum { MAX_MEMBERS = 65536, MAX_LISTED_TARGETS = 24 };

struct program {
    struct image main;
    int wrapper_version; /* 0 without a wrapper */
    const char *const *members;
};

/* Whether this starts like a fatbin or a wrapper. */
bool is_container(struct bytes given);
struct program program_open(struct image given);
/* The images that the driver needs for this GPU, one by one. False past the last. */
bool program_part(const struct program *program, bool from_members, size_t index,
                  struct image *part);
bool program_needs_members(const struct program *program, int gpu, const struct platform *platform);
/* The worst fit among the parts, on the GPU that the platform can best be helped with. */
struct fit program_fit(const struct program *program, const struct platform *platform);

/* The architectures that a program has code for. */
struct contents {
    struct listed_target {
        struct target target;
        bool ptx;
    } targets[MAX_LISTED_TARGETS];
    size_t count;
};

void contents_add(struct contents *contents, struct image image);
struct contents program_contents(const struct program *program);

/* What is worth knowing of a program that a driver refused, once its image is gone. */
struct code_summary {
    enum verdict verdict;
    struct contents contents;
    int gpu;
    int ptx_version; /* 0 unless the driver would take PTX */
    int ptx_limit;
};

/* A program in memory of its own. */
struct owned_program {
    struct bytes bytes; /* what to give the driver; NULL if `problem` says why not */
    const char *problem;
    char **blocks;
    size_t block_count;
    size_t size; /* of all blocks */
};

struct owned_program program_repack(const struct program *program, const struct platform *platform);
struct owned_program program_copy(const struct program *program);
/* Takes ownership of `product`. */
struct owned_program program_from(struct product product);
void program_free(struct owned_program *program);
