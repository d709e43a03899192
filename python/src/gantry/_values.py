"""Converts any value to one that the binding knows. It checks nothing that the library does."""

import ctypes
import dataclasses
import enum
import functools
import math
import struct
import sys
from collections.abc import Mapping
from typing import Any

from . import _core
from ._arrays import Layout, Unfit, Waived, array_for, element_for, layout_of, pointer
from ._errors import ArgumentsRefused

_Known = _core.Array | _core.Typed | _core.Members | _core.Handle


class HasArray:
    """A class of the package's own that stands for an array."""

    _array: _core.Array

    def _layout(self) -> Layout | None:
        """Of one that is in plain memory with no gaps."""
        return None


class HasHandle:
    """A texture or a surface."""

    _handle: _core.Handle

    @property
    def native(self) -> int:
        """The cudaTextureObject_t or cudaSurfaceObject_t."""
        return self._handle.native


def unchecked(value: Any) -> _core.Typed:
    """Passes bytes as they are, so that only their number is checked.

    The value is bytes, a NumPy number or record, a ctypes object, or an array for its address.
    Nothing keeps that array alive, and the launch does not go to its stream.
    """
    try:
        layout = None if _is_numpy_scalar(value) else layout_of(value)
    except Unfit as problem:
        raise ArgumentsRefused(f"the value {problem}") from None
    if layout is not None:
        return _core.Typed.unchecked(struct.pack("Q", layout.address))
    return _core.Typed.unchecked(
        value.tobytes() if _is_numpy_scalar(value) else bytes(memoryview(value))
    )


def _is_numpy_scalar(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "generic", ()))


def _from_integer(value: int) -> _core.Typed:
    if -(2**63) <= value < 2**63:
        return _core.Typed.number(_core.elements["int64"], struct.pack("q", value))
    if 0 <= value < 2**64:
        return _core.Typed.unsigned(struct.pack("Q", value))
    if -(2**127) <= value < 2**128:
        return _core.Typed.wide(value.to_bytes(16, "little", signed=value < 0), value < 0)
    raise Unfit(f"is an integer of {value.bit_length()} bits, which fits in no parameter")


@functools.lru_cache(maxsize=1024)
def _from_enumerator(kind: type[enum.Enum], number: int) -> _core.Typed:
    members = {name: one.value for name, one in kind.__members__.items()}
    numbers = {name: value for name, value in members.items() if isinstance(value, int)}
    return _from_integer(number).as_enumerator(kind.__name__, numbers)


def _native_bytes(value: Any) -> bytes:
    native = value if value.dtype.isnative else value.astype(value.dtype.newbyteorder("="))
    return bytes(native.tobytes())


def from_records(array: Any, shape: list[int]) -> Any:
    """For a structured NumPy array that is the content of a variable of this shape."""
    if array.ndim == 1 and array.size == math.prod(shape):
        array = array.reshape(shape)
    return _core.Members(_numpy_member(array), _native_bytes(array)) if array.ndim else array[()]


def _from_numpy_scalar(value: Any) -> _Known:
    dtype = value.dtype
    if dtype.names is not None:
        members = {name: _numpy_member(value[name]) for name in dtype.names}
        return _core.Members(members, _native_bytes(value))
    if dtype.kind == "c":
        return _core.Members([value.real, value.imag], value.tobytes())
    if dtype.name not in _core.elements:
        raise Unfit(f"is a NumPy {dtype.name}, which is no type of CUDA's")
    return _core.Typed.number(element_for(dtype), value.tobytes())


def _numpy_member(value: Any) -> Any:
    return [_numpy_member(one) for one in value] if value.ndim != 0 else value


def _from_ctypes(value: Any) -> _Known | None:
    """A member is taken as an object of its type: as an attribute, an address would be an `int`."""
    if isinstance(value, ctypes.Structure):
        kind = type(value)
        fields = [one for base in reversed(kind.__mro__) for one in vars(base).get("_fields_", ())]
        if any(len(field) == 3 for field in fields):  # bit-fields
            return _core.Typed.struct(bytes(value))
        members = {
            name: member.from_buffer(value, getattr(kind, name).offset) for name, member in fields
        }
        return _core.Members(members, bytes(value))
    if isinstance(value, ctypes.Union):
        return _core.Typed.struct(bytes(value))
    if isinstance(value, ctypes.Array):
        each = ctypes.sizeof(value._type_)
        items = [value._type_.from_buffer(value, i * each) for i in range(len(value))]
        return _core.Members(items, bytes(value))
    if not isinstance(value, ctypes._SimpleCData | ctypes._Pointer):
        return None
    if type(value) is not getattr(type(value), "__ctype_le__", type(value)):
        raise Unfit("is in the other byte order")
    name = _ctypes_number(value._type_ if isinstance(value, ctypes._Pointer) else type(value))
    if isinstance(value, ctypes._Pointer | ctypes.c_void_p | ctypes.c_char_p):
        return pointer(struct.unpack("Q", bytes(value))[0], name)
    if name is None:
        raise Unfit(f"is a {type(value).__name__}, which is no type of CUDA's")
    return _core.Typed.number(_core.elements[name], bytes(value))


def _ctypes_number(kind: Any) -> str | None:
    code = getattr(kind, "_type_", None)
    if code == "?":
        return "bool"
    for codes, name in (("cbhilq", "int"), ("BHILQ", "uint"), ("fd", "float")):
        if isinstance(code, str) and code in codes:
            return f"{name}{8 * ctypes.sizeof(kind)}"
    return None


def _from_python(value: Any) -> _Known | None:
    if isinstance(value, enum.Enum) and isinstance(value.value, int):
        return _from_enumerator(type(value), value.value)
    if isinstance(value, int):
        return _from_integer(value)
    if isinstance(value, float):
        return _core.Typed.number(_core.elements["float64"], struct.pack("d", value))
    if isinstance(value, complex):
        return _core.Members([value.real, value.imag], None)
    if isinstance(value, Mapping):
        return _core.Members(dict(value), None)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return _core.Members(dict(zip(value._fields, value, strict=True)), None)
    if isinstance(value, tuple | list):
        return _core.Members(list(value), None)
    if isinstance(value, bytes | bytearray):
        return _core.Typed.struct(bytes(value))
    return _from_ctypes(value)


def _converted(value: Any) -> _Known:
    if isinstance(value, _core.Members):
        return value
    if isinstance(value, HasArray):
        return value._array
    if isinstance(value, HasHandle):
        return value._handle
    if _is_numpy_scalar(value):
        return _from_numpy_scalar(value)
    waived = value if isinstance(value, Waived) else Waived(value)
    if layout := layout_of(waived.array):
        return array_for(layout, waived)
    if value is waived:
        raise Unfit(f"is a {type(value.array).__name__}, where an array was to be passed")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        members = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _core.Members(members, None)
    if (known := _from_python(value)) is not None:
        return known
    raise Unfit(
        f"is a {type(value).__name__}; a kernel takes numbers, arrays, None, "
        "and for a struct a dict, tuple, dataclass, NumPy record or ctypes structure"
    )


def convert(value: Any) -> _Known | str:
    """A text is what is wrong with the value."""
    try:
        return _converted(value)
    except Unfit as problem:
        return str(problem)
