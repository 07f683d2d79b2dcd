"""A compiler that another user could have put there is never run."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import ptx
from support.paths import BUILT, LIBRARY, kit
from support.process import client, execute

NOBODY, STRANGER = 65534, 4321

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="giving files away takes root")


@pytest.fixture
def compiles(tmp_path):
    """Whether the shim runs a ptxas of this owner."""
    (tmp_path / "libcuda.so.1").write_bytes((BUILT / "fake_driver.so").read_bytes())
    (tmp_path / "libcuda.so.1.conf").write_text(f"sm=90\ntools={kit('ptxas-12.4')}/bin\n")
    source = ptx.save(tmp_path, ptx.module("8.7", ptx.NEWER_INSTRUCTION, "sm_90"))

    def run(owner, *inside):
        compiler = tmp_path / "cuda/bin/ptxas"
        compiler.parent.mkdir(parents=True, exist_ok=True)
        compiler.write_text(f'#!/bin/sh\nexec {kit("ptxas-12.9")}/bin/ptxas "$@"\n')
        compiler.chmod(0o755)
        os.chown(compiler, owner, owner)
        env = {"LD_LIBRARY_PATH": tmp_path, "LD_PRELOAD": LIBRARY, "CUDA_HOME": tmp_path / "cuda"}
        words = [*inside, "env", *(f"{name}={value}" for name, value in env.items())]
        outcome = execute([*words, *client("cuModuleLoadData", source)], {"PATH": "/usr/bin:/bin"})
        return f"({compiler})" in outcome.err

    return run


@pytest.mark.parametrize("inside", [[], ["unshare", "-Ur"]], ids=["plain", "namespace"])
def test_nobody_is_not_root(compiles, inside):
    assert compiles(0, *inside)
    assert not compiles(NOBODY, *inside)
    assert not compiles(STRANGER, *inside)


def test_a_rootless_container_trusts_the_systems_files_but_not_those_in_tmp():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        program = shutil.copy(BUILT / "is_trusted", folder)
        as_user = ["setpriv", "--reuid=1234", "--regid=1234", "--clear-groups"]

        def trusted(path, *inside):
            return execute([*as_user, *inside, program, path], os.environ, cwd="/").status == 0

        assert trusted("/usr/bin/env", "unshare", "-Ur")
        assert trusted(program) and not trusted(program, "unshare", "-Ur")
