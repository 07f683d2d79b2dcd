#include "diagnose/devices.h"

#include "base/files.h"
#include "base/patterns.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GPU_NODE "/dev/nvidia"

/* Only opening tells a cgroup's refusal (EPERM) from the mode bits' (EACCES). */
static bool node_opens(const char *path, struct device_node *refused)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0) {
        close(fd);
        return true;
    }
    int error = errno;
    struct stat status = {0};
    stat(path, &status);
    if (!refused->path)
        *refused = (struct device_node){strdup(path), error, status.st_mode & 0777, status.st_gid};
    return false;
}

static char *field_of(const char *information, const char *name)
{
    const char *value = text_after(information, name);
    if (!value)
        return NULL;
    value += strspn(value, " \t");
    return strndup(value, strcspn(value, "\n"));
}

static void read_descriptions(struct devices *devices, const struct strings *usable_nodes)
{
    struct strings files = {0};
    paths_matching(&files, "/proc/driver/nvidia/gpus", "*/information");
    for (size_t i = 0; i < files.count; i++) {
        char *information = small_file_read(files.items[i]);
        char *node = string_format(GPU_NODE "%d", number_after(information, "Device Minor:"));
        char *uuid = field_of(information, "GPU UUID:");
        strings_take(&devices->models, field_of(information, "Model:"));
        /* A GPU that has not been started yet shows question marks. */
        if (uuid && !strchr(uuid, '?') && strings_contain(usable_nodes, node))
            strings_add(&devices->uuids, uuid);
        free(uuid);
        free(node);
        free(information);
    }
    if (devices->uuids.count != usable_nodes->count)
        strings_free(&devices->uuids);
    strings_free(&files);
}

static void read_linux_gpus(struct devices *devices)
{
    struct strings nodes = {0};
    struct strings usable = {0};
    struct device_node refused = {0};
    if (node_opens(CONTROL_NODE, &devices->refused)) {
        paths_matching(&nodes, "/dev", "nvidia[0-9]*");
        if (!nodes.count)
            strings_add(&nodes, GPU_NODE "0");
    }
    for (size_t i = 0; i < nodes.count; i++)
        if (node_opens(nodes.items[i], &refused))
            strings_add(&usable, nodes.items[i]);
    /* A job that was given some of the GPUs is rightly refused the others. */
    if (usable.count) {
        free((char *)refused.path);
        node_opens(UVM_NODE, &devices->refused);
    } else if (nodes.count) {
        devices->refused = refused;
    }
    devices->usable = (int)usable.count;
    read_descriptions(devices, &usable);
    strings_free(&usable);
    strings_free(&nodes);
}

static void read_jetson_gpu(struct devices *devices)
{
    static const char *const nodes[] = {"/dev/nvmap", "/dev/nvgpu/igpu0/ctrl",
                                        "/dev/nvhost-ctrl-gpu"};
    for (size_t i = 0; i < COUNT_OF(nodes); i++)
        if (path_exists(nodes[i]))
            node_opens(nodes[i], &devices->refused);
}

struct devices devices_read(const struct machine *machine, struct strings *owner)
{
    struct devices devices = {0};
    if (machine->wsl)
        node_opens("/dev/dxg", &devices.refused);
    else if (machine->jetson)
        read_jetson_gpu(&devices);
    else
        read_linux_gpus(&devices);

    devices.nvswitch = any_path_matches("/dev", "nvidia-nvswitch[0-9]*") ||
                       any_path_matches("/proc/driver/nvidia-nvswitch/devices", "*");
    char *suspends = small_file_read("/sys/power/suspend_stats/success");
    char *hmm_disabled = small_file_read("/sys/module/nvidia_uvm/parameters/uvm_disable_hmm");
    devices.suspends = number_after(suspends, "");
    devices.uses_hmm = starts_with(hmm_disabled, "N");
    free(suspends);
    free(hmm_disabled);
    devices.refused.path = strings_take(owner, (char *)devices.refused.path);
    devices.models = strings_hand_over(owner, devices.models);
    devices.uuids = strings_hand_over(owner, devices.uuids);
    return devices;
}
