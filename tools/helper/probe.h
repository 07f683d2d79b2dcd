#pragma once

#include "diagnose/examination.h"

/* Tries the driver in a child process. */
struct examination probe_driver(const char *path, enum depth depth);
