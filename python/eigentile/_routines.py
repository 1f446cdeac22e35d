"""The library's routines, with their options in the order in which every framework passes them."""

from functools import lru_cache
from typing import Any

from . import _core, _errors
from ._results import Status

FUNCTIONS = ("matrix_exph", "matrix_logh", "matrix_powerh", "matrix_sqrth")
OPTIONS: dict[str, tuple[str, ...]] = {
    "cholesky": ("upper",),
    "cond": (),
    "eig": ("vectors",),
    "eigh": ("upper", "vectors"),
    "eigh_pencil": ("upper", "type", "begin", "end", "vectors"),
    "eigh_subset": ("upper", "begin", "end", "vectors"),
    "lstsq": ("rcond", "values"),
    "matmul": (),
    "matrix_rank": ("atol", "rcond", "hermitian", "epsilon"),
    "pinv": ("atol", "rcond", "hermitian", "epsilon"),
    "polar": (),
    "q_from_raw": ("full",),
    "qr": ("full", "vectors"),
    "qr_raw": (),
    "solve_triangular": ("upper", "unit_diagonal"),
    "svd": ("full", "vectors"),
    "svd_top": ("end", "vectors"),
} | dict.fromkeys(FUNCTIONS, ("exponent", "shift", "noise"))


def library_name(name: str) -> str:
    """To the library, these are the whole decomposition with further options or operands."""
    return {"eigh_pencil": "eigh", "eigh_subset": "eigh", "svd_top": "svd"}.get(name, name)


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
            kind, cause = _FAILURES[status]
            if name == "eigh_pencil" and kind is _errors.NotPositiveDefinite:
                cause = f"has a b that {cause}"
            error = kind(f"{library_name(name)}: {subject} {cause}")
            error.member = member if is_batch else None
            return error
    return None


_FAILURES: dict[int, tuple[type[_errors.Error], str]] = {
    Status.NON_FINITE: (_errors.NonFiniteInput, "contains NaN or Inf"),
    Status.NO_CONVERGENCE: (_errors.NumericalError, "made an iteration fail to converge"),
    Status.NOT_POSITIVE_DEFINITE: (_errors.NotPositiveDefinite, "is not positive definite"),
    Status.SINGULAR: (_errors.SingularMatrix, "is singular"),
    Status.STALLED: (_errors.ResourceError, "met a GPU kernel that gave up waiting for its other blocks"),
}
