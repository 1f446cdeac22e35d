"""What the process lets the library use. Each setter overrides its environment variable."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from . import _core, _threadpoolctl
from ._torch_threads import follow_torch_threads


@contextmanager
def cpu_budget(budget: int | str) -> Iterator[None]:
    """Replaces the CPU budget inside a `with` block. It takes what `set_cpu_budget` takes.

    The budget belongs to the process: of several open blocks, on any threads, the newest counts.
    """
    scope = _core.BudgetScope()
    scope.open(str(budget))
    try:
        yield
    finally:
        scope.close()


def get_cpu_budget() -> int:
    """The most threads that may compute at once."""
    follow_torch_threads()
    return _core.cpu_budget()


def set_cpu_budget(budget: int | str) -> None:
    """EIGENTILE_CPU_BUDGET: "auto", a number of cores, a percentage such as "50%", or 0 for GPU only.

    It replaces a limit that threadpoolctl has set.
    """
    _core.set_cpu_budget(str(budget))
    _threadpoolctl.set_limit(None)


def set_gpus(gpus: str | Iterable[int]) -> None:
    """EIGENTILE_GPUS: "auto", "all", "none", or the ordinals of the GPUs that may be used."""
    _core.set_gpus(gpus if isinstance(gpus, str) else ",".join(map(str, gpus)) or "none")


def set_gpu_memory_limit(size: int) -> None:
    """EIGENTILE_GPU_MEMORY: the most bytes that the library may hold on each GPU."""
    _core.set_gpu_memory_limit(size)


def set_deterministic(enabled: bool) -> None:
    """EIGENTILE_DETERMINISTIC: the same bits from host data, whatever the budget and the load."""
    _core.set_deterministic(bool(enabled))


def set_cache_directory(path: str | os.PathLike[str]) -> None:
    """EIGENTILE_CACHE_DIR: where measured task speeds are kept between runs."""
    _core.set_cache_directory(os.fspath(path))


def set_ledger(ledger: str | os.PathLike[str]) -> None:
    """EIGENTILE_LEDGER: the directory through which processes agree on their shares, or "off"."""
    _core.set_ledger(os.fspath(ledger))


def set_trace(path: str | os.PathLike[str] | None, events: int = 65536) -> None:
    """EIGENTILE_TRACE: begins a timeline of the last `events` events, written at exit. None ends it."""
    _core.set_trace("" if path is None else os.fspath(path), events)


def write_trace() -> str:
    """Writes the timeline now, and returns the file's name."""
    return _core.write_trace()


def warm_up() -> None:
    """Starts the worker threads, and the GPU that host data would use if there is one."""
    follow_torch_threads()
    _core.warm_up()
