#include "driver/machine.h"

#include "base/files.h"
#include "base/patterns.h"
#include "base/strings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

bool driver_version_parse(const char *text, char version[DRIVER_VERSION_SIZE])
{
    size_t branch = strspn(text, "0123456789");
    size_t length = strspn(text, "0123456789.");
    /* Branches have three digits; libcuda.so.1.1, on WSL and Jetson, names no version. */
    if (branch < 3 || text[branch] != '.' || length >= DRIVER_VERSION_SIZE)
        return false;
    memcpy(version, text, length);
    version[length] = '\0';
    return true;
}

static bool read_module_version(const char *path, char version[DRIVER_VERSION_SIZE])
{
    char *text = small_file_read(path);
    const char *word = text;
    while (word && *word && *word != '\n' && !driver_version_parse(word, version)) {
        word += strcspn(word, " \n");
        word += strspn(word, " ");
    }
    bool exists = text != NULL;
    free(text);
    return exists;
}

static struct machine read_afresh(void)
{
    /* Sandboxes such as gVisor show only the device nodes. /dev/nvidiactl proves nothing:
     * libcuda makes it whenever root calls cuInit. */
    struct machine machine = {0};
    machine.kernel_module =
        read_module_version("/proc/driver/nvidia/version", machine.module_version) ||
        read_module_version("/sys/module/nvidia/version", machine.module_version) ||
        path_exists("/dev/nvidia-uvm");
    machine.wsl = !machine.kernel_module && path_exists("/dev/dxg");
    machine.jetson = !machine.wsl && path_exists("/dev/nvmap");
    return machine;
}

bool machine_has_kernel_driver(const struct machine *machine)
{
    return machine->wsl || machine->kernel_module || machine->jetson;
}

/* One dlopen may ask several times. Only a machine with a kernel driver is remembered,
 * because cuInit can load the module. */
struct machine machine_read(void)
{
    static struct machine known;
    static atomic_int state;
    enum { UNREAD, BEING_STORED, STORED };
    if (state == STORED)
        return known;
    struct machine machine = read_afresh();
    if (machine_has_kernel_driver(&machine) &&
        atomic_compare_exchange_strong(&state, &(int){UNREAD}, BEING_STORED)) {
        known = machine;
        state = STORED;
    }
    return machine;
}

static bool attribute_starts_with(const char *device, const char *name, const char *prefix)
{
    char *path = string_format("%s/%s", device, name);
    char *value = small_file_read(path);
    bool matches = starts_with(value, prefix);
    free(value);
    free(path);
    return matches;
}

static bool is_nvidia_gpu(const char *pci_device)
{
    return attribute_starts_with(pci_device, "vendor", "0x10de") &&
           attribute_starts_with(pci_device, "class", "0x03");
}

static bool any_pci_gpu(void)
{
    static atomic_bool found_none;
    if (found_none)
        return false;
    struct strings matches = {0};
    paths_matching(&matches, "/sys/bus/pci/devices", "*");
    bool found = false;
    for (size_t i = 0; !found && i < matches.count; i++)
        found = is_nvidia_gpu(matches.items[i]);
    strings_free(&matches);
    found_none = !found;
    return found;
}

bool machine_has_nvidia_hardware(const struct machine *machine)
{
    /* WSL has /dev/dxg for every vendor's GPU, and shows none of them on the PCI bus. */
    if (machine->wsl)
        return path_exists("/usr/lib/wsl/lib/libcuda.so.1") ||
               any_path_matches("/usr/lib/wsl/drivers", "nv*/libcuda_loader.so");
    return machine_has_kernel_driver(machine) || any_path_matches("/dev", "nvidia[0-9]*") ||
           any_pci_gpu();
}

bool list_hides_gpus(const char *visible)
{
    /* NoDevFiles is what Slurm sets for a job that asked for no GPU. */
    return visible && (!*visible || *visible == '-' || strcmp(visible, "NoDevFiles") == 0);
}

bool gpus_hidden_on_purpose(void)
{
    return list_hides_gpus(getenv("CUDA_VISIBLE_DEVICES"));
}

bool no_gpu_is_to_be_had(void)
{
    struct machine machine = machine_read();
    return gpus_hidden_on_purpose() || !machine_has_nvidia_hardware(&machine);
}
