"""A message goes to standard error, and never into a file that only has its number."""

import pytest
from support.build import DRIVER_CALLS, cc

OPEN = 'open("file", O_WRONLY | O_CREAT | O_TRUNC, 0600)'
STREAM = 'fileno(fopen("file", "w"))'


def file_after_a_repair(machine, steps, way, redirection="", env=None):
    source = f"int wait(int *); int main(void) {{ {steps}; return load(); }}"
    program = cc(machine.linux().folder / "program", DRIVER_CALLS + source)
    outcome = machine.run(["sh", "-c", f"exec {program} {redirection}"], way, env)
    assert outcome.status == 0
    return (machine.folder / "file").read_text()


@pytest.mark.parametrize("log", ["problems", "calls"])
@pytest.mark.parametrize("opening", [OPEN, STREAM], ids=["open", "fopen"])
@pytest.mark.parametrize(
    ("closing", "redirection"), [("", "2>&-"), ("close(2);", ""), ("fclose(stderr);", "")]
)
def test_a_data_file_stays_clean(machine, closing, redirection, opening, log):
    steps = f"{closing} if ({opening} != 2) return 1"
    assert file_after_a_repair(machine, steps, "run", redirection, {"CUDASHIM_LOG": log}) == ""


def test_a_message_that_waited_stays_out_too(machine):
    source = f'int main(void) {{ {OPEN}; dlopen("libcudnn.so.77", RTLD_NOW); dlerror(); abort(); }}'
    program = cc(machine.linux().folder / "program", source)
    machine.run(["sh", "-c", f"exec {program} 2>&-"], "run")
    assert (machine.folder / "file").read_text() == ""


@pytest.mark.parametrize(
    "steps",
    [
        f"int log = {OPEN}; dup2(log, 2); close(log)",
        f"int log = {OPEN}; dup3(log, 2, 0); close(log)",
        'if (!freopen("file", "w", stderr)) return 1',
        f"""dup2({OPEN}, 2);
        for (int i = 0, ends[2]; i < 20 && !pipe(ends); i++, wait(NULL))
            if (!vfork()) dup2(ends[1], 2), _exit(0)""",
    ],
    ids=["dup2", "dup3", "freopen", "children"],
)
def test_a_log_that_the_program_chose_gets_the_message(machine, steps, way):
    assert "repaired[ptx-too-new]" in file_after_a_repair(machine, steps, way)
