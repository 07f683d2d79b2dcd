from collections.abc import Mapping, Sequence

from support.machine import Machine
from support.paths import BUILT, LIBRARY


def results_with_each_allocation_failing(
    machine: Machine, command: Sequence[object], env: Mapping[str, object]
) -> list[str]:
    """What the command prints, over one run for each place where the shim allocates."""
    script = """for n in $(seq 9999); do
        rm -rf ~/.cache ~/.local out
        FAIL_AT=$n LD_PRELOAD=$0 "$@" 2>err || echo "status $? at $n: $(tail -n 1 err)"
        grep -q '<failed>' err || break
    done"""
    preloads = f"{LIBRARY}:{BUILT}/failing_malloc.so"
    results = machine.run(["sh", "-c", script, preloads, *command], env=env).out.splitlines()
    assert 20 < len(results) < 9999
    return results
