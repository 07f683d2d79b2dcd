"""Set-ups that look odd and work: neither the shim nor the doctor raises anything."""

import pytest
from situations.situation import LOAD, USE_GPU, script
from support.machine import HOST_DRIVER, WSL_DRIVER, WSL_LIB, WSL_STORE
from support.paths import BUILT, COMMAND, DISTRO_LIB, real_stub

DOCKER = {"container": "docker"}


def plain_linux(machine):
    machine.linux()


def wsl(machine):
    machine.wsl()


def docker_on_wsl(machine):
    machine.write("/dev/dxg", mode=0o666)
    for path in [f"{DISTRO_LIB}/libcuda.so.1", f"{WSL_STORE}/libcuda_loader.so"]:
        machine.copy(BUILT / "wsl_loader.so", path)
    machine.fake_driver(WSL_DRIVER)
    assert not machine.outside(WSL_LIB).exists()
    return DOCKER


def container_on_a_compat_library(machine):
    compat = "/usr/lib/cuda/compat/libcuda.so.575.57.08"
    machine.linux().fake_driver(compat, "12.9")
    machine.name_driver(compat)
    return {**DOCKER, "LD_LIBRARY_PATH": "/usr/lib/cuda/compat"}


def slurm_job_with_one_gpu_of_eight(machine):
    machine.linux()
    for number in range(8):
        machine.write(f"/dev/nvidia{number}", mode=0o666 if number == 5 else 0o000)
    return {"SLURM_JOB_ID": 7, "SLURM_JOB_GPUS": 5, "CUDA_VISIBLE_DEVICES": 0}


def mig(machine):
    machine.linux(name="NVIDIA A100-SXM4-40GB MIG 1g.5gb").nvml(mig_instances=7)
    return {"CUDA_VISIBLE_DEVICES": "MIG-01010101-0101-0101-0101-010101010101"}


def mps(machine):
    machine.linux(compute_mode=3).write(machine.home / "control")
    return {"CUDA_MPS_PIPE_DIRECTORY": machine.home}


def conda_with_its_stubs(machine):
    machine.linux().copy(real_stub(), machine.home / "env/lib/stubs/libcuda.so")
    return {"CONDA_PREFIX": machine.home / "env", "LD_LIBRARY_PATH": machine.home / "env/lib"}


def jetson(machine):
    machine.write("/dev/nvmap", mode=0o660)
    machine.fake_driver(f"{DISTRO_LIB}/nvidia-l4t/libcuda.so.1.1", sm=87)
    machine.name_driver(f"{DISTRO_LIB}/nvidia-l4t/libcuda.so.1.1")
    machine.cached_folders.append(f"{DISTRO_LIB}/nvidia-l4t")


def laptop_after_a_suspend(machine):
    machine.linux().write("/sys/power/suspend_stats/success", "9\n")
    machine.write("/sys/module/nvidia_uvm/parameters/uvm_disable_hmm", "N\n")


def colab(machine):
    driver = HOST_DRIVER.replace(DISTRO_LIB, "/usr/lib/colab")
    machine.gpu().fake_driver(driver)
    machine.name_driver(driver)
    return {**DOCKER, "LD_LIBRARY_PATH": "/usr/lib/colab"}


def no_gpu_at_all(machine):
    machine.distro_driver()


def no_gpu_and_no_driver(machine):
    pass


def gpus_hidden_on_purpose(machine):
    machine.real_linux()
    return {"CUDA_VISIBLE_DEVICES": "-1"}


def assert_nothing_is_raised(machine, env, command, way):
    outcome = machine.run(command, way, env)
    assert (outcome.status, outcome.err) == (0, "")
    checkup = machine.run([COMMAND, "doctor", "--json"], env=env)
    assert (checkup.status, checkup.json["healthy"], checkup.json["findings"]) == (0, True, [])
    return checkup.json


@pytest.mark.parametrize(
    "set_up",
    [
        *(plain_linux, wsl, docker_on_wsl, container_on_a_compat_library, mig, mps, jetson),
        *(slurm_job_with_one_gpu_of_eight, conda_with_its_stubs, laptop_after_a_suspend, colab),
    ],
)
def test_with_a_gpu(machine, set_up, way):
    result = assert_nothing_is_raised(machine, set_up(machine), USE_GPU, way)
    assert result["trial"]["outcome"] == "passed"


@pytest.mark.parametrize("set_up", [no_gpu_at_all, no_gpu_and_no_driver, gpus_hidden_on_purpose])
def test_without_one(machine, set_up, way):
    env = set_up(machine)
    check = script(f"try: {LOAD}; assert cuda.cuInit(0) == 100", "except OSError: pass")
    (note,) = assert_nothing_is_raised(machine, env, check, way)["notes"]
    # The program's failure is not known to concern CUDA. Only `cudashim run` even mentions it.
    headlines = [line.split()[1] for line in machine.run(USE_GPU, way, env).headlines]
    assert headlines == ([f"note[{note['cause']}]:"] if way == "run" else [])
