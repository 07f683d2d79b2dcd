/* The drivers that could stand in for a wrong one, and the test of whether they do. */
#pragma once

#include "driver/driver_file.h"
#include "loader/search.h"

/* Adds the files of this name that the search reaches, then those in the standard folders. */
void driver_files_named(struct strings *paths, const struct search *search, const char *name);
/* Whether a flawless driver lies in a trusted place. Nothing is run. */
bool driver_has_alternative(const struct machine *machine, const struct search *search);

/* The first alternative whose cuInit succeeds in the helper where that of `wrong` fails, or NULL.
 * `preferred`, unless NULL, is tried first. Starts no process when there is nothing to try. */
char *driver_that_works(const struct driver_file *wrong, const char *preferred,
                        const struct machine *machine, const struct search *search);
