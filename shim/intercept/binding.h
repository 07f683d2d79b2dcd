/* Predicts where the loader will bind a name for an object. */
#pragma once

#include "base/objects.h"

/* False if it could be anything but this one driver. If the driver is not the client's own
 * dependency it is kept loaded, as the loader would do. Resets dlerror(). */
bool driver_that_binds(const struct object *client, const char *name, struct object *driver);
