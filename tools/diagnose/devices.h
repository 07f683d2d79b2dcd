/* The GPUs as the kernel shows them to this process, without the driver's help. */
#pragma once

#include "base/strings.h"
#include "driver/machine.h"

#define CONTROL_NODE "/dev/nvidiactl"
#define UVM_NODE "/dev/nvidia-uvm"

struct device_node {
    const char *path; /* NULL if every node that the driver needs can be opened */
    int error;
    unsigned mode;
    unsigned group;
};

struct devices {
    struct device_node refused;
    int usable;            /* how many GPUs can be opened; 0 also if that is not known */
    struct strings models; /* of all GPUs, usable or not */
    struct strings uuids;  /* of the usable ones, or empty if any is not known */
    bool nvswitch;
    int suspends;  /* since the machine was started */
    bool uses_hmm; /* the unified memory module's setting */
};

/* Its texts and lists belong to `owner`. */
struct devices devices_read(const struct machine *machine, struct strings *owner);
