/* Which package put a file on this machine, from the package managers' own lists. */
#pragma once

#include "base/strings.h"

struct package {
    enum { PACKAGE_UNKNOWN, PACKAGE_DEBIAN, PACKAGE_RPM, PACKAGE_PACMAN, PACKAGE_CONDA } manager;
    const char *name;
    const char *prefix; /* the conda environment */
};

/* Its texts belong to `owner`. */
struct package package_owning(const char *real_path, struct strings *owner);
