/* Whether a whole file's GPU code runs on one GPU. */
#pragma once

#include "common/input.h"
#include "image/fit.h"

struct file_verdict {
    const char *id; /* as docs/inspect.md lists them */
    const char *sentence;
    const char *cause; /* for `cudashim explain`, or NULL */
    bool runs;         /* without the shim */
    size_t modules;
    size_t modules_without_code;
};

struct file_verdict judge_file(const struct input *input, int gpu, const struct platform *platform);
