/* What the shim asks the helper to compile, as a packet. The same bytes are the cache's
 * key, so they hold everything that the result depends on. */
#pragma once

#include "base/packet.h"

enum job_tag {
    JOB_MODE,     /* one of the words below */
    JOB_GPU,      /* such as sm_90 */
    JOB_DRIVER,   /* its CUDA version, as a number */
    JOB_COMPILER, /* a path */
    JOB_NOTE,     /* only changes the key */
    JOB_FLAGS,    /* ptxas's, for the inputs that follow */
    JOB_PTX,
    JOB_CUBIN,
    JOB_OBJECT,
    JOB_ARCHIVE,
};

#define JOB_MODULE "module" /* one whole program */
#define JOB_LINK "link"
#define JOB_CHECK "check" /* compile inputs of a link, but do not link them */

/* The helper answers with JOB_COMPILER and JOB_CUBIN, or with a JOB_NOTE that says why not. */
