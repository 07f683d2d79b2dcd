/* The list of libraries that ldconfig keeps for the loader. */
#pragma once

#include "base/files.h"
#include "base/strings.h"

#define LOADER_CACHE_PATH "/etc/ld.so.cache"

/* Adds the paths listed under `name`, in the loader's order of preference. */
void loader_cache_lookup(struct bytes cache, const char *name, struct strings *paths);
