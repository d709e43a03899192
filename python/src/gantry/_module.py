"""Compiling and loading."""

import dataclasses
import importlib
import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _core
from ._arrays import check_unmasked, element_for
from ._core import Image, Kernel, Source
from ._device import numpy_type, ordinal_of
from ._errors import BadRequest
from ._log import follow_logger, logger
from ._values import from_records

if TYPE_CHECKING:
    from typing_extensions import Unpack

Path = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The keywords of `compile`, which are the fields of `CompileOptions` in C++."""

    arch: str
    include_dirs: Iterable[Path]
    defines: Mapping[str, object]
    fast_math: bool
    options: Iterable[str]
    instantiate: Iterable[str]
    headers: Mapping[str, str]
    time_limit: float
    use_cache: bool
    compiler: Literal["auto", "nvrtc", "nvcc"]


def _listed(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def _macro_text(value: object) -> str:
    if value is None:
        return ""
    return str(int(value)) if isinstance(value, bool) else str(value)


def native_options(given: Options) -> _core.CompileOptions:
    if unknown := given.keys() - Options.__annotations__.keys():
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"there is no option {', '.join(sorted(unknown))}; there are {known}")
    return _core.CompileOptions(
        given.get("arch", ""),
        _listed(given.get("include_dirs", ())),
        [(name, _macro_text(value)) for name, value in given.get("defines", {}).items()],
        given.get("fast_math", False),
        _listed(given.get("options", ())),
        _listed(given.get("instantiate", ())),
        list(given.get("headers", {}).items()),
        math.ceil(1000 * min(given.get("time_limit", 0), 1e9)),
        given.get("use_cache", True),
        given.get("compiler", "auto"),
    )


def _checked_path(path: Path) -> Path:
    if isinstance(path, str) and "__global__" in path:
        raise BadRequest("that is code, and not a path; pass gantry.Source.text(code)")
    return path


def source_of(source: Path | Source) -> Source:
    return source if isinstance(source, Source) else Source.file(_checked_path(source))


def compile(source: Path | Source, **options: "Unpack[Options]") -> Image:
    """Compiles a file or a `Source`, or takes the result from the cache. It needs no GPU.

    arch          such as "sm_90"; by default sm_75, and for `load` that of the GPU
    include_dirs  folders to search for headers
    defines       macros, such as {"TILE": 16, "T": "float"}; True is 1
    headers       the texts of headers in memory, by name
    instantiate   kernel templates, such as ["scale<float>"]
    fast_math, options, use_cache, compiler, and time_limit in seconds
    """
    follow_logger()
    return _core.compile(source_of(source), native_options(options))


class Module:
    """Code that is loaded on a GPU. A launch with arrays of another GPU loads it there too."""

    def __init__(self, load_on: Callable[[int], _core.LoadedModule], home: int) -> None:
        self._load_on = load_on
        self._home = home
        self._lock = threading.RLock()
        self._writes: dict[str, Callable[[_core.LoadedModule], None]] = {}
        self._loaded = {home: load_on(home)}

    def _on(self, ordinal: int) -> _core.LoadedModule:
        with self._lock:
            if ordinal not in self._loaded:
                loaded = self._load_on(ordinal)
                for write in self._writes.values():
                    write(loaded)
                self._loaded[ordinal] = loaded
            return self._loaded[ordinal]

    def __repr__(self) -> str:
        return f"<gantry.Module {self.image.name} on device {self._home}>"

    @property
    def image(self) -> Image:
        """The code, as it was first loaded."""
        return self._loaded[self._home].image

    def kernel(self, name: str) -> Kernel:
        """Finds a kernel by its name or symbol. Keep it, instead of finding it for each launch."""
        follow_logger()
        return Kernel(lambda ordinal: self._on(ordinal).kernel(name), self._home)

    def set(self, name: str, value: Any) -> None:
        """Writes a whole __constant__ or __device__ variable, after the work on every stream.

        The value is a NumPy array, or anything that a kernel takes. Every GPU's copy gets it.
        """
        check_unmasked(value)
        is_array = hasattr(value, "__array_interface__") and hasattr(value, "ndim")
        if is_array and value.ndim != 0 and not value.dtype.names:
            data, element, shape = value.tobytes(), element_for(value.dtype), list(value.shape)

            def write(loaded: _core.LoadedModule) -> None:
                loaded.set_array(name, data, element, shape)
        else:
            if is_array and value.dtype.names:
                value = from_records(value.copy(), self._on(self._home).shape_of(name))
            elif is_array:
                value = value[()]

            def write(loaded: _core.LoadedModule) -> None:
                loaded.set_value(name, value)

        with self._lock:
            for ordinal, loaded in self._loaded.items():
                _core.wait_for_device(ordinal)
                write(loaded)
            self._writes[name] = write

    def get(self, name: str, device: Any = None) -> Any:
        """Reads a variable as a NumPy array or number, after the work on every stream.

        A struct comes as its bytes, of which `view` makes a record.
        """
        ordinal = self._home if device is None else ordinal_of(device)
        _core.wait_for_device(ordinal)
        data, element, shape = self._on(ordinal).read(name)
        values = importlib.import_module("numpy").frombuffer(data, numpy_type(element or "uint8"))
        return values.reshape(shape if element else [*shape, -1]).copy()[()]


def load_source(source: Source, options: _core.CompileOptions, home: int) -> Module:
    def load_on(ordinal: int) -> _core.LoadedModule:
        arch = options.arch or _core.compile_arch(ordinal)
        return _core.LoadedModule.load(ordinal, _core.compile(source, options.for_arch(arch)))

    return Module(load_on, home)


def load(
    code: Path | Source | Image, *, device: Any = None, **options: "Unpack[Options]"
) -> Module:
    """Loads an `Image` or a compiled file, or compiles a source as `compile` does and loads that.

    The default device is the current one of PyTorch or CuPy, or else the first.
    """
    follow_logger()
    opened = code if isinstance(code, Source | Image) else _core.open_file(_checked_path(code))
    if isinstance(opened, Source):
        return load_source(opened, native_options(options), ordinal_of(device))
    if options:
        raise BadRequest(f"{opened.name} is compiled already, so it takes no {', '.join(options)}")
    image = opened
    return Module(lambda ordinal: _core.LoadedModule.load(ordinal, image), ordinal_of(device))


@dataclasses.dataclass(frozen=True)
class Reload:
    """The outcome of one change to a watched file."""

    error: str | None
    """Why the new version was rejected, and the old kernels keep running."""

    log: str
    """The compiler's warnings."""


def _report_reloads(watched: "weakref.ref[Module]", on_reload: Callable[[Reload], object]) -> None:
    while (module := watched()) is not None:
        outcomes = module._loaded[module._home].take_reloads()
        del module
        for error, log in outcomes:
            try:
                on_reload(Reload(error, log))
            except Exception:
                logger.exception("on_reload failed")
        time.sleep(0.05)


def watch(
    path: Path,
    *,
    on_reload: Callable[[Reload], object] | None = None,
    keep_variables: bool = True,
    device: Any = None,
    **options: "Unpack[Options]",
) -> Module:
    """As `load`, and its kernels launch the latest version of the file and its headers.

    A version is used only if it compiles and keeps the kernels' parameter types. `on_reload` is
    called on another thread after each attempt. A `__device__` variable that kernels have changed
    keeps its value, unless `keep_variables` is false.
    """
    follow_logger()
    source, native = source_of(path), native_options(options)

    def load_on(ordinal: int) -> _core.LoadedModule:
        chosen = native.for_arch(native.arch or _core.compile_arch(ordinal))
        first = _core.compile(source, chosen)
        return _core.LoadedModule.watch(
            ordinal, os.path.abspath(path), chosen, first, keep_variables
        )

    module = Module(load_on, ordinal_of(device))
    if on_reload is not None:
        arguments = (weakref.ref(module), on_reload)
        threading.Thread(target=_report_reloads, args=arguments, daemon=True).start()
    return module
