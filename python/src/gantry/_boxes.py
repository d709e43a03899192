"""Pitched memory, CUDA arrays, and copies of one to three dimensions between any arrays."""

import copy as copying
import dataclasses
import math
from collections.abc import Sequence
from typing import Any, TypeVar

from . import _core
from ._arrays import Layout, Unfit, element_for, layout_of
from ._errors import BadRequest
from ._values import HasArray

_Shaped = TypeVar("_Shaped", bound="Shaped")


def _xyz(shape: Sequence[int], missing: int) -> list[int]:
    return [*reversed(shape), missing, missing][:3]


class Shaped:
    """Elements in one to three dimensions, the last of which is x. Slices give views."""

    _box: _core.Box

    def __init__(self, ordinal: int, extent: Sequence[int], dtype: Any, channels: int) -> None:
        if not 1 <= len(extent) <= 3 or channels < 1:
            raise BadRequest(f"no image has the shape {tuple(extent)} and {channels} channels")
        self._ordinal, self._extent, self._element = ordinal, tuple(extent), element_for(dtype)
        self.dtype: str = self._element.name
        self.channels = channels

    @property
    def shape(self) -> tuple[int, ...]:
        """That of its NumPy array, in which several channels are the last axis."""
        return self._extent + ((self.channels,) if self.channels > 1 else ())

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<gantry.{name} {self.dtype}{list(self.shape)} on device {self._ordinal}>"

    def __getitem__(self: _Shaped, key: slice | tuple[slice, ...]) -> _Shaped:
        parts: tuple[object, ...] = key if isinstance(key, tuple) else (key,)
        slices = [one for one in parts if isinstance(one, slice) and one.step in (None, 1)]
        if len(slices) != len(parts) or len(slices) > len(self._extent):
            raise BadRequest(f"a view of {self} takes a slice with no step for each dimension")
        slices += [slice(None)] * (len(self._extent) - len(slices))
        ranges = [range(length)[one] for length, one in zip(self._extent, slices, strict=True)]
        view = copying.copy(self)
        view._extent = tuple(map(len, ranges))
        view._set(self._box.part(_xyz([one.start for one in ranges], 0), _xyz(view._extent, 1)))
        return view

    def _set(self, box: _core.Box) -> None:
        self._box = box


class PitchedBuffer(Shaped, HasArray):
    """An image or a volume whose rows are `pitch` bytes apart. A kernel takes it as a pointer."""

    def __init__(self, ordinal: int, extent: Sequence[int], dtype: Any, channels: int) -> None:
        super().__init__(ordinal, extent, dtype, channels)
        width, height, depth = sizes = _xyz(extent, 1)
        texel = self._element.size * channels
        self.pitch: int = _core.Box.pitch_for(width * texel)
        self.slice_pitch: int = self.pitch * height
        self._memory = _core.Memory.allocate(ordinal, self.slice_pitch * depth)
        box = _core.Box.plain(self._memory.address, texel, sizes, self.pitch, 0, False)
        self._set(box, self.slice_pitch * depth)

    @property
    def address(self) -> int:
        return self._box.address

    def _set(self, box: _core.Box, reach: int | None = None) -> None:
        self._box = box
        self._array = _core.Array(
            box.address, reach or box.reach, self._element, self._ordinal, False, None, False, None
        )


class CudaArray(Shaped):
    """Device memory in an opaque order, for a `Texture` or a `Surface`."""

    def __init__(self, ordinal: int, extent: Sequence[int], dtype: Any, channels: int) -> None:
        super().__init__(ordinal, extent, dtype, channels)
        if 0 in extent:
            raise BadRequest(f"a CUDA array cannot have the shape {tuple(extent)}")
        self._box = _core.Box.array(ordinal, self._element, channels, _xyz(extent, 0))


@dataclasses.dataclass
class Side:
    """Any array, as one side of a copy or as what a texture reads."""

    box: _core.Box
    shape: tuple[int, ...]
    element: _core.Element
    channels: int
    device: int
    layout: Layout | None = None  # of another library's array


def _box_of(layout: Layout, channels: int) -> _core.Box:
    shape, size = list(layout.shape), layout.item_bytes
    dense = [size * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    strides = list(layout.strides or dense) if not layout.is_contiguous else dense
    if channels > 1 and (shape[-1:], strides[-1:]) == ([channels], [size]):
        shape, strides, size = shape[:-1], strides[:-1], size * channels
    elif channels > 1:
        raise Unfit(f"needs a last axis of {channels} channels with no gaps")
    if not 1 <= len(shape) <= 3:
        raise Unfit(f"has {len(shape)} dimensions, and must have one to three")
    (width, height, depth), (step, row, plane) = _xyz(shape, 1), _xyz(strides, 0)
    row = row if height > 1 else plane if depth > 1 else max(row, 0)
    slice_rows, rest = divmod(plane, row) if depth > 1 and row > 0 else (0, 0)
    is_ordered = (height * depth <= 1 or row > 0) and (depth <= 1 or (slice_rows > 0 and rest == 0))
    if math.prod(shape) != 0 and ((width > 1 and step != size) or not is_ordered):
        raise Unfit(f"has the strides {tuple(strides)}, and so is not made of rows with no gaps")
    on_host = layout.device == _core.HOST
    return _core.Box.plain(layout.address, size, [width, height, depth], row, slice_rows, on_host)


def side_of(array: Any, channels: int, role: str) -> Side:
    """`channels` is for an array that does not tell its own."""
    if isinstance(array, Shaped):
        return Side(array._box, array.shape, array._element, array.channels, array._ordinal)
    try:
        layout = array._layout() if isinstance(array, HasArray) else layout_of(array)
        if layout is None:
            raise Unfit(f"is a {type(array).__name__}, and no array")
        box, element = _box_of(layout, channels), element_for(layout.type)
    except Unfit as problem:
        raise BadRequest(f"{role} {problem}") from None
    return Side(box, tuple(layout.shape), element, channels, layout.device, layout)


def _sides(source: Any, target: Any, channels: int) -> tuple[Side, Side]:
    channels = next((one.channels for one in (source, target) if isinstance(one, Shaped)), channels)
    first = side_of(source, channels, "a copy's source")
    second = side_of(target, channels, "a copy's target")
    if len({(one.shape, one.element.name, one.channels) for one in (first, second)}) != 1:
        names = (f"{one.element.name}{list(one.shape)}" for one in (first, second))
        raise BadRequest(" cannot be copied to ".join(names))
    if second.layout is not None and second.layout.read_only:
        raise BadRequest("a copy's target is read-only")
    if max(first.device, second.device) < 0:
        raise BadRequest("one side of a copy must be on a device")
    return first, second


def copy_and_wait(source: Any, target: Any) -> None:
    first, second = _sides(source, target, 1)
    device = max(first.device, second.device)
    _core.wait_for_device(device)
    _core.copy_boxes(device, first.box, second.box, None, [])


def copy(source: Any, target: Any, stream: Any = None, *, channels: int = 1) -> None:
    """Queues a copy between arrays of one shape and type, whose rows have no gaps.

    Each may be of any library, on a device or on the host. With no `stream` it goes to the current
    one of their library, or else to the default stream. `channels` is the length of a last axis
    that counts as one element, if neither array tells it.
    """
    first, second = _sides(source, target, channels)
    layouts = [one.layout for one in (second, first) if one.layout is not None]
    streams = list(dict.fromkeys(one.stream for one in layouts if one.stream is not None))
    if stream is None and len(streams) > 1:
        raise BadRequest("the arrays of a copy are on two streams; name the one for the copy")
    handle = _core.handle_of_stream(stream) if stream is not None else next(iter(streams), 0)
    device = second.device if second.device >= 0 else first.device
    owners = [one.owner for one in layouts if one.owner is not None]
    _core.copy_boxes(device, first.box, second.box, handle, owners)
