/* One run of nvcc, which the shim has been loaded into. */
#pragma once

#include "diagnose/facts.h"
#include "incident/incident.h"

/* Prints a compiler that nvcc takes, if it is about to refuse the default one. Returns the exit
 * status. */
int choose_host_compiler(const char *nvcc, char *const *given);
void gather_nvcc_run(struct facts *facts, struct toolkit *toolkit, const struct incident *incident);
