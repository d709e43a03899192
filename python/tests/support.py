import contextlib
import ctypes
import functools
import json
import os
import pathlib
import re
import struct
import subprocess
import sys
import textwrap

import pytest

import gantry

CHECKOUT = pathlib.Path(__file__).resolve().parents[2]

VADD = """
__global__ void vadd(const float* A, float a, const float* B, float* C, int N) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) C[i] = a * A[i] + B[i];
}"""


def vadd_block(a, scale, b, c, n):
    return struct.pack("QfxxxxQQi", a, scale, b, c, n)


def signature(code, name="k"):
    return gantry.compile(gantry.Source.text(code), arch="sm_90").kernel(name)


def kernel(code, name="k", **options):
    return gantry.load(gantry.Source.text(code), **options).kernel(name)


@contextlib.contextmanager
def refused(*phrases, kind=gantry.ArgumentsRefused):
    with pytest.raises(kind) as raised:
        yield raised
    for phrase in phrases:
        assert phrase in str(raised.value)


class CudaArray:
    """An array of a library that has only CUDA's array interface."""

    def __init__(self, address, shape, typestr="<f4", read_only=False, **more):
        self.__cuda_array_interface__ = {
            "data": (address, read_only),
            "shape": shape,
            "typestr": typestr,
            "version": 3,
            **more,
        }


@functools.cache
def _recording():
    library = ctypes.CDLL(os.environ["GANTRY_RECORDING_DRIVER"])
    library.recorded_launches.restype = library.recorded_calls.restype = ctypes.c_char_p
    library.recorded_add_memory.argtypes = (ctypes.c_uint64, ctypes.c_size_t, ctypes.c_int)
    return library


def launches():
    """Those that have reached the recording driver since the last call."""
    return json.loads(_recording().recorded_launches())


def last_launch():
    return launches()[-1]


def calls():
    return _recording().recorded_calls().decode().split()


def call_driver(name, *arguments):
    """As another library in the process would."""
    address = ctypes.c_void_p()
    _recording().cuGetProcAddress_v2(name.encode(), ctypes.byref(address), 12040, 0, None)
    assert ctypes.CFUNCTYPE(ctypes.c_int)(address.value)(*arguments) == 0


def add_memory(start, size, device):
    """With the device -1, it is pinned."""
    _recording().recorded_add_memory(start, size, device)


def run_python(code, python=sys.executable, **more):
    command = [python, "-B", "-c", textwrap.dedent(code)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **more)


def python_in(page):
    """The blocks of Python in a page of the manual."""
    return re.findall(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)
