"""Calls that the loader binds to the driver are seen, and every other reference is left alone."""

import pytest
from support.build import cc
from support.paths import BUILT, real_driver

DRIVER = BUILT / "fake_driver.so"
LOGGED = {"CUDASHIM_LOG": "calls"}
BINDINGS = {
    "lazy": ["-Wl,-z,lazy"],
    "now": ["-Wl,-z,now,-z,relro"],
    "no-plt": ["-fno-plt"],
}
CALLS = {
    "call": "int start(void) { return cuInit(0); }",
    "table": "int (*table[])(unsigned) = {cuInit}; int start(void) { return table[0](0); }",
    "constructor": """static int result = -1;
        __attribute__((constructor)) static void early(void) { result = cuInit(0); }
        int start(void) { return result; }""",
}
DECLARED = "int cuInit(unsigned);\n"
MAIN = 'int start(void); int main(void) { printf("%d\\n", start()); }'
# Opens each argument, with the flags that its first letters ask for, and calls the last's start().
OPENER = r"""
int main(int count, char **words) {
    void *last = NULL;
    for (int i = 1; i < count; i++) {
        char *name = strchr(words[i], ':') + 1;
        int flags = memchr(words[i], 'n', name - words[i]) ? RTLD_NOW : RTLD_LAZY;
        flags |= memchr(words[i], 'g', name - words[i]) ? RTLD_GLOBAL : 0;
        flags |= memchr(words[i], 'd', name - words[i]) ? RTLD_DEEPBIND : 0;
        if (!(last = dlopen(name, flags))) return puts(dlerror());
    }
    printf("%d\n", ((int (*)(void))dlsym(last, "start"))());
}"""
UNRESOLVED = "-Wl,--allow-shlib-undefined"
RIVAL = "int cuInit(unsigned flags) { return 77; }"


@pytest.fixture
def gpu(machine):
    return machine.linux(tools="")


@pytest.fixture
def opener(gpu):
    return cc(gpu.folder / "opener", OPENER, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/own")


def assert_unchanged(machine, command, output, seen, env=None):
    plain = machine.run(command, env=env)
    assert (plain.status, plain.out) == (0, output), plain.err
    outcome = machine.run(command, "preload", {**LOGGED, **(env or {})})
    assert (outcome.status, outcome.out) == (0, output), outcome.err
    assert outcome.err.count("] cuInit(") == seen, outcome.err


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("flags", [*BINDINGS.values(), ["-fno-pie", "-no-pie"]], ids=str)
def test_a_program(gpu, flags, call):
    program = cc(gpu.folder / "program", DECLARED + CALLS[call] + MAIN, *flags, DRIVER)
    assert_unchanged(gpu, [program], "0\n", 1)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("binding", BINDINGS)
def test_a_library(gpu, opener, binding, call):
    library = cc(gpu.folder / "own/libown.so", DECLARED + CALLS[call], *BINDINGS[binding], DRIVER)
    for name in library, library.name:
        assert_unchanged(gpu, [opener, f"l:{name}"], "0\n", 1)
    assert_unchanged(gpu, [opener, "l:libcuda.so.1", f"ld:{library}"], "0\n", 1)
    assert_unchanged(gpu, [cc(gpu.folder / "program", MAIN, library, UNRESOLVED)], "0\n", 1)


@pytest.mark.parametrize("branch", [470, 595])
def test_a_real_driver(machine, branch):
    program = cc(machine.folder / "program", DECLARED + CALLS["call"] + MAIN, real_driver(branch))
    env = {"LD_LIBRARY_PATH": real_driver(branch).parent}
    assert_unchanged(machine, [program], "100\n", 1, env)


def test_behind_wsls_loader(machine):
    library = cc(machine.wsl().folder / "own.so", DECLARED + CALLS["call"], DRIVER)
    opener = cc(machine.folder / "opener", OPENER)
    assert_unchanged(machine, [opener, f"l:{BUILT}/eager.so", f"l:{library}"], "0\n", 2)


def test_a_library_that_counts_on_a_global_driver(gpu, opener):
    library = cc(gpu.folder / "own.so", DECLARED + CALLS["call"])
    assert_unchanged(gpu, [opener, "lg:libcuda.so.1", f"l:{library}"], "0\n", 1)


def test_a_global_driver_outlives_its_handle_once_it_is_bound(gpu):
    library = cc(gpu.folder / "own.so", DECLARED + CALLS["call"])
    source = r"""int main(int count, char **words) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL);
        int (*start)(void) = dlsym(dlopen(words[1], RTLD_LAZY), "start");
        printf("%d", start()); dlclose(driver); printf("%d\n", start()); }"""
    assert_unchanged(gpu, [cc(gpu.folder / "program", source), library], "00\n", 2)


@pytest.mark.parametrize("when", ["l", "n"])
def test_rivals_keep_their_callers(gpu, opener, when):
    rival = cc(gpu.folder / "librival.so", RIVAL)
    client = cc(gpu.folder / "libclient.so", DECLARED + CALLS["call"], DRIVER)
    before = cc(gpu.folder / "before.so", DECLARED + CALLS["call"], rival, DRIVER)
    parent = cc(gpu.folder / "parent.so", "", rival, client)
    for names in [f"lg:{rival}", f"{when}:{client}"], [f"{when}:{before}"], [f"{when}:{parent}"]:
        assert_unchanged(gpu, [opener, *names], "77\n", 0)
    assert_unchanged(gpu, [opener, "lg:libcuda.so.1", f"{when}d:{before}"], "77\n", 0)
    assert_unchanged(gpu, [cc(gpu.folder / "program", MAIN, rival, client)], "77\n", 0)
    # One that the client cannot see is no reason to miss the call.
    assert_unchanged(gpu, [opener, f"l:{rival}", f"{when}:{client}"], "0\n", 1)


def test_each_stub_library_keeps_its_own_function(gpu, opener):
    stubs = [
        cc(gpu.folder / f"{n}.so", f"int cuInit(unsigned f) {{ return {n}; }}" + CALLS["call"])
        for n in (11, 22)
    ]
    assert_unchanged(gpu, [opener, "l:libcuda.so.1", *(f"l:{stub}" for stub in stubs)], "22\n", 0)


@pytest.mark.parametrize("route", ["cuInit", "found(own)", "found(RTLD_DEFAULT)"])
def test_a_namesake_with_other_arguments(gpu, route):
    own = cc(gpu.folder / "own.so", "int cuInit(unsigned a, int b, int c) { return b * c; }")
    source = f"""int cuInit(unsigned, int, int);
        #define found(handle) ((int (*)(unsigned, int, int))dlsym(handle, "cuInit"))
        int start(void) {{ void *own = dlopen("{own}", RTLD_NOW); return {route}(0, 6, 7); }}"""
    assert_unchanged(gpu, [cc(gpu.folder / "program", source + MAIN, own, DRIVER)], "42\n", 0)


@pytest.mark.parametrize("name", ["libcuda.so.1", DRIVER], ids=["name", "path"])
def test_variables_under_the_drivers_names(gpu, name):
    source = f"""int (*cuInit)(unsigned);
        void fill(void) {{ if (!cuInit) cuInit = dlsym(dlopen("{name}", RTLD_NOW), "cuInit"); }}"""
    user = """extern int (*cuInit)(unsigned); void fill(void);
        int start(void) { if (cuInit) return -1; fill(); return cuInit(0); }"""
    program = cc(gpu.folder / "program", user + MAIN, cc(gpu.folder / "loader.so", source))
    assert_unchanged(gpu, [program], "0\n", 1)


def test_a_weak_reference_stays_null(machine):
    source = "__attribute__((weak)) int cuInit(unsigned); int start(void) { return !!cuInit; }"
    assert_unchanged(machine, [cc(machine.folder / "program", source + MAIN)], "0\n", 0)


def test_an_extension_looks_in_its_own_scope(gpu, opener):
    source = """int start(void) {
        int (*found)(unsigned) = dlsym(RTLD_DEFAULT, "cuInit");
        return dlerror() ? -1 : found(0); }"""
    assert_unchanged(gpu, [opener, f"l:{cc(gpu.folder / 'own.so', source, DRIVER)}"], "0\n", 1)


def test_threads_that_load_and_unload_clients(gpu):
    libraries = [cc(gpu.folder / f"{n}.so", DECLARED + CALLS["call"], DRIVER) for n in range(4)]
    source = r"""
    static void *reload(void *path) {
        for (int i = 0; i < 50; i++) {
            void *own = dlopen(path, i % 2 ? RTLD_LAZY : RTLD_NOW);
            if (((int (*)(void))dlsym(own, "start"))()) abort();
            dlclose(own);
        }
        return NULL;
    }
    int main(int count, char **words) {
        pthread_t threads[8];
        dlopen("libcuda.so.1", RTLD_NOW);
        for (int i = 1; i < count; i++) pthread_create(&threads[i], NULL, reload, words[i]);
        for (int i = 1; i < count; i++) pthread_join(threads[i], NULL);
    }"""
    assert_unchanged(gpu, [cc(gpu.folder / "program", source), *libraries], "", 200)
