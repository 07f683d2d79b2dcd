/* The shim is loaded into nvcc like any other program of a build, and there it sees the very
 * toolkit and arguments that the build chose. */
#pragma once

/* If nvcc is about to refuse the default compiler, an installed one that it takes; else NULL. */
char *host_compiler_choose(const char *nvcc, char *const *argv);
/* Starts nvcc again with that compiler. Returns only if it cannot. */
void host_compiler_restart(const char *compiler, char *const *argv);
