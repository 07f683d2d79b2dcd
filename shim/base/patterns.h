/* Finding files by pattern, with *, ?, [...] and {one,other}. glob is not used: that of glibc 2.36
 * frees a block twice when it runs out of memory, which would abort the host. */
#pragma once

#include "base/strings.h"

/* Adds what matches `pattern` in `folder`, whose own name is taken literally. */
void paths_matching(struct strings *paths, const char *folder, const char *pattern);
char *first_path_matching(const char *folder, const char *pattern);
bool any_path_matches(const char *folder, const char *pattern);
