#pragma once

#include "incident/incident.h"

/* Words the incident on standard input. Returns the exit status. */
int diagnose(enum moment moment, bool colour);
