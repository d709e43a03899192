"""Launches a kernel on a PyTorch tensor and a CuPy array, through ctypes.

Usage: python3 from_python.py build/libgantry.so
"""

import ctypes
import importlib
import sys
from ctypes import byref, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any, Protocol

CODE = b"""
__global__ void scale(float* x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= a;
}"""

# NumPy's codes, and gantry_type's values.
TYPES = {"<i4": 4, "<i8": 5, "<f2": 10, "<f4": 12, "<f8": 13}


class Arg(ctypes.Structure):
    _fields_ = (("words", c_uint64 * 3),)


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_int64 * 3),
        ("block", c_int64 * 3),
        ("cluster", c_int64 * 3),
        ("shared_bytes", c_size_t),
        ("stream", c_void_p),
        ("flags", c_uint64),
    )


class DeviceArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: ...


class GantryError(Exception):
    pass


class Gantry:
    def __init__(self, library: str) -> None:
        self.c = ctypes.CDLL(library)
        self.c.gantry_last_error.restype = ctypes.c_char_p
        self.c.gantry_cover.restype = LaunchConfig
        for make in (self.c.gantry_arg_i64, self.c.gantry_arg_f64, self.c.gantry_arg_pointer):
            make.restype = Arg

    def call(self, name: str, *params: object) -> None:
        if self.c[f"gantry_{name}"](*params) != 0:
            raise GantryError(self.c.gantry_last_error().decode(errors="replace"))

    def make(self, name: str, *params: object) -> c_void_p:
        handle = c_void_p()
        self.call(name, *params, byref(handle))
        return handle

    def arg(self, value: float | DeviceArray) -> Arg:
        made: Arg
        if isinstance(value, int):
            if c_int64(value).value != value:
                raise GantryError(f"{value} has more than 64 bits")
            made = self.c.gantry_arg_i64(c_int64(value))
        elif isinstance(value, float):
            made = self.c.gantry_arg_f64(c_double(value))
        else:
            array = value.__cuda_array_interface__
            if array.get("strides") is not None:
                raise GantryError("the array is not contiguous")
            address = c_void_p(array["data"][0])
            made = self.c.gantry_arg_pointer(address, c_int(TYPES[array["typestr"]]))
        return made

    def launch(self, kernel: c_void_p, threads: int, *values: float | DeviceArray) -> None:
        """Runs on the default stream, as PyTorch and CuPy do unless told otherwise."""
        config = self.c.gantry_cover(c_int64(threads), c_int64(1), c_int64(1))
        args = (Arg * len(values))(*map(self.arg, values))
        self.call("launch", kernel, byref(config), args, c_size_t(len(values)))


def main(library: str) -> None:
    gantry = Gantry(library)
    source = gantry.make("source_text", CODE, b"scale.cu")
    gpu = gantry.make("device_open", 0)
    module = gantry.make("module_load_source", gpu, source, None)
    scale = gantry.make("module_kernel", module, b"scale")

    for name, where in (("torch", {"device": "cuda"}), ("cupy", {})):
        try:
            package = importlib.import_module(name)
        except ImportError:
            print(f"{name}: not installed")
            continue
        x = package.arange(4, dtype=package.float32, **where)
        gantry.launch(scale, 4, x, 2.5, 4)
        print(f"{name}: {x.tolist()}")
        try:
            gantry.launch(scale, 4, package.arange(4, dtype=package.float64, **where), 2.5, 4)
        except GantryError as refusal:
            print(refusal)

    handles = {"kernel": scale, "module": module, "device": gpu, "source": source}
    for kind, handle in handles.items():
        gantry.c[f"gantry_{kind}_free"](handle)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except GantryError as error:
        sys.exit(str(error))
