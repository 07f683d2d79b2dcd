#pragma once

#include "image/ptx_scope.h"
#include "image/ptx_statement.h"

/* Splits a vector atom.add or red.add into one operation for each element. */
void rewrite_vector_atomic(struct ptx_writer *writer, struct statement *statement,
                           struct scope *scope);
