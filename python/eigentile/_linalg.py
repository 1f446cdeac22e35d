"""The solvers, with the interface of numpy.linalg.

Each takes a matrix, a stack of shape (..., m, n), or a list of matrices of any sizes. For a list, each part
of the answer is a list. NumPy's float32 and complex64 arrays are solved in double precision and the results
rounded, unless `single_precision` is on.
"""

from typing import Any, Literal, overload

import numpy as np
from numpy.linalg import LinAlgError

from ._framework import Framework, by_part, each
from ._numpy import FRAMEWORK as NUMPY
from ._operands import (
    check_matrices,
    is_matrix_list,
    read_arrays,
    read_matrices,
    read_operands,
    read_pair,
    with_one_batch,
)
from ._results import (
    Array,
    EigenEx,
    EigenvaluesEx,
    EighResult,
    EigResult,
    LstsqEx,
    QREx,
    QRResult,
    REx,
    SingularValuesEx,
    SVDEx,
    SVDResult,
)
from ._subclasses import has_own_product, is_subclass_instance, keep_subclass
from ._subsets import Indices, Interval, checked_interval, eigh_routine, top_count, within

_EIG_MAY_BE_REAL = np.lib.NumpyVersion(np.__version__) < "2.5.0.dev0"


def eigh(
    a: Array,
    UPLO: str = "L",
    *,
    b: Array = None,
    type: int = 1,
    subset_by_index: Indices = None,
    subset_by_value: Interval = None,
) -> EighResult:
    """Eigenvalues, ascending, and eigenvectors of a real symmetric or complex Hermitian matrix.

    Only the lower triangle is read, or with UPLO="U" the upper. In each vector, the first entry of the
    largest magnitude is real and positive.

    The other keywords are SciPy's. `subset_by_index=(first, last)` gives the pairs at those positions and
    between them, and `subset_by_value=(low, high)` those with low < value <= high. With a positive definite
    `b` it solves a x = w b x, or for `type` 2 and 3, a b x = w x and b a x = w x. Then the vectors have
    x^H b x = I, or for type 3 x^H b^-1 x = I, and no such rule for their signs.
    """
    return EighResult(*_eigh(a, UPLO, True, False, b, type, subset_by_index, subset_by_value))


def eigh_ex(
    a: Array, UPLO: str = "L", *, b: Array = None, type: int = 1, subset_by_index: Indices = None
) -> EigenEx:
    """As `eigh`, with a `Status` for each matrix last, in place of an exception."""
    return EigenEx(*_eigh(a, UPLO, True, True, b, type, subset_by_index, None))


def eigvalsh(
    a: Array,
    UPLO: str = "L",
    *,
    b: Array = None,
    type: int = 1,
    subset_by_index: Indices = None,
    subset_by_value: Interval = None,
) -> Array:
    """The eigenvalues of `eigh`."""
    return _eigh(a, UPLO, False, False, b, type, subset_by_index, subset_by_value)[0]


def eigvalsh_ex(
    a: Array, UPLO: str = "L", *, b: Array = None, type: int = 1, subset_by_index: Indices = None
) -> EigenvaluesEx:
    """As `eigvalsh`, with a `Status` for each matrix last, in place of an exception."""
    return EigenvaluesEx(*_eigh(a, UPLO, False, True, b, type, subset_by_index, None))


def _eigh(
    a: Array,
    uplo: str,
    with_vectors: bool,
    info: bool,
    b: Array,
    kind: int,
    by_index: Indices,
    by_value: Interval,
) -> list[Array]:
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    if b is None:
        framework, matrices = read_matrices(a, square=True)
        operands: tuple[Array, ...] = (matrices,)
    else:
        framework, matrices, metrics = read_pair(a, b)
        each(lambda metric: check_matrices(metric, square=True), metrics)
        operands = with_one_batch(framework, matrices, metrics)
    interval = None if by_value is None else checked_interval(operands[0], by_value, by_index)
    name, options = eigh_routine(matrices, uplo in "Uu", with_vectors, b is not None, kind, by_index)
    results = framework.solve(name, operands, options, info)
    return keep_subclass(a, results if interval is None else within(interval, results))


def eig(a: Array) -> EigResult:
    """Eigenvalues, in no order, and right eigenvectors of norm one, of any square matrix.

    They are complex, except where the installed NumPy would return real arrays: before version 2.5, for a
    real NumPy array whose eigenvalues are all real.
    """
    return EigResult(*_eig(a, True, False))


def eig_ex(a: Array) -> EigenEx:
    """As `eig`, always complex, with a `Status` for each matrix last, in place of an exception."""
    return EigenEx(*_eig(a, True, True))


def eigvals(a: Array) -> Array:
    """The eigenvalues of `eig`."""
    return _eig(a, False, False)[0]


def eigvals_ex(a: Array) -> EigenvaluesEx:
    """As `eigvals`, always complex, with a `Status` for each matrix last, in place of an exception."""
    return EigenvaluesEx(*_eig(a, False, True))


def _eig(a: Array, with_vectors: bool, info: bool) -> list[Array]:
    framework, matrices = read_matrices(a, square=True)
    results = framework.solve("eig", (matrices,), (with_vectors,), info)
    if _EIG_MAY_BE_REAL and framework is NUMPY and not info:
        inputs, values = (matrices, results[0]) if type(matrices) is list else ([matrices], [results[0]])
        if inputs[0].dtype.kind == "f" and not any(w.imag.any() for w in values):
            results = [each(lambda part: part.real, result) for result in results]
    return keep_subclass(a, results)


@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: Literal[True] = ...,
    hermitian: bool = ...,
    *,
    k: int | None = ...,
) -> SVDResult: ...
@overload
def svd(
    a: Array, full_matrices: bool = ..., compute_uv: bool = ..., hermitian: bool = ..., *, k: int | None = ...
) -> Array: ...
def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    k: int | None = None,
) -> Any:
    """The singular value decomposition a = U diag(S) Vh, with S descending.

    For an m x n matrix, U is m x m and Vh is n x n; without `full_matrices` they are m x k and k x n, where
    k = min(m, n). A given `k` asks for only the k largest triplets, whatever `full_matrices` says. Without
    `compute_uv` the result is S alone. `hermitian` promises that `a` is, and only its lower triangle is then
    read.
    """
    if hermitian:
        results = _hermitian_svd(a, bool(compute_uv), k)
    else:
        results = _svd(a, bool(full_matrices), bool(compute_uv), False, k)
    return SVDResult(*results) if compute_uv else results[0]


def svd_ex(a: Array, full_matrices: bool = True, *, k: int | None = None) -> SVDEx:
    """As `svd`, with a `Status` for each matrix last, in place of an exception."""
    return SVDEx(*_svd(a, bool(full_matrices), True, True, k))


def svdvals(x: Array, /, *, k: int | None = None) -> Array:
    """The singular values, descending: all, or the `k` largest."""
    return _svd(x, False, False, False, k)[0]


def svdvals_ex(x: Array, /, *, k: int | None = None) -> SingularValuesEx:
    """As `svdvals`, with a `Status` for each matrix last, in place of an exception."""
    return SingularValuesEx(*_svd(x, False, False, True, k))


def _svd(a: Array, full: bool, with_vectors: bool, info: bool, k: int | None) -> list[Array]:
    framework, matrices = read_matrices(a, square=False)
    if k is None:
        return keep_subclass(a, framework.solve("svd", (matrices,), (full, with_vectors), info))
    return keep_subclass(
        a, framework.solve("svd_top", (matrices,), (top_count(matrices, k), with_vectors), info)
    )


def _hermitian_svd(a: Array, with_vectors: bool, k: int | None) -> list[Array]:
    framework, matrices = read_matrices(a, square=True)
    count = None if k is None else top_count(matrices, k)

    def reorder(w: Array, v: Array = None) -> list[Array]:
        order = (-abs(w)).argsort(-1)[..., :count]
        w = framework.take_along_last_axis(w, order)
        if v is None:
            return [abs(w)]
        u = framework.take_along_last_axis(v, order[..., None, :])
        return [u, abs(w), framework.xp.where(w[..., None, :] < 0, -u, u).conj().swapaxes(-1, -2)]

    pairs = framework.solve("eigh", (matrices,), (False, with_vectors), False)
    if type(matrices) is list:
        return by_part([reorder(*pair) for pair in zip(*pairs, strict=True)])
    return keep_subclass(a, reorder(*pairs))


@overload
def qr(a: Array, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(a: Array, mode: str) -> Any: ...
def qr(a: Array, mode: str = "reduced") -> Any:
    """The factorisation a = Q R. The diagonal of R is real, of either sign.

    For an m x n matrix with k = min(m, n), `mode` is one of:

    - "reduced": Q is m x k and R is k x n;
    - "complete": Q is m x m and R is m x n;
    - "r": R alone, k x n;
    - "raw": (h, tau), where h is the transpose of what LAPACK's geqrf leaves.
    """
    if mode == "raw":
        return tuple(keep_subclass(a, _raw_qr(*read_matrices(a, square=False))))
    results = _qr(a, mode, False)
    return results[0] if mode == "r" else QRResult(*results)


def qr_ex(a: Array, mode: str = "reduced") -> QREx | REx:
    """As `qr` in any mode but "raw", with a `Status` for each matrix last, in place of an exception."""
    results = _qr(a, mode, True)
    return REx(*results) if mode == "r" else QREx(*results)


def _qr(a: Array, mode: str, info: bool) -> list[Array]:
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"Unrecognized mode {mode!r}")
    framework, matrices = read_matrices(a, square=False)
    return keep_subclass(a, framework.solve("qr", (matrices,), (mode == "complete", mode != "r"), info))


def _raw_qr(framework: Framework, a: Array) -> list[Array]:
    h, tau = framework.solve("qr_raw", (a,), (), False)
    return [each(lambda factors: factors.swapaxes(-1, -2), h), tau]


def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, Array, Array]:
    """The x of least norm among those that minimise the 2-norm of b - a x: (x, residuals, rank, s).

    `b` is a vector or a matrix. `residuals` holds the squared norm of each column of b - a x, and is empty
    unless `a` has more rows than columns and full rank. `s` holds the singular values of `a`. Stacks need
    the same leading dimensions, and lists the same length.

    By default a column is dropped only if it depends on the others to within rounding, whatever its units
    and the number of rows. With `rcond`, singular values up to `rcond` times the largest count as zero: 0
    cuts off only exact zeros, and a negative value stands for the unit roundoff of the computation.
    """
    x, residuals, rank, s = solve_lstsq(a, b, rcond, False)
    return x, residuals, rank, s


def lstsq_ex(a: Array, b: Array, rcond: float | None = None) -> LstsqEx:
    """As `lstsq`, with a `Status` for each matrix last, in place of an exception.

    No shape depends on the data, so a tall matrix has residuals at any rank. A list is the exception: its
    ranks are integers, for which the call waits.
    """
    return LstsqEx(*solve_lstsq(a, b, rcond, True))


def solve_lstsq(a: Array, b: Array, rcond: float | None, info: bool, values: bool = True) -> list[Array]:
    if is_matrix_list(a, b):
        return _lstsq_of_lists(a, b, rcond, info, values)
    framework, (matrix, given) = read_operands((a, b))
    sides = _right_sides(matrix, given)
    options = (_cutoff(framework, matrix, rcond), values)
    x, residuals, rank, *rest = framework.solve("lstsq", (matrix, sides), options, info)
    m, n = matrix.shape[-2:]
    if m <= n or not (info or not framework.can_read(rank) or has_full_rank(rank, n)):
        residuals = residuals[..., :0]
    if given is not sides:
        x = x[..., 0]
    if framework is NUMPY:
        rank = rank.astype(np.intc)[()]
    if is_subclass_instance(b):
        x, residuals = b.__array_wrap__(x), b.__array_wrap__(residuals)
    return [x, residuals, rank, *rest]


def _lstsq_of_lists(a: Array, b: Array, rcond: float | None, info: bool, values: bool) -> list[Array]:
    if len(a) != len(b):
        raise LinAlgError(f"Incompatible dimensions: {len(a)} matrices and {len(b)} right sides")
    framework, arrays = read_operands([*a, *b])
    matrices, given = arrays[: len(a)], arrays[len(a) :]
    sides = [_right_sides(matrix, side) for matrix, side in zip(matrices, given, strict=True)]
    options = (_cutoff(framework, matrices[0], rcond), values)
    x, residuals, rank, *rest = framework.solve("lstsq", (matrices, sides), options, info)
    x = [part if side.ndim == 2 else part[:, 0] for part, side in zip(x, given, strict=True)]
    if not framework.can_read(rank[0]):
        return [x, residuals, rank, *rest]
    ranks = [int(value) for value in rank]
    has_residuals = (
        member.shape[0] > member.shape[1] == r for member, r in zip(matrices, ranks, strict=True)
    )
    residuals = [sums if kept else sums[:0] for sums, kept in zip(residuals, has_residuals, strict=True)]
    return [x, residuals, ranks, *rest]


def _cutoff(framework: Framework, a: Array, rcond: float | None) -> float | None:
    if rcond is None:
        return None
    return float(framework.xp.finfo(framework.working_type(a.dtype)).eps / 2 if rcond < 0 else rcond)


def has_full_rank(ranks: Array, order: int) -> bool:
    """With as few operations on arrays as can be: each takes about as long as a small fit."""
    return bool((ranks == order).all()) if ranks.ndim else int(ranks) == order


def _right_sides(a: Array, b: Array) -> Array:
    check_matrices(a, square=False)
    columns = b[..., None] if b.ndim == a.ndim - 1 else b
    if columns.shape[:-1] != a.shape[:-1]:
        raise LinAlgError(f"Incompatible dimensions: {tuple(a.shape)} and {tuple(b.shape)}")
    return columns


def matmul(x1: Array, x2: Array, /) -> Array:
    """The matrix product, with NumPy's broadcasting and its rules for vectors. No operand is expanded.

    A product of any other type than the solvers' four, such as integers, is left to the arrays' framework.
    So is one of arrays that define their own, such as those with units.
    """
    if has_own_product(x1) or has_own_product(x2):
        return np.matmul(x1, x2)
    framework, (a, b) = read_arrays((x1, x2))
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul: an operand needs at least one dimension")
    if a.dtype != b.dtype or a.dtype not in framework.solver_types:
        dtype = framework.xp.result_type(a, b)
        a, b = framework.astype(a, dtype), framework.astype(b, dtype)
    if a.dtype in framework.solver_types:
        operands = (a if a.ndim > 1 else a[None], b if b.ndim > 1 else b[:, None])
        (product,) = framework.solve("matmul", operands, (), False)
        if a.ndim == 1 or b.ndim == 1:
            product = product[..., 0 if a.ndim == 1 else slice(None), 0 if b.ndim == 1 else slice(None)][()]
    else:
        product = framework.xp.matmul(a, b)
    for given in (x1, x2):
        if is_subclass_instance(given) and product.ndim > 0:
            return given.__array_wrap__(product)
    return product
