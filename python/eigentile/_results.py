"""What the solvers return. A field is a list of arrays if the input was a list of matrices."""

from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

# Of NumPy, PyTorch, CuPy or JAX. None of their types can be named without requiring its package.
Array: TypeAlias = Any


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


class PolarResult(NamedTuple):
    U: Array
    P: Array


class EigenEx(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array
    info: Array


class EigenvaluesEx(NamedTuple):
    eigenvalues: Array
    info: Array


class QREx(NamedTuple):
    Q: Array
    R: Array
    info: Array


class REx(NamedTuple):
    R: Array
    info: Array


class SVDEx(NamedTuple):
    U: Array
    S: Array
    Vh: Array
    info: Array


class SingularValuesEx(NamedTuple):
    S: Array
    info: Array


class PolarEx(NamedTuple):
    U: Array
    P: Array
    info: Array


class FunctionEx(NamedTuple):
    result: Array
    info: Array


class LstsqEx(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array
    info: Array


class Status(IntEnum):
    """The values of `info`, which the `_ex` forms return for each matrix."""

    OK = 0
    NON_FINITE = 1
    NO_CONVERGENCE = 2
    STALLED = 5
    NOT_POSITIVE_DEFINITE = 7
    SINGULAR = 8
