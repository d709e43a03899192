"""Devices, streams and buffers, for a program that has only NumPy."""

import importlib
import math
import operator
import sys
from collections.abc import Sequence
from typing import Any, TypeVar, overload

from . import _core
from ._arrays import Layout, check_unmasked, element_for
from ._boxes import CudaArray, PitchedBuffer, Shaped, copy_and_wait
from ._errors import BadRequest
from ._values import HasArray

Shape = int | Sequence[int]
_Target = TypeVar("_Target", bound="Buffer | Shaped")


def checked_shape(shape: Shape, element: _core.Element) -> tuple[tuple[int, ...], int]:
    """The shape as a tuple, and its size in bytes."""
    lengths = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
    size = math.prod(lengths) * element.size
    if any(not 0 <= length < 2**63 for length in (*lengths, size)):
        raise BadRequest(f"no array has the shape {lengths}")
    return lengths, size


def numpy_type(name: str) -> Any:
    numpy = importlib.import_module("numpy")
    if name == "bfloat16" or name.startswith("float8"):
        return numpy.dtype(getattr(importlib.import_module("ml_dtypes"), name))
    return numpy.dtype(name)


def ordinal_of(device: Any) -> int:
    """Of a number, a `Device`, or one of PyTorch's or CuPy's. `None` is their current one."""
    if isinstance(device, int):
        return device
    if isinstance(device, str) and (device == "cuda" or device.removeprefix("cuda:").isdigit()):
        return ordinal_of(int(device.removeprefix("cuda:")) if device != "cuda" else None)
    if device is not None:
        if getattr(device, "type", "cuda") == "cuda" and not isinstance(device, str):
            for name in ("ordinal", "index", "id"):
                if hasattr(device, name):
                    return ordinal_of(getattr(device, name))
        raise BadRequest(f"{device!r} is not a CUDA device")
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    return int(cupy.cuda.runtime.getDevice()) if cupy is not None and Device.count() else 0


class Buffer(HasArray):
    """An array in device memory. PyTorch and the others take it with `from_dlpack`."""

    def __init__(self, device: "Device", shape: Shape, dtype: Any) -> None:
        self._element = element_for(dtype)
        self.shape, self.nbytes = checked_shape(shape, self._element)
        self.dtype: str = self._element.name
        self.device = device
        self._memory = _core.Memory.allocate(device.ordinal, self.nbytes)
        self._array = _core.Array(
            self.address, self.nbytes, self._element, device.ordinal, False, None, False, None
        )

    @property
    def address(self) -> int:
        return self._memory.address

    def __repr__(self) -> str:
        return f"<gantry.Buffer {self.dtype}{list(self.shape)} on device {self.device.ordinal}>"

    def _layout(self) -> Layout:
        size, ordinal = self._element.size, self.device.ordinal
        return Layout(self.address, self.shape, None, size, self.dtype, ordinal)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, self.device.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """A launch on any stream may be writing it, so this waits for the device."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a Buffer is not copied through DLPack; use Device.download")
        if stream != -1:
            _core.wait_for_device(self.device.ordinal)
        is_versioned = max_version is not None and max_version[0] >= 1
        return self._memory.export(self.shape, self._element, is_versioned)


class Device:
    """A GPU, with the context that PyTorch and CuPy use too. By default it is their current one."""

    def __init__(self, ordinal: Any = None) -> None:
        self.ordinal: int = ordinal_of(ordinal)
        self.name: str = _core.device_name(self.ordinal)
        self.arch: str = _core.device_arch(self.ordinal)

    def __repr__(self) -> str:
        return f"<gantry.Device {self.ordinal}: {self.name}>"

    @staticmethod
    def count() -> int:
        """The number of GPUs, which is 0 where there is no driver."""
        return _core.device_count()

    def allocate(self, shape: Shape, dtype: Any) -> Buffer:
        """A buffer whose elements are not initialised."""
        return Buffer(self, shape, dtype)

    def allocate_pitched(self, shape: Shape, dtype: Any, channels: int = 1) -> PitchedBuffer:
        """An image or a volume, such as `(height, width)`, whose rows are padded."""
        extent, _ = checked_shape(shape, element_for(dtype))
        return PitchedBuffer(self.ordinal, extent, dtype, channels)

    def allocate_array(self, shape: Shape, dtype: Any, channels: int = 1) -> CudaArray:
        """A CUDA array of one to three dimensions, with one, two or four channels."""
        extent, _ = checked_shape(shape, element_for(dtype))
        return CudaArray(self.ordinal, extent, dtype, channels)

    @overload
    def upload(self, array: Any, to: None = None) -> Buffer: ...
    @overload
    def upload(self, array: Any, to: _Target) -> _Target: ...
    def upload(self, array: Any, to: Buffer | Shaped | None = None) -> Buffer | Shaped:
        """Copies a NumPy array to a new buffer, or to `to`, after the work on every stream."""
        check_unmasked(array)
        host = importlib.import_module("numpy").asarray(array, order="C")
        if isinstance(to, Shaped):
            copy_and_wait(host, to)
            return to
        buffer = Buffer(self, host.shape, host.dtype) if to is None else to
        if (element_for(host.dtype).name, host.shape) != (buffer.dtype, buffer.shape):
            raise BadRequest(f"{host.dtype}{list(host.shape)} cannot be copied to {buffer}")
        buffer._memory.copy(host.ctypes.data, True)
        return buffer

    def download(self, buffer: Buffer | Shaped) -> Any:
        """Copies a buffer to a new NumPy array, after the work on every stream."""
        host = importlib.import_module("numpy").empty(buffer.shape, numpy_type(buffer.dtype))
        if isinstance(buffer, Shaped):
            copy_and_wait(buffer, host)
        else:
            buffer._memory.copy(host.ctypes.data, False)
        return host

    def synchronize(self) -> None:
        """Waits for the work on every stream."""
        _core.synchronize(self.ordinal)


class Stream:
    """A CUDA stream, for `LaunchConfig.on`. A more urgent priority is negative."""

    def __init__(
        self, device: Any = None, *, priority: int = 0, non_blocking: bool = False
    ) -> None:
        self._stream = _core.Stream(ordinal_of(device), priority, non_blocking)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native

    @property
    def native(self) -> int:
        """The CUstream."""
        return self._stream.native

    def done(self) -> bool:
        """Whether all its work has finished."""
        return self._stream.done()

    def synchronize(self) -> None:
        """Waits for all its work."""
        self._stream.synchronize()
