/* For large files of which little is read. The library itself never maps a file that it reads: one
 * that is cut short meanwhile would end its host with SIGBUS. */
#pragma once

#include "image/bytes.h"

/* `data` is NULL on failure and for an empty file. */
struct bytes file_map(const char *path);
void file_unmap(struct bytes file);
