/* What happens to nvcc, when that is the host. */
#pragma once

void report_host_compiler(const char *replacement, char *const *argv);
/* If nvcc then ends with a failure. */
void report_if_nvcc_fails(char *const *argv);
