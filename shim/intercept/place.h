/* The shim's place among the loaded objects, and the functions that come after its own. */
#pragma once

#include "base/objects.h"

#define EXPORTED __attribute__((visibility("default")))
/* A sanitizer calls dlsym before it is ready, which matters in the shim's own sanitized builds. */
#define BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

/* What the shim exports of libc's functions. */
enum libc_function { DLOPEN, DLSYM, DLERROR, ABORT, ASSERT_FAIL, DUP2, DUP3, LIBC_FUNCTION_COUNT };
extern const char libc_function_names[LIBC_FUNCTION_COUNT][16];

/* libc's, or that of the next library that hooks it. It takes no lock and calls nothing in libc. */
void *next_function(enum libc_function which);
/* After late activation, the shim comes before the function that was in use until then. */
void set_next_function(enum libc_function which, void *function);

typedef void *dlopen_function(const char *name, int flags);
typedef void *dlsym_function(void *handle, const char *name);
typedef char *dlerror_function(void);
#define next_dlopen() ((dlopen_function *)next_function(DLOPEN))
#define next_dlsym() ((dlsym_function *)next_function(DLSYM))
#define next_dlerror() ((dlerror_function *)next_function(DLERROR))

/* False under musl, which loads the shim but lacks much of what it needs. It then only passes
 * calls on. */
bool loader_is_glibc(void);
/* Call it before any constructor can have called dlopen. Repeats change nothing. */
void place_note_start(void);
/* Preloaded, or activated since. One that was only loaded with dlopen changes nothing. */
bool shim_is_active(void);
void shim_set_active(void);

bool object_is_shim(const struct object *object);
bool loaded_at_start(const struct object *object);
bool address_is_from_start(const void *address);
/* Keeps dlclose from unloading an object that the shim holds pointers into. Resets dlerror(). */
void keep_loaded(const struct object *object);
