"""The solvers with the interface of torch.linalg, for autograd, torch.compile, vmap and torch.func.

An `_ex` form adds `info`, an `eigentile.Status` for each matrix, and does not raise for a matrix that fails.
Every solver takes a list of matrices of any sizes too, and each part of its answer is then a list.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _linalg, _results
from .._framework import each
from . import _operators, _tensors
from ._framework import FRAMEWORK, TYPES, follow_autocast
from ._operator import Operator

__all__ = [
    "LinAlgError",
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
    "qr",
    "qr_ex",
    "svd",
    "svd_ex",
    "svdvals",
    "svdvals_ex",
]

LinAlgError = torch.linalg.LinAlgError
_types: Any = torch.return_types
_Matrices = Tensor | Sequence[Tensor]
_Out = Sequence[Tensor] | None


def eigh(A: _Matrices, UPLO: str = "L", *, out: _Out = None) -> Any:
    """(eigenvalues, eigenvectors) of a symmetric or Hermitian matrix, of which one triangle is read."""
    return _types.linalg_eigh(
        _call(_operators.eigh, out, _matrices(A, square=True), _is_upper(UPLO), True, False)
    )


def eigh_ex(A: _Matrices, UPLO: str = "L") -> _results.EigenEx:
    """As `eigh`, with `info`."""
    return _results.EigenEx(
        *_call(_operators.eigh, None, _matrices(A, square=True), _is_upper(UPLO), True, True)
    )


def eigvalsh(A: _Matrices, UPLO: str = "L", *, out: Tensor | None = None) -> Any:
    """The eigenvalues of `eigh`, ascending."""
    return _call(_operators.eigh, _one(out), _matrices(A, square=True), _is_upper(UPLO), False, False)[0]


def eigvalsh_ex(A: _Matrices, UPLO: str = "L") -> _results.EigenvaluesEx:
    """As `eigvalsh`, with `info`."""
    return _results.EigenvaluesEx(
        *_call(_operators.eigh, None, _matrices(A, square=True), _is_upper(UPLO), False, True)
    )


def eig(A: _Matrices, *, out: _Out = None) -> Any:
    """(eigenvalues, eigenvectors), both complex, of any square matrix."""
    return _types.linalg_eig(_call(_operators.eig, out, _matrices(A, square=True), True, False))


def eig_ex(A: _Matrices) -> _results.EigenEx:
    """As `eig`, with `info`."""
    return _results.EigenEx(*_call(_operators.eig, None, _matrices(A, square=True), True, True))


def eigvals(A: _Matrices, *, out: Tensor | None = None) -> Any:
    """The eigenvalues of `eig`."""
    return _call(_operators.eig, _one(out), _matrices(A, square=True), False, False)[0]


def eigvals_ex(A: _Matrices) -> _results.EigenvaluesEx:
    """As `eigvals`, with `info`."""
    return _results.EigenvaluesEx(*_call(_operators.eig, None, _matrices(A, square=True), False, True))


def svd(A: _Matrices, full_matrices: bool = True, *, driver: str | None = None, out: _Out = None) -> Any:
    """(U, S, Vh), with S descending. `driver` has no effect."""
    return _types.linalg_svd(_call(_operators.svd, out, _matrices(A), bool(full_matrices), True, False))


def svd_ex(A: _Matrices, full_matrices: bool = True) -> _results.SVDEx:
    """As `svd`, with `info`."""
    return _results.SVDEx(*_call(_operators.svd, None, _matrices(A), bool(full_matrices), True, True))


def svdvals(A: _Matrices, *, driver: str | None = None, out: Tensor | None = None) -> Any:
    """The singular values, descending. `driver` has no effect."""
    return _call(_operators.svd, _one(out), _matrices(A), False, False, False)[0]


def svdvals_ex(A: _Matrices) -> _results.SingularValuesEx:
    """As `svdvals`, with `info`."""
    return _results.SingularValuesEx(*_call(_operators.svd, None, _matrices(A), False, False, True))


def qr(A: _Matrices, mode: str = "reduced", *, out: _Out = None) -> Any:
    """(Q, R). `mode` is "reduced", "complete", or "r" for an empty Q."""
    return _types.linalg_qr(_deliver(_qr(A, mode, False, out), out))


def qr_ex(A: _Matrices, mode: str = "reduced") -> _results.QREx:
    """As `qr`, with `info`."""
    return _results.QREx(*_qr(A, mode, True))


def _qr(matrices: _Matrices, mode: str, info: bool, out: _Out = None) -> Sequence[Any]:
    if mode not in ("reduced", "complete", "r"):
        raise RuntimeError(f"mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    a = _matrices(matrices)
    outputs = _write(_operators.qr, out and out[mode == "r" :], a, mode == "complete", mode != "r", info)
    return (each(lambda x: x.new_empty(0), a), *outputs) if mode == "r" else outputs


def lstsq(
    A: _Matrices, B: _Matrices, rcond: float | None = None, *, driver: str | None = None, out: _Out = None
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
    if not isinstance(A, Tensor):
        _refuse_for_lists(out)
        return _types.linalg_lstsq(_linalg.solve_lstsq(_matrices(A), B, rcond, False, with_values))
    x, residuals, rank, s = _lstsq(A, B, rcond, with_values, False, out)
    if not with_values:
        s = s.reshape(0)
    if A.shape[-2] <= A.shape[-1] or (_tensors.can_read(rank) and not (rank == A.shape[-1]).all()):
        residuals = residuals.reshape(-1)[:0]
    return _types.linalg_lstsq(_deliver((x, residuals, rank, s), out))


def lstsq_ex(A: _Matrices, B: _Matrices, rcond: float | None = None) -> _results.LstsqEx:
    """As `lstsq`, with `info`. No shape depends on the data: a tall matrix has residuals at any rank."""
    if not isinstance(A, Tensor):
        return _linalg.lstsq_ex(_matrices(A), B, rcond)
    return _results.LstsqEx(*_lstsq(A, B, rcond, True, True))


def _lstsq(
    a: Tensor, b: Any, rcond: float | None, with_values: bool, info: bool, out: _Out = None
) -> Sequence[Tensor]:
    a, b = _matrices(a), follow_autocast(b)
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
    x, *rest = _write(_operators.lstsq, targets, a, columns, rcond, with_values, info)
    return (x[..., 0] if is_vector else x, *rest)


def matmul(input: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The product of `torch.matmul`. Neither it nor its gradient expands a broadcast operand.

    Other types than the solvers', and products under autocast, are left to PyTorch.
    """
    a, b = input, other
    if a.dtype not in TYPES or a.dtype != b.dtype or a.dim() == 0 or b.dim() == 0 or _under_autocast(a):
        return torch.matmul(a, b, out=out)
    if a.dim() > 1 and b.dim() > 1:
        return _call(_operators.matmul, _one(out), a, b)[0]
    (product,) = _operators.matmul(a if a.dim() > 1 else a[None], b if b.dim() > 1 else b[:, None])
    if a.dim() == 1:
        product = product.squeeze(-2)
    if b.dim() == 1:
        product = product.squeeze(-1)
    return _deliver_one(product, out)


def _under_autocast(a: Tensor) -> bool:
    return a.dtype == torch.float32 and torch.is_autocast_enabled("cuda" if a.is_cuda else "cpu")


def _matrices(a: _Matrices, square: bool = False) -> Any:
    if not isinstance(a, Tensor):
        return _list_of_matrices(a, square)
    shape = a.shape
    if len(shape) < 2:
        raise RuntimeError(f"A must have at least 2 dimensions, not {len(shape)}")
    if a.dtype not in TYPES and (a := follow_autocast(a)).dtype not in TYPES:
        raise RuntimeError(f"A must be of float32, float64, complex64 or complex128, not of {a.dtype}")
    if square and shape[-1] != shape[-2]:
        raise RuntimeError(f"A must be batches of square matrices, but they are {shape[-2]} by {shape[-1]}")
    return a


def _list_of_matrices(a: object, square: bool) -> list[Tensor]:
    if not isinstance(a, (list, tuple)) or not a or not all(isinstance(member, Tensor) for member in a):
        raise TypeError(f"expected a Tensor or a list of one or more, not {type(a).__name__}")
    members = [_matrices(member, square) for member in a]
    if any(member.dim() != 2 or member.dtype != members[0].dtype for member in members):
        raise RuntimeError("the members of a list must be matrices of one type")
    return members


def _refuse_for_lists(out: object) -> None:
    if out is not None:
        raise RuntimeError("out= needs a Tensor, not a list")


def _is_upper(uplo: str) -> bool:
    if uplo not in ("L", "U", "l", "u"):
        raise RuntimeError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    return uplo in ("U", "u")


def _one(out: Tensor | None) -> _Out:
    return None if out is None else (out,)


def _call(operator: Operator, out: _Out, *args: Any) -> Sequence[Tensor]:
    return _deliver(_write(operator, out, *args), out)


def _write(operator: Operator, out: Sequence[Tensor | None] | None, *args: Any) -> Sequence[Tensor]:
    """The results, each in its place in `out` if the library can write there."""
    if type(args[0]) is list:
        _refuse_for_lists(out)
        return FRAMEWORK.solve(operator.name, args[:1], args[1:-1], args[-1])
    operands = args[: operator.operands]
    if not out or not _tensors.may_bypass_operators(operands):
        return operator(*args)
    targets = [x if x is not None and _tensors.may_be_written(x, operands) else None for x in out]
    info = (False,) if operator is _operators.matmul else ()
    return _tensors.run(operator.name, operator.operands, (*args, *info), targets)


def _deliver(results: Sequence[Tensor], out: _Out) -> Sequence[Tensor]:
    if out is None:
        return results
    return tuple(_deliver_one(result, target) for result, target in zip(results, out, strict=True))


def _deliver_one(result: Tensor, out: Tensor | None) -> Tensor:
    if out is None or out is result:
        return result
    if result.requires_grad:
        raise RuntimeError("functions with out=... arguments do not support automatic differentiation")
    if out.device != result.device or not torch.can_cast(result.dtype, out.dtype):
        raise RuntimeError(f"out is {out.dtype} on {out.device}, for {result.dtype} on {result.device}")
    return out.resize_(result.shape).copy_(result)
