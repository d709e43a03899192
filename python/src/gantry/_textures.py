"""Texture and surface objects."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from . import _core
from ._boxes import CudaArray, side_of
from ._errors import BadRequest
from ._values import HasHandle

Filter = Literal["nearest", "linear"]
Address = Literal["clamp", "border", "wrap", "mirror"]  # in the order of the library's


def _number_of(choice: str, choices: object) -> int:
    if choice not in get_args(choices):
        raise BadRequest(f"{choice!r} is none of {', '.join(get_args(choices))}")
    return get_args(choices).index(choice)


class Texture(HasHandle):
    """A texture object, for a `cudaTextureObject_t` parameter. It keeps its array alive.

    It reads a `CudaArray`, or device memory of any library: one dimension for `tex1Dfetch`, or two
    for `tex2D`. `address` is one mode, or one for each axis in the order of the array's shape. With
    `normalized_values`, integers of 8 or 16 bits are read as floats of at most 1. `channels` is
    the length of a last axis that counts as one element, if the array does not tell it.
    """

    def __init__(
        self,
        array: Any,
        *,
        filter: Filter = "nearest",  # noqa: A002
        address: Address | Sequence[Address] = "clamp",
        normalized_coordinates: bool = False,
        normalized_values: bool = False,
        border: float | Sequence[float] = 0.0,
        channels: int = 1,
    ) -> None:
        side = side_of(array, channels, "a texture's array")
        dimensions = len(side.shape) - (side.channels > 1)
        modes = [address] * dimensions if isinstance(address, str) else list(address)
        values = list(border) if isinstance(border, Sequence) else [border] * side.channels
        if side.device < 0:
            raise BadRequest("a texture's array must be on a device")
        if (len(modes), len(values)) != (dimensions, side.channels):
            raise BadRequest("a texture takes a mode for each axis, and a border for each channel")
        options = _core.TextureOptions(
            _number_of(filter, Filter) == 1,
            [_number_of(mode, Address) for mode in [*reversed(modes), "clamp", "clamp"][:3]],
            normalized_coordinates,
            normalized_values,
            [*values, 0.0, 0.0, 0.0][:4],
        )
        is_linear = dimensions == 1 and not isinstance(array, CudaArray)
        self._handle = _core.Handle.texture(
            side.device, side.box, side.element, side.channels, is_linear, options
        )
        self.array = array


class Surface(HasHandle):
    """A surface object, for a `cudaSurfaceObject_t` parameter. It keeps its array alive."""

    def __init__(self, array: CudaArray) -> None:
        if not isinstance(array, CudaArray):
            raise BadRequest(f"a surface takes a CudaArray, and not a {type(array).__name__}")
        self._handle = _core.Handle.surface(array._ordinal, array._box)
        self.array = array
