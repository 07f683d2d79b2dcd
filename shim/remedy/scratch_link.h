/* Questions put to the driver's compiler through a link of the shim's own, which leaves the
 * program's modules and link states alone. They need a current context. */
#pragma once

#include "driver/driver_api.h"
#include "remedy/jit_options.h"

enum { COMPLAINT_SIZE = 1024 };

struct link_input {
    CUjitInputType type;
    const void *data; /* NULL if `name` is a file to read */
    size_t size;
    const char *name;
    struct jit_options options;
};

/* What adding `input` to a new link returns. */
CUresult scratch_link_add(const struct driver_entry *entry, const struct link_input *input,
                          struct jit_logs logs);

/* The newest PTX that the driver reads, as far as is known without asking; INT_MAX if nothing is.
 */
int expected_ptx_limit(struct driver_entry *entry);
/* The same after asking the driver about `version`. Returns at least `version` if it reads that. */
int checked_ptx_limit(struct driver_entry *entry, int version);
/* The driver's error log for this PTX, which is empty if it takes it. */
void compiler_complaint(const struct driver_entry *entry, const char *ptx,
                        char log[COMPLAINT_SIZE]);
