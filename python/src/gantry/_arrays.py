"""Reads the arrays of other libraries, none of which is imported here.

The binding reads contiguous CUDA tensors of PyTorch and arrays of CuPy itself, once this has told
it of their type. Every other array comes here each time.
"""

import dataclasses
import functools
import math
import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

from . import _core
from ._errors import ArgumentsRefused

_Quick = tuple[int, int, _core.Element, int] | None


class Unfit(Exception):
    """Its text follows the argument's name in a refusal."""


@dataclasses.dataclass
class Layout:
    """An array as its library tells of it."""

    address: int
    shape: Sequence[int]
    strides: Sequence[int] | None  # in bytes
    item_bytes: int
    type: str
    device: int
    read_only: bool = False
    stream: int | None = None
    is_current_stream: bool = False
    owner: object = None  # to be kept until the launch has run

    @property
    def is_contiguous(self) -> bool:
        expected = self.item_bytes
        for length, stride in reversed(list(zip(self.shape, self.strides or (), strict=False))):
            if length != 1 and stride != expected:
                return 0 in self.shape
            expected *= length
        return True

    @property
    def extent(self) -> int | None:
        """The bytes from its address to its end. None if it also lies before its address."""
        if self.is_contiguous:
            return math.prod(self.shape) * self.item_bytes
        steps = [(n - 1) * stride for n, stride in zip(self.shape, self.strides or (), strict=True)]
        return sum(steps) + self.item_bytes if min(steps) >= 0 else None


@dataclasses.dataclass(frozen=True)
class Waived:
    """An array that is passed with a check left out."""

    array: Any
    order: bool = False
    type: bool = False


def strided(array: Any) -> Waived:
    """Passes an array that is not contiguous, such as a transposed or channels_last tensor.

    The kernel gets its first element's address, and is held to the memory that the array spans.
    """
    plain = array if isinstance(array, Waived) else Waived(array)
    return dataclasses.replace(plain, order=True)


def untyped(array: Any) -> Waived:
    """Passes an array for a pointer of any type, as a void* is. Its bounds are still checked."""
    plain = array if isinstance(array, Waived) else Waived(array)
    return dataclasses.replace(plain, type=True)


def pointer(address: int, dtype: Any = None) -> _core.Array:
    """Passes a device address, which is held to its allocation.

    With a `dtype`, such as "float32", the type of its elements is checked too.
    """
    address = operator.index(address)
    if not 0 <= address < 2**64:
        raise ArgumentsRefused(f"{address} is not an address")
    element = None if dtype is None else element_for(dtype)
    return _core.Array(address, None, element, _core.UNTOLD, False, None, False, None)


def _name_of(dtype: Any) -> str:
    if not getattr(dtype, "isnative", True):
        return f"{dtype.name} in the other byte order"
    name = getattr(dtype, "name", None) or getattr(dtype, "__name__", None) or str(dtype)
    return name.removeprefix("torch.").removesuffix("_")


def element_for(dtype: Any) -> _core.Element:
    """`dtype` is a name, or a type of NumPy's or PyTorch's."""
    name = _name_of(dtype)
    if name not in _core.elements:
        raise ArgumentsRefused(f"{name} is none of the types {', '.join(_core.elements)}")
    return _core.elements[name]


@functools.cache
def _known_element(dtype: Any) -> _core.Element | None:
    return _core.elements.get(_name_of(dtype))


def _quick_torch(tensor: Any) -> _Quick:
    element = _known_element(tensor.dtype)
    try:
        has_sign_flag = tensor.is_conj() or tensor.is_neg()
        if element and tensor.is_cuda and tensor.is_contiguous() and not has_sign_flag:
            return tensor.data_ptr(), tensor.nbytes, element, tensor.get_device()
    except (RuntimeError, AttributeError):  # `_torch_layout` says why
        pass
    return None


@functools.cache
def _torch_stream() -> Callable[[int], int]:
    torch = sys.modules["torch"]
    raw: Callable[[int], int] | None = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return raw or (lambda device: int(torch.cuda.current_stream(device).cuda_stream))


def _torch_layout(tensor: Any) -> Layout:
    _core.add_producer(type(tensor), _quick_torch, _torch_stream())
    if str(tensor.layout) != "torch.strided" or tensor.is_nested:
        raise Unfit("is a sparse or nested tensor; pass the tensors that it is made of")
    if tensor.is_conj() or tensor.is_neg():
        raise Unfit("is conjugated or negated only by a flag; call resolve_conj() or resolve_neg()")
    if tensor.device.type not in ("cuda", "cpu"):
        raise Unfit(f"is a tensor on the device {tensor.device}")
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    layout = Layout(
        tensor.data_ptr(), tensor.shape, strides, size, _name_of(tensor.dtype), _core.HOST
    )
    if tensor.is_cuda:
        layout.device = tensor.get_device()
        layout.stream, layout.is_current_stream = _torch_stream()(layout.device), True
    else:
        layout.owner = tensor
    return layout


def _quick_cupy(array: Any) -> _Quick:
    element, data = _known_element(array.dtype), array.data
    if element and array._c_contiguous and data.device_id >= 0:
        return data.ptr, array.nbytes, element, data.device_id
    return None


def _cupy_stream(device: int) -> int:
    return sys.modules["cupy"].cuda.get_current_stream(device).ptr  # type: ignore[no-any-return]


def _cupy_layout(array: Any) -> Layout:
    _core.add_producer(type(array), _quick_cupy, _cupy_stream)
    device = array.data.device_id
    layout = Layout(
        array.data.ptr, array.shape, array.strides, array.itemsize, _name_of(array.dtype), device
    )
    if device >= 0:
        layout.stream, layout.is_current_stream = _cupy_stream(device), True
    else:  # an empty array has no memory, and so no device
        layout.device = _core.UNTOLD
    return layout


def _interface_layout(array: Any, interface: dict[str, Any], is_on_host: bool) -> Layout:
    """From NumPy's array interface, or from the one for CUDA that follows it."""
    if interface.get("mask") is not None:
        raise Unfit("is a masked array; pass its data and its mask")
    order, kind, size = interface["typestr"][0], interface["typestr"][1], interface["typestr"][2:]
    item_bytes = int(size) if size.isdigit() else 8
    kinds = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
    name = "bool" if kind == "b" else f"{kinds.get(kind, 'void')}{8 * item_bytes}"
    if hasattr(array, "dtype"):  # only that tells of a bfloat16 or an 8-bit float
        name = _name_of(array.dtype)
    if order == ">":
        name = f"{name.split()[0]} in the other byte order"
    address, read_only = interface["data"]
    device = _core.HOST if is_on_host else _core.device_of(address or 0)
    stream = interface.get("stream")
    return Layout(
        address or 0,
        interface["shape"],
        interface.get("strides"),
        item_bytes,
        name,
        device,
        bool(read_only),
        stream,
        owner=array if stream is None else None,
    )


def _dlpack_layout(array: Any) -> Layout:
    cpu, cuda, cuda_host, cuda_managed = 1, 2, 3, 13
    legacy_stream, no_wait = 1, -1
    kind, device = array.__dlpack_device__()
    if kind not in (cpu, cuda, cuda_host, cuda_managed):
        raise Unfit("is an array on a device that is not CUDA's")
    is_on_host = kind in (cpu, cuda_host)
    current = None if is_on_host else _core.exchanged_stream(type(array), device)
    asked = {} if is_on_host else {"stream": legacy_stream if current is None else no_wait}
    try:
        capsule = array.__dlpack__(**asked, max_version=(1, 1))
    except TypeError:
        capsule = array.__dlpack__(**asked)
    told = _core.read_capsule(capsule)
    item_bytes, spare_bits = divmod(told["bits"], 8)
    if spare_bits:
        raise Unfit(f"has elements of {told['bits']} bits; pass it as an array of bytes")
    return Layout(
        told["address"],
        told["shape"],
        [stride * item_bytes for stride in told["strides"]],
        item_bytes,
        told["type"],
        _core.HOST if is_on_host else device,
        told["read_only"],
        None if is_on_host else current or 0,
        current is not None,
        capsule,
    )


def check_unmasked(array: Any) -> None:
    """NumPy gives the data under a mask as if there were none."""
    if _is_instance(array, "numpy.ma", "MaskedArray") and sys.modules["numpy.ma"].is_masked(array):
        raise ArgumentsRefused("the array has masked elements; pass array.filled(value)")


def _is_instance(value: object, library: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def layout_of(array: Any) -> Layout | None:
    """None if it is no array."""
    if _is_instance(array, "torch", "Tensor"):
        return _torch_layout(array)
    if _is_instance(array, "cupy", "ndarray"):
        return _cupy_layout(array)
    if _is_instance(array, "numpy", "ndarray"):
        check_unmasked(array)
        return _interface_layout(array, array.__array_interface__, is_on_host=True)
    if _is_instance(array, "jax", "Array"):  # which never changes, though DLPack is not told so
        return dataclasses.replace(_dlpack_layout(array), read_only=True)
    if interface := getattr(array, "__cuda_array_interface__", None):
        return _interface_layout(array, interface, is_on_host=False)
    return _dlpack_layout(array) if hasattr(array, "__dlpack__") else None


def array_for(layout: Layout, waived: Waived) -> _core.Array:
    if not waived.order and not layout.is_contiguous:
        steps = tuple(stride // layout.item_bytes for stride in layout.strides or ())
        raise Unfit(
            f"is not contiguous: it has the shape {tuple(layout.shape)} and the strides {steps}; "
            "pass a contiguous copy, or gantry.strided(array) if the kernel follows those strides"
        )
    element = None if waived.type else _core.elements.get(layout.type)
    if element is None and not waived.type:
        raise Unfit(
            f"is an array of {layout.type}, which is no type of CUDA's; "
            "if the kernel reads those bytes as they are, pass gantry.untyped(array)"
        )
    return _core.Array(
        layout.address,
        layout.extent,
        element,
        layout.device,
        layout.read_only,
        layout.stream,
        layout.is_current_stream,
        layout.owner,
    )
