/* The GPU code in a file that the user names. */
#pragma once

#include "image/entries.h"

struct found_image {
    struct bytes bytes;
    /* From __nv_relfatbin: linked only for a GPU that the others have no code for. */
    bool relocatable;
};

struct input {
    const char *path;
    const char *format;
    struct found_image *images;
    size_t count;
    size_t most;
    const char *problem; /* the images before it are whole */
    struct bytes mapped;
    char *text;
};

/* `path` may be "-" for standard input. */
struct input input_open(const char *path);
/* Only the first images, which spares reading a large library from a slow disk. */
struct input input_sample(const char *path, size_t most);
void input_close(struct input *input);
