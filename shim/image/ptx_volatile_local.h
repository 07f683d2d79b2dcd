#pragma once

#include "image/ptx_scope.h"
#include "image/ptx_statement.h"

/* Turns ld.volatile.local or st.volatile.local into an access through the generic address. */
void rewrite_volatile_local(struct ptx_writer *writer, struct statement *statement,
                            struct scope *scope);
