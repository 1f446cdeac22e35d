"""The polar decomposition, and functions of a Hermitian matrix, for tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._results import FunctionEx, PolarEx, PolarResult
from . import _function_operators
from ._arguments import Matrices, call, read_matrices


def polar(A: Matrices) -> PolarResult:
    """A = U P. U has the shape of A and orthonormal columns or rows; P is positive semidefinite."""
    return PolarResult(*call(_function_operators.polar, None, read_matrices(A), False))


def polar_ex(A: Matrices) -> PolarEx:
    """As `polar`, with `info`."""
    return PolarEx(*call(_function_operators.polar, None, read_matrices(A), True))


def matrix_powerh(A: Matrices, p: float, *, shift: float = 0) -> Any:
    """As `eigentile.matrix_powerh`."""
    return _function("matrix_powerh", A, p, shift, False)[0]


def matrix_powerh_ex(A: Matrices, p: float, *, shift: float = 0) -> FunctionEx:
    """As `matrix_powerh`, with `info`."""
    return FunctionEx(*_function("matrix_powerh", A, p, shift, True))


def matrix_sqrth(A: Matrices, *, shift: float = 0) -> Any:
    """As `eigentile.matrix_sqrth`."""
    return _function("matrix_sqrth", A, 0.5, shift, False)[0]


def matrix_sqrth_ex(A: Matrices, *, shift: float = 0) -> FunctionEx:
    """As `matrix_sqrth`, with `info`."""
    return FunctionEx(*_function("matrix_sqrth", A, 0.5, shift, True))


def matrix_logh(A: Matrices, *, shift: float = 0) -> Any:
    """As `eigentile.matrix_logh`."""
    return _function("matrix_logh", A, 1, shift, False)[0]


def matrix_logh_ex(A: Matrices, *, shift: float = 0) -> FunctionEx:
    """As `matrix_logh`, with `info`."""
    return FunctionEx(*_function("matrix_logh", A, 1, shift, True))


def matrix_exph(A: Matrices, *, shift: float = 0) -> Any:
    """As `eigentile.matrix_exph`."""
    return _function("matrix_exph", A, 1, shift, False)[0]


def matrix_exph_ex(A: Matrices, *, shift: float = 0) -> FunctionEx:
    """As `matrix_exph`, with `info`."""
    return FunctionEx(*_function("matrix_exph", A, 1, shift, True))


def _function(name: str, matrices: Matrices, exponent: float, shift: float, info: bool) -> Sequence[Any]:
    a = read_matrices(matrices, square=True)
    # A matrix in half precision keeps its noise when it is widened.
    noise = torch.finfo((matrices if isinstance(matrices, Tensor) else matrices[0]).dtype).eps ** 0.5
    return call(_function_operators.functions[name], None, a, float(exponent), float(shift), noise, info)
