"""Caps the CPU budget "auto" by `torch.set_num_threads`.

PyTorch shows its number of threads, but not whether the program chose it. So any number counts as chosen
unless PyTorch would have started with it.
"""

import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from . import _core

_CPUS = Path("/sys/devices/system/cpu")
_PINNING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")


def follow_torch_threads() -> None:
    """Precedes every call on host data. A program that has not imported PyTorch has not configured it."""
    get_num_threads = getattr(sys.modules.get("torch"), "get_num_threads", None)
    if get_num_threads is not None:
        threads = get_num_threads()
        _core.set_framework_threads(0 if threads in _default_threads() else threads)


@cache
def _default_threads() -> frozenset[int]:
    """What PyTorch may start with: a thread for each physical core, or what a variable asks for.

    Builds differ in whether they count the machine's cores or the process's, and in whether a variable can
    exceed that count.
    """
    counts = {_physical_cores(range(os.cpu_count() or 1))}
    # An OpenMP runtime that pins threads has narrowed the mask since PyTorch read it.
    if not any(name in os.environ for name in _PINNING_VARIABLES):
        counts.add(_physical_cores(os.sched_getaffinity(0)))
    for name in ("MKL_NUM_THREADS", "OMP_NUM_THREADS"):
        text = os.environ.get(name, "").partition(",")[0].strip()
        if text.isdecimal() and (asked := int(text)) > 0:
            return frozenset({asked, *(min(asked, count) for count in counts)})
    return frozenset(counts)


def _physical_cores(cpus: Iterable[int]) -> int:
    siblings = (_CPUS / f"cpu{cpu}/topology/thread_siblings_list" for cpu in cpus)
    return len({path.read_text() if path.exists() else path for path in siblings})
