/* Calls after cuInit that have failed or were repaired. */
#pragma once

#include "remedy/repair.h"

enum { CURRENT_DEVICE = -0x7fff };

void report_call_failure(const struct driver_entry *entry, const char *call, int result,
                         CUdevice device);
/* `error` is why `path` could not be read. */
void report_missing_file(const char *call, const char *path, int error);
/* `result` is what the program gets. */
void report_code(struct outcome *outcome, CUresult result);
