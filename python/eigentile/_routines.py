"""The library's routines, with their options in the order in which every framework passes them."""

from functools import lru_cache
from typing import Any

from . import _core, _errors
from ._results import Status

FUNCTIONS = ("matrix_exph", "matrix_logh", "matrix_powerh", "matrix_sqrth")
OPTIONS: dict[str, tuple[str, ...]] = {
    "eig": ("vectors",),
    "eigh": ("upper", "vectors"),
    "eigh_subset": ("upper", "begin", "end", "vectors"),
    "lstsq": ("rcond", "values"),
    "matmul": (),
    "polar": (),
    "qr": ("full", "vectors"),
    "qr_raw": (),
    "svd": ("full", "vectors"),
    "svd_top": ("end", "vectors"),
} | dict.fromkeys(FUNCTIONS, ("exponent", "shift", "noise"))


def library_name(name: str) -> str:
    """To the library, a subset is an option of the whole decomposition."""
    return {"eigh_subset": "eigh", "svd_top": "svd"}.get(name, name)


@lru_cache(maxsize=256)
def routine(name: str, *arguments: Any) -> _core.Routine:
    """The arguments are the options, and then whether the statuses are a last result."""
    *options, info = arguments
    return _core.Routine(library_name(name), info, **dict(zip(OPTIONS[name], options, strict=True)))


def waits(name: str, info: bool) -> bool:
    """A call on a GPU waits only in order to raise."""
    return not info and name != "matmul"


def first_failure(name: str, statuses: list[int], is_batch: bool = True) -> _errors.Error | None:
    """What the plain form raises, for a call that had to be made with statuses."""
    for member, status in enumerate(statuses):
        if status != Status.OK:
            subject = f"member {member}" if is_batch else "the input"
            error = _FAILURES[status][0](f"{library_name(name)}: {subject} {_FAILURES[status][1]}")
            error.member = member if is_batch else None
            return error
    return None


_FAILURES: dict[int, tuple[type[_errors.Error], str]] = {
    Status.NON_FINITE: (_errors.NonFiniteInput, "contains NaN or Inf"),
    Status.NO_CONVERGENCE: (_errors.NumericalError, "made an iteration fail to converge"),
    Status.NOT_POSITIVE_DEFINITE: (_errors.NotPositiveDefinite, "is not positive definite"),
    Status.STALLED: (_errors.ResourceError, "met a GPU kernel that gave up waiting for its other blocks"),
}
