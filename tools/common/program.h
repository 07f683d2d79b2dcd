/* The file that the kernel will really run for a command. */
#pragma once

/* Follows PATH and #! lines. NULL if there is no such command. */
char *program_for(const char *command);
/* Why the loader will ignore LD_PRELOAD for this program, or NULL if it will not. */
const char *preload_obstacle(const char *program);
