/* Has the helper word a snapshot, and passes each message on once. */
#pragma once

#include "incident/snapshot.h"

enum host_condition {
    HOST_RUNNING,
    HOST_EXITING,  /* a binding's console may be gone */
    HOST_ABORTING, /* any lock may be held, malloc's and the loader's included */
};

/* False if the helper finds that programs expect this failure, and has said nothing. */
bool report_snapshot(const struct snapshot *snapshot, enum moment moment,
                     enum host_condition condition);

/* What has been said already, under keys of the caller's making. */
uint64_t key_with(uint64_t key, const char *text);
bool was_said(uint64_t key);
/* True for the one caller that is to say it. */
bool claim_saying(uint64_t key);
