"""Cholesky factors, triangular systems, pseudo-inverses, ranks and condition numbers, for tensors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._framework import each, first
from .._results import FunctionEx
from . import _composed_operators as operators
from ._arguments import Matrices, Out, call, deliver_one, one, read_matrices, read_pair, stands_in
from ._operator import Operator

_types: Any = torch.return_types
Tolerance = float | Tensor | None


@stands_in
def cholesky(input: Matrices, *, upper: bool = False, out: Tensor | None = None) -> Any:
    """The lower triangular L with A = L L^H, or the upper triangular L^H. It reads that triangle of A."""
    return call(operators.cholesky, one(out), read_matrices(input, square=True), bool(upper), False)[0]


@stands_in
def cholesky_ex(input: Matrices, *, upper: bool = False, check_errors: bool = False, out: Out = None) -> Any:
    """As `cholesky`, with `info`. That is an `eigentile.Status`, where PyTorch's is the order of a minor."""
    a = read_matrices(input, square=True)
    factors, info = call(operators.cholesky, out, a, bool(upper), True)
    if check_errors and info.any():
        cholesky(a, upper=upper)  # to raise its error
    return _types.linalg_cholesky_ex((factors, info))


@stands_in
def solve_triangular(
    input: Matrices,
    B: Matrices,
    *,
    upper: bool,
    left: bool = True,
    unitriangular: bool = False,
    out: Tensor | None = None,
) -> Any:
    """The X with A X = B, or without `left` X A = B.

    Like PyTorch's it neither waits nor raises. X is NaN if A is singular, or if it reads NaN or Inf.
    """
    x = solve_triangular_ex(input, B, upper=upper, left=left, unitriangular=unitriangular).result
    return deliver_one(x, out)


def solve_triangular_ex(
    input: Matrices, B: Matrices, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> FunctionEx:
    """As `solve_triangular`, with `info`."""

    def turned(x: Any) -> Any:
        return x if left else x.mT if isinstance(x, Tensor) else [member.mT for member in x]

    a, b = read_pair(turned(input), turned(B))
    x, info = call(
        operators.solve_triangular, None, a, b, bool(upper) == bool(left), bool(unitriangular), True
    )
    return FunctionEx(turned(x), info)


@stands_in
def pinv(
    input: Matrices,
    rcond: Tolerance = None,
    hermitian: bool = False,
    *,
    atol: Tolerance = None,
    rtol: Tolerance = None,
    out: Tensor | None = None,
) -> Any:
    """The Moore-Penrose inverse, with the singular values that `matrix_rank` counts. `rcond` is `rtol`."""
    rtol = rtol if rcond is None else rcond
    if isinstance(atol, Tensor) or isinstance(rtol, Tensor):
        return torch.linalg.pinv(input, atol=atol, rtol=rtol, hermitian=hermitian, out=out)
    return _with_cutoff(operators.pinv, input, atol, rtol, hermitian, False, out)[0]


def pinv_ex(
    input: Matrices, *, atol: float | None = None, rtol: float | None = None, hermitian: bool = False
) -> FunctionEx:
    """As `pinv`, with `info`."""
    return FunctionEx(*_with_cutoff(operators.pinv, input, atol, rtol, hermitian, True))


@stands_in
def matrix_rank(
    input: Matrices,
    tol: Tolerance = None,
    hermitian: bool = False,
    *,
    atol: Tolerance = None,
    rtol: Tolerance = None,
    out: Tensor | None = None,
) -> Any:
    """How many singular values exceed both `atol`, and `rtol` times the largest. `tol` is an `atol` alone.

    With neither, `rtol` is max(m, n) epsilon, but the longer side cannot raise it beyond epsilon^(2/3).
    """
    if isinstance(tol, Tensor):
        return torch.linalg.matrix_rank(input, tol, hermitian, out=out)
    if isinstance(atol, Tensor) or isinstance(rtol, Tensor):
        return torch.linalg.matrix_rank(input, atol=atol, rtol=rtol, hermitian=hermitian, out=out)
    cutoff = (atol, rtol) if tol is None else (tol, 0.0)
    return _with_cutoff(operators.matrix_rank, input, *cutoff, hermitian, False, out)[0]


def matrix_rank_ex(
    input: Matrices, *, atol: float | None = None, rtol: float | None = None, hermitian: bool = False
) -> FunctionEx:
    """As `matrix_rank`, with `info`."""
    return FunctionEx(*_with_cutoff(operators.matrix_rank, input, atol, rtol, hermitian, True))


def _with_cutoff(
    operator: Operator,
    matrices: Matrices,
    atol: float | None,
    rtol: float | None,
    hermitian: bool,
    info: bool,
    out: Tensor | None = None,
) -> Sequence[Any]:
    a = read_matrices(matrices, square=hermitian)
    cutoff = max(float(atol or 0), 0.0), None if rtol is None else max(float(rtol), 0.0)
    return call(operator, one(out), a, *cutoff, bool(hermitian), torch.finfo(first(a).dtype).eps, info)


@stands_in
def cond(input: Matrices, p: Any = None, *, out: Tensor | None = None) -> Any:
    """The largest singular value over the least, or for p = -2 the reciprocal. Other norms are PyTorch's."""
    a = read_matrices(input)
    if p not in (None, 2, -2) or 0 in first(a).shape[-2:]:
        return each(lambda x: torch.linalg.cond(x, p, out=out), a)
    (ratio,) = call(operators.cond, None, a, False)
    return deliver_one(each(torch.reciprocal, ratio) if p == -2 else ratio, out)


def cond_ex(input: Matrices) -> FunctionEx:
    """As `cond`, with `info`."""
    return FunctionEx(*call(operators.cond, None, read_matrices(input), True))
