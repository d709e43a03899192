"""What each Python value packs to, with no driver. `struct` gives the expected bytes."""

import collections
import ctypes
import dataclasses
import enum
import struct

import numpy as np
import pytest
from support import VADD, CudaArray, refused, signature, vadd_block

import gantry

DRIVER = "none"

A, B, C = (CudaArray(address, (5,)) for address in (0x1000, 0x2000, 0x3000))


def taking(parameter):
    headers = {"__": "cuda_fp8.h", "cu": "cuComplex.h", "_t": "stdint.h"}
    includes = "".join(
        f"#include <{name}>\n" for mark, name in headers.items() if mark in parameter
    )
    return signature(f"{includes}__global__ void k({parameter} x) {{}}")


def test_arguments_go_by_position_or_by_name():
    vadd = signature(VADD, "vadd")
    block = vadd_block(0x1000, 2.0, 0x2000, 0x3000, 5)
    assert vadd.pack(A, 2.0, B, C, 5) == block
    assert vadd.pack(A, 2, N=np.uint64(5), C=C, B=B) == block
    with refused("was given 4 arguments, and needs 5"):
        vadd.pack(A, 2.0, B, C)
    with refused("argument 4 (C) is missing"):
        vadd.pack(A, 2.0, B, N=5)
    with refused("argument 2 (a) is given twice"):
        vadd.pack(A, 2.0, B, C, 5, a=1)
    with refused("no parameter named n"):
        vadd.pack(A, 2.0, B, C, n=5)
    with refused("fit in the order 1, 4, 2, 3, 5"):
        vadd.pack(A, B, C, 2.0, 5)


class Mode(enum.IntEnum):
    FAST = 3


def test_an_enum_must_have_the_name_and_numbers_of_the_kernels():
    def with_enum(enumeration, name="Mode"):
        code = f"enum class {name} {enumeration}; struct S {{ {name} m; }};"
        return signature(code + f"__global__ void k({name} m, S s) {{}}")

    assert with_enum("{ slow, fast = 3 }").pack(Mode.FAST, [Mode.FAST]) == struct.pack("ii", 3, 3)
    turned = with_enum("{ fast, slow = 3 }")
    with refused("argument 1 (m) is a Mode that has FAST = 3, and the kernel's has fast = 0"):
        turned.pack(Mode.FAST, [3])
    with refused("argument 2 (s) has m, which is a Mode that has FAST = 3"):
        turned.pack(Mode.FAST.value, {"m": Mode.FAST})
    with refused("is a Mode, but the kernel reads a Border"):
        with_enum("{ fast = 3 }", "Border").pack(Mode.FAST, [3])


def test_a_ctypes_structure_in_the_other_byte_order_is_refused():
    class Big(ctypes.BigEndianStructure):
        _fields_ = (("n", ctypes.c_int),)

    with refused("has n, which is in the other byte order"):
        signature("struct S { int n; }; __global__ void k(S s) {}").pack(Big(1))


@pytest.mark.parametrize(
    ("parameter", "value", "expected"),
    [
        ("float", 0.1, struct.pack("f", 0.1)),
        ("float", np.float64(0.1), struct.pack("f", 0.1)),
        ("double", np.float32(0.5), struct.pack("d", 0.5)),
        ("double", 2**70, struct.pack("d", 2.0**70)),
        ("__half", 1.5, struct.pack("e", 1.5)),
        ("__nv_bfloat16", 1.5, struct.pack("f", 1.5)[2:]),
        ("short", -2, struct.pack("h", -2)),
        ("int", Mode.FAST, struct.pack("i", 3)),
        ("int", ctypes.c_int8(-1), struct.pack("i", -1)),
        ("unsigned long", 2**64 - 1, b"\xff" * 8),
        ("bool", True, b"\1"),
        ("bool", np.True_, b"\1"),
        ("cuFloatComplex", 1 + 2j, struct.pack("ff", 1, 2)),
        ("cuDoubleComplex", np.complex64(1 + 2j), struct.pack("dd", 1, 2)),
        ("int*", None, bytes(8)),
        ("int*", gantry.pointer(0x10, np.int32), struct.pack("Q", 0x10)),
        ("float", gantry.unchecked(np.int32(7)), struct.pack("i", 7)),
        ("int*", gantry.unchecked(A), struct.pack("Q", 0x1000)),
    ],
)
def test_a_value_converts_as_in_cpp(parameter, value, expected):
    assert taking(parameter).pack(value) == expected


@pytest.mark.parametrize(
    ("parameter", "value", "phrase"),
    [
        ("int", 5.5, "is a double, but the kernel reads an int"),
        ("int", 2**31, "2147483648"),
        ("unsigned", -1, "does not fit"),
        ("long", 2**200, "201 bits"),
        ("float", 1e300, "does not fit"),
        ("float*", 0x1000, "but the kernel reads a float*"),
        ("float", None, "is a pointer"),
        ("float", "2.0", "is a str"),
        ("float", np.longdouble(1), "float128"),
        ("float", (1, 2), "is a struct or a sequence"),
        ("float*", np.zeros(4, np.float32), "ordinary host memory"),
        ("float*", CudaArray(8, (4,), "<f8"), "points to a double"),
        ("float*", CudaArray(8, (4,), ">f4"), "other byte order"),
        ("float4*", CudaArray(16, (4,), "<i4"), "gantry.untyped(array)"),
        ("unsigned*", CudaArray(8, (4,), "<i4"), "points to an int"),
        ("float*", CudaArray(8, (4,), mask=A), "masked"),
        ("float*", gantry.strided(3), "is a int, where an array"),
    ],
)
def test_a_wrong_value_is_a_type_error_and_a_value_error(parameter, value, phrase):
    with refused("argument 1 (x) ", phrase) as raised:
        taking(parameter).pack(value)
    assert isinstance(raised.value, TypeError)
    assert isinstance(raised.value, ValueError)


FITS = {
    "bool": ["bool"],
    "uint8": ["unsigned char", "uchar4"],
    "int64": ["long long", "int64_t"],
    "float16": ["__half", "__half2"],
    "bfloat16": ["__nv_bfloat16", "__nv_bfloat162"],
    "float32": ["const float", "float4", "cuFloatComplex"],
    "float8_e4m3fn": ["__nv_fp8_e4m3"],
    "float8_e5m2": ["__nv_fp8_e5m2"],
    "complex64": ["cuFloatComplex"],
    "complex128": ["cuDoubleComplex"],
}


@pytest.mark.parametrize("element", sorted({one for fits in FITS.values() for one in fits}))
def test_an_array_fits_its_own_type_and_vectors_of_it(element):
    k = taking(element + "*")
    for dtype, fits in FITS.items():
        array = gantry.pointer(0x100, dtype)
        if element in fits:
            assert k.pack(array) == struct.pack("Q", 0x100)
        else:
            with refused("points to"):
                k.pack(array)
    assert k.pack(gantry.untyped(CudaArray(0x100, (4,), "|V12"))) == struct.pack("Q", 0x100)


def test_a_strided_array_is_passed_only_on_purpose_and_held_to_its_span():
    dry = gantry.DryRun(signature("__global__ void k(float* x, int i) { x[i] = 1; }"))
    matrix = np.zeros((4, 6), np.float32)
    for array in (matrix.T, matrix[:, ::2], matrix[:, :3], matrix[::-1]):
        with refused("is not contiguous", "gantry.strided(array)"):
            dry.check((1, 1), array, 0)
    for array in (matrix[1:2], matrix[:1].T, matrix[:0, ::2]):
        dry.verdicts((1, 1), array, 0)
    dry.check((1, 1), gantry.strided(matrix[:, :3]), 20)
    with refused("has 21 floats"):
        dry.check((1, 1), gantry.strided(matrix[:, :3]), 21)
    dry.check((1, 1), gantry.strided(matrix[::-1]), -18)


def test_a_read_only_array_is_not_written():
    dry = gantry.DryRun(signature(VADD, "vadd"))
    fixed = CudaArray(0x1000, (5,), read_only=True)
    dry.check((1, 5), fixed, 2.0, fixed, C, 5)
    with refused("argument 4 (C) has const elements"):
        dry.check((1, 5), A, 2.0, B, fixed, 5)


STRUCT = """
struct Base { char tag; };
struct Shape { short sides[2]; double area; };
struct Job : Base { Shape shape; float* out; int n; };
__global__ void k(Job job) { if (threadIdx.x < job.n) job.out[threadIdx.x] = job.shape.area; }"""

JOB_BLOCK = struct.pack("b7xhh4xdQi4x", 1, 2, 3, 4.5, 0x1000, 5)


@dataclasses.dataclass
class Job:
    n: int
    out: object
    shape: object
    tag: int = 1


class CShape(ctypes.Structure):
    _pack_ = 1
    _fields_ = (("area", ctypes.c_float), ("sides", ctypes.c_int * 2))


class CJob(ctypes.Structure):
    _fields_ = (
        ("tag", ctypes.c_char),
        ("shape", CShape),
        ("out", ctypes.c_void_p),
        ("n", ctypes.c_int),
    )


RECORD = np.dtype(
    [("n", "i8"), ("out", "u8"), ("tag", "i1"), ("shape", [("sides", "i2", 2), ("area", "f4")])]
)


@pytest.mark.parametrize(
    "job",
    [
        {"tag": 1, "shape": {"area": 4.5, "sides": [2, 3]}, "out": A, "n": 5},
        (1, ((2, 3), 4.5), A, 5),
        Job(5, A, collections.namedtuple("Shape", "area sides")(4.5, (2, 3))),
        CJob(b"\1", CShape(4.5, (2, 3)), 0x1000, 5),
        np.array((5, 0x1000, 1, ((2, 3), 4.5)), RECORD)[()],
        JOB_BLOCK,
    ],
)
def test_a_struct_is_packed_at_the_kernels_offsets(job):
    assert signature(STRUCT).pack(job) == JOB_BLOCK


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"shape": {"sides": (2, 3)}}, "has no value for shape.area"),
        ({"count": 1}, "has the member count, and the kernel's Job has only tag, shape, out, n"),
        ({"shape": ((2, 3, 4), 1)}, "has shape.sides, which has 3 values"),
        ({"shape": ((2, 10**6), 1)}, "has shape.sides[1], which is 1000000"),
        ({"out": CudaArray(8, (5,), "<f8")}, "has out, which points to a double"),
        ({"out": np.zeros(5, np.float32)}, "has out, which is an array in ordinary host memory"),
        ({"n": "5"}, "has n, which is a str"),
    ],
)
def test_a_wrong_member_is_refused_by_name(change, phrase):
    with refused("argument 1 (job) " + phrase):
        signature(STRUCT).pack({"tag": 1, "shape": ((2, 3), 4.5), "out": A, "n": 5, **change})


def test_an_array_in_a_struct_has_its_own_bounds():
    dry = gantry.DryRun(signature(STRUCT))
    pool = np.zeros(100, np.float32)
    dry.check((1, 32), Job(5, pool[:5], ((2, 3), 4.5)))
    with refused("has out pointing to 5 floats", "job.out[5]"):
        dry.check((1, 32), Job(6, pool[:5], ((2, 3), 4.5)))
    pool.flags.writeable = False
    with refused("has out pointing to const elements"):
        dry.check((1, 32), Job(5, pool, ((2, 3), 4.5)))


def test_a_struct_of_a_bare_cubin_needs_its_bytes():
    cubin = gantry.compile(gantry.Source.text(STRUCT), arch="sm_90").cubin
    k = gantry.Image.from_bytes(cubin).kernel("k")
    with refused("does not tell the kernel's members"):
        k.pack(Job(5, A, ((2, 3), 4.5)))
    assert k.pack((ctypes.c_uint8 * 40)(*JOB_BLOCK)) == JOB_BLOCK
    with refused("no names"):
        k.pack(job=JOB_BLOCK)


def test_a_union_takes_one_member_and_a_struct_that_holds_itself_is_refused():
    k = signature("struct S { int kind; union { int i; float f; }; }; __global__ void k(S s) {}")
    assert k.pack({"kind": 1, "f": 2}) == struct.pack("if", 1, 2)
    with refused("no value for its byte 4"):
        k.pack({"kind": 1})
    endless = {"f": 1}
    endless["kind"] = endless
    with refused("has kind, which is a struct"):
        k.pack(endless)


def test_a_bit_field_is_not_set_by_name():
    k = signature("struct S { unsigned char low : 3, high : 5; }; __global__ void k(S s) {}")
    with refused("is a bit-field"):
        k.pack({"low": 1, "high": 2})


def test_a_kernel_may_have_many_parameters():
    k = signature(f"__global__ void k({', '.join(f'int p{i}' for i in range(100))}) {{}}")
    assert k.pack(*range(100)) == struct.pack("100i", *range(100))
