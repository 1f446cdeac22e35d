# The binding. An operand is a DLPack array or capsule, or a list of them. A result is an array from the
# call's `memory`, or else a host array from its `from_dlpack` or of NumPy; for lists, a list of them.
from collections.abc import Callable, Sequence
from typing import Any, Protocol, type_check_only

version: str
# For jax.ffi, by platform.
xla_handlers: dict[str, Any]

# A framework's allocator, on the call's device and stream. None stands for a full device.
@type_check_only
class Memory(Protocol):
    # An array, its address, and its strides in elements. Those that were asked for save a copy.
    def result(
        self, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str, /
    ) -> tuple[Any, int, Sequence[int]] | None: ...
    # A block's owner, and its address.
    def workspace(self, size: int, /) -> tuple[Any, int] | None: ...

class Routine:
    def __init__(self, name: str, with_statuses: bool, /, **options: float | None) -> None: ...

class Call:
    def __init__(
        self,
        stream: int = 0,
        wait: bool = True,
        stay_on_host: bool = False,
        deterministic: bool = False,
        from_dlpack: Callable[[Any], Any] | None = None,
        memory: Memory | None = None,
        lends_workspace: bool = False,
    ) -> None: ...

# An array, with what DLPack does not say of it.
class Operand:
    @staticmethod
    def conjugated(array: object, /) -> Operand: ...
    @staticmethod
    def on_gpu(array: object, gpu: int, /) -> Operand: ...

def solve(routine: Routine, operands: tuple[Any, ...], call: Call, /) -> list[Any]: ...

# The shape, strides and type of each result.
def describe(
    routine: Routine, operands: tuple[Any, ...], /
) -> list[tuple[tuple[int, ...], tuple[int, ...], str]]: ...

class BudgetScope:
    def open(self, budget: str, /) -> None: ...
    def close(self) -> None: ...

def cpu_budget() -> int: ...
def set_cpu_budget(budget: str, /) -> None: ...
def set_framework_threads(threads: int, /) -> None: ...
def set_gpus(gpus: str, /) -> None: ...
def set_gpu_memory_limit(size: int, /) -> None: ...
def set_deterministic(enabled: bool, /) -> None: ...
def set_cache_directory(path: str, /) -> None: ...
def set_ledger(ledger: str, /) -> None: ...
def set_trace(path: str, events: int, /) -> None: ...
def write_trace() -> str: ...
def warm_up() -> None: ...

class StageReport:
    name: str
    cpu_tasks: int
    gpu_tasks: int
    cpu_seconds: float
    gpu_seconds: float
    launch_seconds: float
    transfer_seconds: float
    waiting_seconds: float

class DeviceReport:
    gpu: int | None
    tasks: int
    flops: float
    kernel_seconds: float
    launch_seconds: float
    transfer_seconds: float
    waiting_seconds: float
    bytes_received: int
    peak_memory: int

class Report:
    operation: str
    reason: str
    seconds: float
    startup_seconds: float
    scheduled: bool
    cpu_budget: int
    cpu_share: int
    cpu_tasks: int
    gpu_tasks: int
    devices: list[DeviceReport]
    stages: list[StageReport]

class MemoryUsage:
    in_use: int
    peak: int
    cached: int

def last_report() -> Report: ...
def memory_usage(gpu: int | None = None) -> MemoryUsage: ...
def pinned_memory_usage() -> MemoryUsage: ...
def reset_peak_memory() -> None: ...
def release_cached_memory() -> None: ...

class Distributed:
    def layout(self) -> tuple[tuple[int, int], tuple[int, int], str]: ...
    def adjoint(self) -> Distributed: ...
    def gather(self, root: int, /) -> Any: ...
    def to_block_cyclic(self, local: object, layout: Sequence[int], /) -> None: ...

class Ranks:
    def __init__(self, library: str, fortran_handle: int, /) -> None: ...
    def scatter(self, whole: object, root: int, tile: Sequence[int], /) -> Distributed: ...
    def from_block_cyclic(
        self, local: object, layout: Sequence[int], tile: Sequence[int], /
    ) -> Distributed: ...

def solve_distributed(routine: Routine, inputs: Sequence[Distributed], /) -> list[Any]: ...
def divide_among(ranks: Ranks | None) -> Ranks | None: ...
