"""Compiles CUDA kernels, and launches them with every argument checked.

    vadd = gantry.load("vadd.cu").kernel("vadd")
    vadd.launch(gantry.cover(n), a, 2.0, b, c, n)

Compiling, signatures, packing and `DryRun` need no GPU.
"""

import atexit
import os
import sys

from . import _core, _errors, _log, _values
from ._arrays import pointer, strided, untyped
from ._boxes import CudaArray, PitchedBuffer, copy
from ._core import (
    BoundsVerdict,
    CacheUsage,
    Field,
    Image,
    Kernel,
    LaunchConfig,
    Signature,
    Source,
    Variable,
    cache_usage,
    configure_cache,
    cover,
    prune_cache,
)
from ._device import Buffer, Device, Stream
from ._dry_run import DryRun
from ._errors import (
    ArgumentsRefused,
    BadInput,
    BadLaunch,
    BadRequest,
    CompileFailed,
    ContextLost,
    DriverFailed,
    Error,
    LibraryMissing,
    NoDevice,
    NotFound,
    OutOfMemory,
    TimedOut,
)
from ._module import Module, Reload, compile, load, watch
from ._textures import Surface, Texture
from ._tuning import TunedVariant, TuningResults
from ._values import unchecked

__version__: str = _core.version

__all__ = [
    "CudaArray",
    "PitchedBuffer",
    "Surface",
    "Texture",
    "copy",
    "ArgumentsRefused",
    "BadInput",
    "BadLaunch",
    "BadRequest",
    "BoundsVerdict",
    "Buffer",
    "CacheUsage",
    "CompileFailed",
    "ContextLost",
    "Device",
    "DriverFailed",
    "DryRun",
    "Error",
    "Field",
    "Image",
    "Kernel",
    "LaunchConfig",
    "LibraryMissing",
    "Module",
    "NoDevice",
    "NotFound",
    "OutOfMemory",
    "Reload",
    "Signature",
    "Source",
    "Stream",
    "TimedOut",
    "TunedVariant",
    "TuningResults",
    "Variable",
    "cache_usage",
    "compile",
    "configure_cache",
    "cover",
    "load",
    "pointer",
    "prune_cache",
    "strided",
    "unchecked",
    "untyped",
    "watch",
]

_core.connect(
    _values.convert,
    _errors.exception_for,
    _log.logger.log,
    [folder for folder in sys.path if os.path.isabs(folder)],
)
_log.follow_logger()
atexit.register(_core.close_log)
os.register_at_fork(after_in_child=_core.forget_workers)
