#include "diagnose/advice.h"

#include "image/versions.h"

void advise_as_root(const struct facts *facts, struct message *message, const char *label,
                    const char *command)
{
    const struct surroundings *here = &facts->here;
    message_add(message, label, "%s%s", command,
                here->slurm_job   ? "  # for the cluster's administrator, on this node"
                : here->container ? "  # on the host, not in the container"
                                  : "");
}

bool advise_asking_for_gpu(const struct facts *facts, struct message *message)
{
    static const char *const ways[] = {
        [DOCKER] = "docker run --gpus all ...",
        [PODMAN] = "podman run --device nvidia.com/gpu=all --security-opt=label=disable ...",
        [APPTAINER] = "apptainer exec --nv ...",
        [KUBERNETES] = "resources: {limits: {nvidia.com/gpu: 1}}  # in the pod's container"};
    const struct surroundings *here = &facts->here;
    bool job_lacks_gpu = here->slurm_job && !here->slurm_gpus;
    if (job_lacks_gpu)
        message_add(message, "fix", "sbatch --gpus=1 ...  # or srun; this job asked for no GPU");
    if (here->container)
        message_add(message, job_lacks_gpu ? NULL : "fix", "%s", ways[here->container]);
    return job_lacks_gpu || here->container;
}

void advise_installing_driver(const struct facts *facts, struct message *message)
{
    static const char *const commands[] = {
        [DEBIAN] = "sudo apt-get install linux-headers-generic nvidia-driver libcuda1",
        [UBUNTU] = "sudo ubuntu-drivers install",
        [RED_HAT] = "sudo dnf install nvidia-open",
        [SUSE] = "sudo zypper install nvidia-open",
        [ARCH] = "sudo pacman -S nvidia-open"};
    enum distribution distribution = facts->here.distribution;
    if (facts->machine.wsl || facts->here.windows) {
        message_add(message, "fix", "install NVIDIA's driver in Windows, never inside WSL");
    } else if (facts->machine.jetson) {
        advise_as_root(facts, message, "fix", "sudo apt-get install --reinstall nvidia-l4t-cuda");
    } else if (!distribution || facts->here.container) {
        message_add(message, "fix", "install NVIDIA's driver on the machine itself, and reboot");
    } else {
        advise_as_root(facts, message, "fix", commands[distribution]);
        message_add(message, NULL, "then reboot%s",
                    distribution == UBUNTU   ? ""
                    : distribution == DEBIAN ? "; the packages are in non-free"
                    : distribution == ARCH   ? "; GPUs older than Turing need the 580 driver"
                                             : "; that takes NVIDIA's repository, and "
                                               "cuda-drivers for GPUs older than Turing");
    }
}

void advise_updating_driver(const struct facts *facts, struct message *message, int branch)
{
    message_add(message, "fix", "%supdate the driver%s",
                facts->here.slurm_job ? "have the administrator " : "",
                facts->machine.wsl      ? " in Windows"
                : facts->machine.jetson ? " (JetPack)"
                : facts->here.container ? " on the host"
                                        : "");
    if (branch)
        message_append(message, " to %d or later", branch);
}

/* The index that PyTorch has kept longest for each range of GPUs. */
static const char *pytorch_index(int cuda)
{
    return cuda >= 13000 ? "cu130" : cuda >= 12080 ? "cu128" : cuda >= 12000 ? "cu126" : "cu118";
}

static void advise_wheel(enum framework framework, struct message *message, int cuda)
{
    int major = cuda / 1000;
    if (framework == PYTORCH)
        message_add(message, NULL,
                    "python -m pip install --force-reinstall torch --index-url "
                    "https://download.pytorch.org/whl/%s",
                    pytorch_index(cuda));
    else if (framework == JAX && major >= 12)
        message_add(message, NULL,
                    "python -m pip uninstall jax-cuda%1$d-plugin jax-cuda%1$d-pjrt; "
                    "python -m pip install -U 'jax[cuda%2$d]'",
                    major == 12 ? 13 : 12, major);
    else if (framework == CUPY)
        message_add(
            message, NULL,
            "python -m pip uninstall cupy-cuda{11,12,13}x; python -m pip install cupy-cuda%dx",
            major);
}

void advise_build_for(const struct facts *facts, struct message *message, int cuda)
{
    const struct installer *installer = &facts->installer;
    if (cuda < 11000)
        return;
    if (installer->kind == BY_PIP)
        advise_wheel(installer->framework, message, cuda);
    else if (installer->kind == BY_CONDA)
        message_add(message, NULL, "conda install -p %s cuda-version=%d.%d",
                    message_quote(message, installer->package.prefix), CUDA_PARTS(cuda));
    else if (installer->kind == BY_R)
        message_add(message, NULL,
                    "Sys.setenv(CUDA = \"%d.%d\"); torch::install_torch(reinstall = TRUE)  "
                    "# or the nearest version that it offers",
                    CUDA_PARTS(cuda));
}

void advise_removal(const struct facts *facts, struct message *message)
{
    const struct package *package = &facts->package;
    const char *name = message_quote(message, package->name);
    const char *command = package->manager == PACKAGE_DEBIAN   ? "apt-get remove"
                          : package->manager == PACKAGE_PACMAN ? "pacman -R"
                          : facts->here.distribution == SUSE   ? "zypper remove"
                                                               : "dnf remove";
    if (package->manager == PACKAGE_CONDA)
        message_add(message, "fix", "conda remove -p %s %s",
                    message_quote(message, package->prefix), name);
    else if (package->manager && facts->here.container)
        message_add(message, "fix", "%s %s  # when building the image", command, name);
    else if (package->manager)
        message_add(message, "fix", "sudo %s %s  # first read what else it would remove", command,
                    name);
    else
        message_add(message, "fix", "uninstall %s, or take its folder off the library path",
                    facts->driver.path);
}

void advise_library_path(struct message *message, const char *label, const char *library)
{
    message_add(message, label, "export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}%s",
                message_quote_folder(message, library));
}

const char *driver_label(const struct facts *facts, struct message *message)
{
    const char *version = facts->driver.version;
    return *version ? message_keep(message, string_format("driver %s", version)) : "the driver";
}
