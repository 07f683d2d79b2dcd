#pragma once

#include <stdbool.h>

/* Whether this thread's last dlopen had RTLD_NOLOAD, which asks and expects to be told no. */
bool last_dlopen_only_asked(void);
