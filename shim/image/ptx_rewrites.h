#pragma once

#include "image/ptx_writer.h"

/* Replaces the instructions that came after version `to`, where an older form means the same. */
void ptx_rewrite(struct ptx_writer *writer, int from, int to, int sm);
