#pragma once

#include "diagnose/examination.h"

/* Adds what NVIDIA's management library knows of the GPUs and of MIG, if it is installed. */
void ask_nvml(struct examination *exam);
