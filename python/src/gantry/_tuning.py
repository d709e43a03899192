"""The results of `gantry tune`."""

from typing import TYPE_CHECKING, Any

from . import _core
from ._core import Kernel, LaunchConfig, Source
from ._device import ordinal_of
from ._module import Options, Path, load_source, native_options, source_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TunedVariant:
    """The fastest variant that gave the right output."""

    def __init__(self, variant: _core.TunedVariant, source: Source, device: int) -> None:
        self._variant = variant
        self._source = source
        self._device = device
        self.kernel_name: str = variant.kernel_name
        self.problem_size: int = variant.problem_size
        self.microseconds: float = variant.microseconds

    def load(self) -> Kernel:
        """The kernel, with the tuned macros and template arguments."""
        module = load_source(self._source, self._variant.options, self._device)
        return module.kernel(self.kernel_name)

    def cover(self, *extents: int) -> LaunchConfig:
        """The tuned block and shared memory size, and a grid that covers this many elements."""
        return self._variant.cover(extents)

    def config(self) -> LaunchConfig:
        """The launch exactly as it was measured."""
        return self._variant.config()

    def value(self, parameter: str) -> str:
        """That of a parameter of the search."""
        return self._variant.value(parameter)


class TuningResults:
    """The contents of a results file."""

    def __init__(self, results: _core.TuningResults) -> None:
        self._results = results

    @staticmethod
    def read(path: Path) -> "TuningResults":
        return TuningResults(_core.TuningResults.read(path))

    def best(
        self,
        source: Path | Source,
        kernel: str,
        problem_size: int | dict[str, int],
        *,
        device: Any = None,
        **options: "Unpack[Options]",
    ) -> TunedVariant | None:
        """The best for the nearest size. None if no search had this source, options and GPU.

        A dict has the sizes by the names that `gantry tune --size` gave them.
        """
        code, ordinal = source_of(source), ordinal_of(device)
        variant = self._results.best(ordinal, code, kernel, problem_size, native_options(options))
        return None if variant is None else TunedVariant(variant, code, ordinal)
