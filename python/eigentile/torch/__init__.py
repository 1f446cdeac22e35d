"""The solvers with the interface of torch.linalg, for autograd, torch.compile, vmap and torch.func.

An `_ex` form adds `info`, an `eigentile.Status` for each matrix, and does not raise for a matrix that fails.
Every solver takes a list of matrices of any sizes too, and each part of its answer is then a list.
The other functions of torch.linalg are PyTorch's own.
"""

from collections.abc import Sequence
from types import BuiltinFunctionType
from typing import Any

import torch
from torch import Tensor

from .. import _linalg, _results
from .._framework import each
from .._subsets import Indices, Interval, checked_interval, eigh_routine, top_count, within
from . import _operators, _tensors
from ._arguments import (
    Matrices,
    Out,
    call,
    deliver,
    deliver_one,
    is_upper,
    one,
    read_matrices,
    read_pair,
    refuse_for_lists,
    stands_in,
    write,
)
from ._composed import (
    cholesky,
    cholesky_ex,
    cond,
    cond_ex,
    matrix_rank,
    matrix_rank_ex,
    pinv,
    pinv_ex,
    solve_triangular,
    solve_triangular_ex,
)
from ._framework import TYPES, widen_half
from ._functions import (
    matrix_exph,
    matrix_exph_ex,
    matrix_logh,
    matrix_logh_ex,
    matrix_powerh,
    matrix_powerh_ex,
    matrix_sqrth,
    matrix_sqrth_ex,
    polar,
    polar_ex,
)
from ._operator import BY_NAME

__all__ = [
    "LinAlgError",
    "cholesky",
    "cholesky_ex",
    "cond",
    "cond_ex",
    "eig",
    "eig_ex",
    "eigh",
    "eigh_ex",
    "eigvals",
    "eigvals_ex",
    "eigvalsh",
    "eigvalsh_ex",
    "lstsq",
    "lstsq_ex",
    "matmul",
    "matrix_exph",
    "matrix_exph_ex",
    "matrix_logh",
    "matrix_logh_ex",
    "matrix_powerh",
    "matrix_powerh_ex",
    "matrix_rank",
    "matrix_rank_ex",
    "matrix_sqrth",
    "matrix_sqrth_ex",
    "pinv",
    "pinv_ex",
    "polar",
    "polar_ex",
    "qr",
    "qr_ex",
    "solve_triangular",
    "solve_triangular_ex",
    "svd",
    "svd_ex",
    "svdvals",
    "svdvals_ex",
]

LinAlgError = torch.linalg.LinAlgError
_types: Any = torch.return_types


@stands_in
def eigh(
    input: Matrices,
    UPLO: str = "L",
    *,
    b: Matrices | None = None,
    type: int = 1,
    subset_by_index: Indices = None,
    subset_by_value: Interval = None,
    out: Out = None,
) -> Any:
    """(eigenvalues, eigenvectors) of a symmetric or Hermitian matrix, of which one triangle is read.

    The further keywords are those of `eigentile.eigh`.
    """
    return _types.linalg_eigh(_eigh(input, UPLO, True, False, b, type, subset_by_index, subset_by_value, out))


def eigh_ex(
    input: Matrices,
    UPLO: str = "L",
    *,
    b: Matrices | None = None,
    type: int = 1,
    subset_by_index: Indices = None,
) -> _results.EigenEx:
    """As `eigh`, with `info`."""
    return _results.EigenEx(*_eigh(input, UPLO, True, True, b, type, subset_by_index, None, None))


@stands_in
def eigvalsh(
    input: Matrices,
    UPLO: str = "L",
    *,
    b: Matrices | None = None,
    type: int = 1,
    subset_by_index: Indices = None,
    subset_by_value: Interval = None,
    out: Tensor | None = None,
) -> Any:
    """The eigenvalues of `eigh`, ascending."""
    return _eigh(input, UPLO, False, False, b, type, subset_by_index, subset_by_value, one(out))[0]


def eigvalsh_ex(
    input: Matrices,
    UPLO: str = "L",
    *,
    b: Matrices | None = None,
    type: int = 1,
    subset_by_index: Indices = None,
) -> _results.EigenvaluesEx:
    """As `eigvalsh`, with `info`."""
    return _results.EigenvaluesEx(*_eigh(input, UPLO, False, True, b, type, subset_by_index, None, None))


def _eigh(
    a: Matrices,
    uplo: str,
    with_vectors: bool,
    info: bool,
    b: Matrices | None,
    kind: int,
    by_index: Indices,
    by_value: Interval,
    out: Out,
) -> Sequence[Any]:
    operands = (read_matrices(a, square=True),) if b is None else read_pair(a, b, square=True)
    name, options = eigh_routine(operands[0], is_upper(uplo), with_vectors, b is not None, kind, by_index)
    if by_value is None:
        return call(BY_NAME[name], out, *operands, *options, info)
    for operand in operands:
        interval = checked_interval(operand, by_value, by_index)
    if type(operands[0]) is list:
        refuse_for_lists(out)
    return deliver(within(interval, call(BY_NAME[name], None, *operands, *options, info)), out)


@stands_in
def eig(input: Matrices, *, out: Out = None) -> Any:
    """(eigenvalues, eigenvectors), both complex, of any square matrix."""
    return _types.linalg_eig(call(_operators.eig, out, read_matrices(input, square=True), True, False))


def eig_ex(input: Matrices) -> _results.EigenEx:
    """As `eig`, with `info`."""
    return _results.EigenEx(*call(_operators.eig, None, read_matrices(input, square=True), True, True))


@stands_in
def eigvals(input: Matrices, *, out: Tensor | None = None) -> Any:
    """The eigenvalues of `eig`."""
    return call(_operators.eig, one(out), read_matrices(input, square=True), False, False)[0]


def eigvals_ex(input: Matrices) -> _results.EigenvaluesEx:
    """As `eigvals`, with `info`."""
    return _results.EigenvaluesEx(*call(_operators.eig, None, read_matrices(input, square=True), False, True))


@stands_in
def svd(
    A: Matrices,
    full_matrices: bool = True,
    *,
    k: int | None = None,
    driver: str | None = None,
    out: Out = None,
) -> Any:
    """(U, S, Vh), with S descending. With `k`, only the k largest triplets. `driver` has no effect."""
    return _types.linalg_svd(_svd(A, bool(full_matrices), True, False, k, out))


def svd_ex(A: Matrices, full_matrices: bool = True, *, k: int | None = None) -> _results.SVDEx:
    """As `svd`, with `info`."""
    return _results.SVDEx(*_svd(A, bool(full_matrices), True, True, k, None))


@stands_in
def svdvals(
    A: Matrices, *, k: int | None = None, driver: str | None = None, out: Tensor | None = None
) -> Any:
    """The singular values, descending: all, or the `k` largest. `driver` has no effect."""
    return _svd(A, False, False, False, k, one(out))[0]


def svdvals_ex(A: Matrices, *, k: int | None = None) -> _results.SingularValuesEx:
    """As `svdvals`, with `info`."""
    return _results.SingularValuesEx(*_svd(A, False, False, True, k, None))


def _svd(
    matrices: Matrices, full: bool, with_vectors: bool, info: bool, k: int | None, out: Out
) -> Sequence[Any]:
    a = read_matrices(matrices)
    if k is None:
        return call(_operators.svd, out, a, full, with_vectors, info)
    return call(_operators.svd_top, out, a, top_count(a, k), with_vectors, info)


@stands_in
def qr(A: Matrices, mode: str = "reduced", *, out: Out = None) -> Any:
    """(Q, R). `mode` is "reduced", "complete", or "r" for an empty Q."""
    return _types.linalg_qr(deliver(_qr(A, mode, False, out), out))


def qr_ex(A: Matrices, mode: str = "reduced") -> _results.QREx:
    """As `qr`, with `info`."""
    return _results.QREx(*_qr(A, mode, True))


def _qr(matrices: Matrices, mode: str, info: bool, out: Out = None) -> Sequence[Any]:
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    a = read_matrices(matrices)
    outputs = write(_operators.qr, out and out[mode == "r" :], a, mode == "complete", mode != "r", info)
    return (each(lambda x: x.new_empty(0), a), *outputs) if mode == "r" else outputs


@stands_in
def lstsq(
    input: Matrices, b: Matrices, rcond: float | None = None, *, driver: str | None = None, out: Out = None
) -> Any:
    """(solution, residuals, rank, singular_values), on any device.

    `residuals` is empty unless A has more rows than columns and all its matrices have full rank.
    By default a column is dropped only if it depends on the others to within rounding, whatever its units
    and the number of rows. With `rcond`, singular values up to `rcond` times the largest count as zero.
    The driver "gels" ignores `rcond` and cuts off only exact zeros. As in PyTorch, only "gelsd" and
    "gelss" give singular values.
    """
    driver = driver and driver.lower()
    with_values = driver in ("gelsd", "gelss")
    if driver == "gels":
        rcond = 0.0
    if not isinstance(input, Tensor):
        refuse_for_lists(out)
        return _types.linalg_lstsq(_linalg.solve_lstsq(read_matrices(input), b, rcond, False, with_values))
    x, residuals, rank, s = _lstsq(input, b, rcond, with_values, False, out)
    if not with_values:
        s = s.reshape(0)
    if input.shape[-2] <= input.shape[-1] or (
        _tensors.can_read(rank) and not _linalg.has_full_rank(rank, input.shape[-1])
    ):
        residuals = residuals.reshape(-1)[:0]
    return _types.linalg_lstsq(deliver((x, residuals, rank, s), out))


def lstsq_ex(input: Matrices, b: Matrices, rcond: float | None = None) -> _results.LstsqEx:
    """As `lstsq`, with `info`. No shape depends on the data: a tall matrix has residuals at any rank."""
    if not isinstance(input, Tensor):
        return _linalg.lstsq_ex(read_matrices(input), b, rcond)
    return _results.LstsqEx(*_lstsq(input, b, rcond, True, True))


def _lstsq(
    a: Tensor, b: Any, rcond: float | None, with_values: bool, info: bool, out: Out = None
) -> Sequence[Tensor]:
    a, b = read_matrices(a), widen_half(b)
    is_vector = b.dim() == 1 or b.shape == a.shape[:-1]
    columns = b[..., None] if is_vector else b
    if b.dtype != a.dtype or columns.dim() < 2 or columns.shape[-2] != a.shape[-2]:
        raise RuntimeError(f"lstsq: A of {a.dtype}, {a.shape} does not fit B of {b.dtype}, {b.shape}")
    if rcond is not None and rcond < 0:
        rcond = torch.finfo(a.dtype).eps / 2
    # The shapes of the residuals, and of a vector's solution, are not those that the library writes.
    is_direct = a.shape[:-2] == columns.shape[:-2]
    targets = (
        (None if is_vector else out[0], None, out[2], out[3] if with_values else None)
        if out and is_direct
        else None
    )
    x, *rest = write(_operators.lstsq, targets, a, columns, rcond, with_values, info)
    return (x[..., 0] if is_vector else x, *rest)


@stands_in
def matmul(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The product of `torch.matmul`. Neither it nor its gradient expands a broadcast operand.

    Other types than the solvers', and products under autocast, are left to PyTorch.
    """
    a, b = input, other
    if a.dtype not in TYPES or a.dtype != b.dtype or a.dim() == 0 or b.dim() == 0 or _under_autocast(a):
        return torch.matmul(a, b, out=out)
    if a.dim() > 1 and b.dim() > 1:
        return call(_operators.matmul, one(out), a, b)[0]
    (product,) = _operators.matmul(a if a.dim() > 1 else a[None], b if b.dim() > 1 else b[:, None])
    if a.dim() == 1:
        product = product.squeeze(-2)
    if b.dim() == 1:
        product = product.squeeze(-1)
    return deliver_one(product, out)


def _under_autocast(a: Tensor) -> bool:
    return a.dtype == torch.float32 and torch.is_autocast_enabled("cuda" if a.is_cuda else "cpu")


_OTHERS = {
    name: function
    for name, function in vars(torch.linalg).items()
    if isinstance(function, BuiltinFunctionType) and not name.startswith("_") and name not in __all__
}
globals().update(_OTHERS)
__all__.extend(_OTHERS)
