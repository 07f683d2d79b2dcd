/* Learns of each object that the loader brings in, after its relocation and before its
 * constructors. The start-up code of every object calls __gmon_start__ if some library defines it,
 * and so the shim does. */
#pragma once

/* Looks at what has been loaded since the last time. `caller` is the start-up code that has called
 * __gmon_start__, or NULL for the shim's constructor. */
void arrivals_notice(const void *caller);
