"""Makes one kind of driver call by one route, and prints what came back as JSON."""

import argparse
import ctypes
import json
import struct
import sys
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

LOG_SIZE = 2000
UNTOUCHED = b"#"
INFO_LOG, INFO_SIZE, ERROR_LOG, ERROR_SIZE, VERBOSE = 3, 4, 5, 6, 12
INPUT_PTX = 1
INPUT_KINDS = {"cubin": 0, "fatbin": 2, "o": 3, "a": 4}
BINARY_IS_PRESERVED = 1
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


class Driver:
    def __init__(self, route: str, name: str) -> None:
        self.route = route
        self.library = ctypes.CDLL(route if "/" in route else name)

    def address(self, name: str) -> int:
        found = c_void_p()
        if "/" in self.route:
            self.library.address_of.restype = c_void_p
            found.value = self.library.address_of(name.encode())
        elif self.route != "dlsym":
            version = 12000 if name.endswith("_v2") or "Link" not in name else 5050
            # As the CUDA runtime does, ask the look-up for itself first.
            first, own = {
                "proc": ("cuGetProcAddress", 11030),
                "proc_v2": ("cuGetProcAddress_v2", 12000),
            }[self.route]
            self.library[first](b"cuGetProcAddress", byref(found), own, c_uint64(0), None)
            look_up = ctypes.CFUNCTYPE(c_int)(found.value or 0)
            look_up(name.removesuffix("_v2").encode(), byref(found), version, c_uint64(2), None)
        return found.value or ctypes.cast(self.library[name], c_void_p).value or 0

    def __getattr__(self, name: str) -> Any:
        return ctypes.CFUNCTYPE(c_int)(self.address(name))


class Options:
    def __init__(self, extra: list[str]) -> None:
        self.info = ctypes.create_string_buffer(UNTOUCHED * LOG_SIZE)
        self.error = ctypes.create_string_buffer(UNTOUCHED * LOG_SIZE)
        pairs = [
            (INFO_LOG, ctypes.addressof(self.info)),
            (INFO_SIZE, LOG_SIZE),
            (ERROR_LOG, ctypes.addressof(self.error)),
            (ERROR_SIZE, LOG_SIZE),
            (VERBOSE, 1),
            *((int(pair.split("=")[0]), int(pair.split("=")[1])) for pair in extra),
        ]
        self.count = len(pairs)
        self.keys = (c_int * self.count)(*(key for key, _ in pairs))
        self.values = (c_void_p * self.count)(*(value for _, value in pairs))

    def logs(self) -> dict[str, Any]:
        def text(buffer: Any) -> str:
            return str(buffer.raw[:-1].rstrip(UNTOUCHED).decode(errors="replace"))

        sizes = [self.values[1] or 0, self.values[3] or 0]
        return {"info": text(self.info), "error": text(self.error), "sizes": sizes}


class Client:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.cu = Driver(arguments.route, arguments.name)
        self.options = Options(arguments.option)
        self.module = c_void_p()
        self.function = c_void_p()
        self.libraries: list[c_void_p] = []
        self.kept: list[Any] = []
        self.report: dict[str, Any] = {}

    def image(self, path: str, tail: bytes = b"") -> Any:
        if "@" in path:
            # LIBRARY@OFFSET is a wrapper that the library has registered with the CUDA runtime.
            library, offset = path.split("@")
            return c_void_p(c_size_t.from_address(ctypes.CDLL(library)._handle).value + int(offset))
        with open(path, "rb") as file:
            self.kept.append(ctypes.create_string_buffer(file.read() + tail))
        if self.arguments.wrapper:
            words = struct.pack("<IIQQ", 0x466243B1, 1, ctypes.addressof(self.kept[-1]), 0)
            self.kept.append(ctypes.create_string_buffer(words))
        self.report.setdefault("addresses", []).append(hex(ctypes.addressof(self.kept[-1])))
        return self.kept[-1]

    def add(self, call: str, state: c_void_p, path: str) -> int:
        with open(path, "rb") as file:
            content = file.read()
        kind = INPUT_KINDS.get(path.rpartition(".")[2], INPUT_PTX)
        if "File" in call:
            return int(getattr(self.cu, call)(state, kind, path.encode(), 0, None, None))
        # Without a NUL, what follows the data must not be read.
        size = c_size_t(len(content) + (kind == INPUT_PTX and not self.arguments.no_nul))
        data = self.image(path, b"garbage" if self.arguments.no_nul else b"")
        result = getattr(self.cu, call)(state, kind, data, size, b"input", 0, None, None)
        ctypes.memset(data, 0, len(data))
        return int(result)

    def link(self, call: str, paths: list[str]) -> int:
        cu, options, state = self.cu, self.options, c_void_p()
        create = cu.cuLinkCreate_v2 if call.endswith("_v2") else cu.cuLinkCreate
        assert create(options.count, options.keys, options.values, byref(state)) == 0
        results = self.report["adds"] = [self.add(call, state, path) for path in paths]
        result = results[-1]
        if result == 0:
            cubin, size = c_void_p(), c_size_t()
            result = cu.cuLinkComplete(state, byref(cubin), byref(size))
            result = result or cu.cuModuleLoadData(byref(self.module), cubin)
        self.report.update(options.logs())
        assert cu.cuLinkDestroy(state) == 0
        return int(result)

    def use(self, library: c_void_p) -> int:
        if not self.arguments.by_kernel:
            return int(self.cu.cuLibraryGetModule(byref(self.module), library))
        kernel, context = c_void_p(), c_void_p()
        if self.arguments.no_context:
            self.cu.cuCtxPopCurrent_v2(byref(context))
        result = self.cu.cuLibraryGetKernel(byref(kernel), library, b"run")
        if context:
            self.cu.cuCtxSetCurrent(context)
        return int(result or self.cu.cuKernelGetFunction(byref(self.function), kernel))

    def load(self, call: str, path: str) -> int:
        options, function = self.options, getattr(self.cu, call)
        from_file = call in ("cuModuleLoad", "cuLibraryLoadFromFile")
        source = path.encode() if from_file else self.image(path)
        if "Library" in call:
            library = c_void_p()
            jit = options.keys, options.values, options.count
            promise = not from_file and not self.arguments.discard
            preserved = (c_int * 1)(BINARY_IS_PRESERVED), (c_void_p * 1)(1), int(promise)
            result = self.report["load"] = function(byref(library), source, *jit, *preserved)
            for buffer in self.kept if self.arguments.discard else []:
                ctypes.memset(buffer, 0, len(buffer))
            if result == 0:
                self.libraries.append(library)
            if result == 0 and (path == self.arguments.files[-1] or not self.arguments.use_last):
                result = self.use(library)
        elif call.endswith("Ex"):
            result = function(
                byref(self.module), source, options.count, options.keys, options.values
            )
        else:
            result = function(byref(self.module), source)
        self.report.update(options.logs())
        return int(result)

    def launch(self) -> int:
        cu, kernel, memory, value = self.cu, self.function, c_uint64(), ctypes.c_uint32()
        assert kernel or not cu.cuModuleGetFunction(byref(kernel), self.module, b"run")
        assert cu.cuMemAlloc_v2(byref(memory), c_size_t(4096)) == 0
        assert cu.cuMemcpyHtoD_v2(memory, bytes(4096), c_size_t(4096)) == 0
        parameters = (c_void_p * 1)(ctypes.addressof(memory))
        assert cu.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, parameters, None) == 0
        assert cu.cuMemcpyDtoH_v2(byref(value), memory, c_size_t(4)) == 0
        return value.value

    def run(self) -> None:
        cu, call, paths = self.cu, self.arguments.call, self.arguments.files
        count, context = c_int(), c_void_p()
        result = cu.cuInit(0) or cu.cuDeviceGetCount(byref(count))
        if result == 0 and call != "cuInit":
            assert cu.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
            assert cu.cuCtxSetCurrent(context) == 0
            major, minor = c_int(), c_int()
            cu.cuDeviceGetAttribute(byref(major), CAPABILITY_MAJOR, 0)
            cu.cuDeviceGetAttribute(byref(minor), CAPABILITY_MINOR, 0)
            self.report["sm"] = major.value * 10 + minor.value
            if "Link" in call:
                result = self.link(call, paths)
            else:
                self.report["results"] = [self.load(call, path) for path in paths]
                result = self.report["results"][-1]
            if result == 0:
                self.report["value"] = self.launch()
            assert not any(cu.cuLibraryUnload(library) for library in self.libraries)
        with open("/proc/self/maps") as maps:
            drivers = sorted({line[line.index("/") : -1] for line in maps if "/libcuda" in line})
        drivers = [path for path in drivers if "libcudashim" not in path]
        print(json.dumps({"result": result, "drivers": drivers, **self.report}))
        sys.exit(self.arguments.exit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--route", default="dlsym", help="dlsym, proc, proc_v2 or an extension")
    parser.add_argument("--name", default="libcuda.so.1")
    parser.add_argument("--option", action="append", default=[], help="a JIT option, NUMBER=VALUE")
    parser.add_argument("--no-nul", action="store_true")
    parser.add_argument("--wrapper", action="store_true", help="pass a fatbin as nvcc's code does")
    parser.add_argument("--use-last", action="store_true", help="leave other libraries unused")
    parser.add_argument("--discard", action="store_true", help="wipe a library's image once loaded")
    parser.add_argument("--by-kernel", action="store_true", help="use cuLibraryGetKernel")
    parser.add_argument("--no-context", action="store_true", help="and have none current for that")
    parser.add_argument("--load", type=ctypes.CDLL, help="a library to have in the process")
    parser.add_argument("--exit", type=int, default=0)
    parser.add_argument("call")
    parser.add_argument("files", nargs="*")
    try:
        Client(parser.parse_intermixed_args()).run()
    except OSError as error:
        print(json.dumps({"result": str(error)}))


if __name__ == "__main__":
    main()
