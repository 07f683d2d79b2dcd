"""What may be inside the library, and which folder may use which."""

import re
import subprocess
from graphlib import TopologicalSorter

import pytest
from support.paths import BUILD, LIBRARY, ROOT

LIBRARIES = [LIBRARY, BUILD / "libcudashim-all-calls.so"]


def symbols(library, kind):
    listing = subprocess.check_output(["nm", "-Dj", f"--{kind}-only", library], text=True)
    return sorted(name.partition("@")[0] for name in listing.split())


def folders_used(top):
    used = {}
    for file in (ROOT / top).rglob("*.[ch]"):
        folder = file.relative_to(ROOT / top).parts[0]
        named = re.findall(r'^#include "(\w+)/', file.read_text(), re.MULTILINE)
        used.setdefault(folder, set()).update(set(named) - {folder})
    return used


@pytest.mark.parametrize("library", LIBRARIES, ids=lambda path: path.name)
def test_the_library_neither_diagnoses_nor_stands_for_the_driver(library):
    assert symbols(library, "defined") == (ROOT / "tests/exports.txt").read_text().split()
    assert not [name for name in symbols(library, "undefined") if name.startswith("glob")]
    constants = subprocess.check_output(["readelf", "-p", ".rodata", library]).decode("latin-1")
    assert "CUDA_ERROR_NO_DEVICE" in constants
    assert not re.findall("sudo|dpkg|rpm|pip install|macOS", constants)


def test_the_tools_folders_have_no_cycle():
    used = folders_used("tools")
    order = list(TopologicalSorter(used).static_order())
    assert order.index("diagnose") < order.index("doctor") < order.index("cudashim")


def test_a_call_flows_one_way():
    used = folders_used("shim")
    assert set().union(*used.values()) <= set(used)
    assert not [folder for folder in used if "intercept" in used[folder]]
    assert [folder for folder in used if "incident" in used[folder]] == ["intercept"]
