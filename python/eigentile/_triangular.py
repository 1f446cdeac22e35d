"""The Cholesky factorisation and triangular systems. Operands are as in `_linalg`."""

from numpy.linalg import LinAlgError

from ._framework import each
from ._operands import read_matrices, read_pair, with_one_batch
from ._results import Array, FunctionEx
from ._subclasses import keep_subclass


def cholesky(a: Array, /, *, upper: bool = False) -> Array:
    """The lower triangular L with a = L L^H, or the upper triangular L^H. It reads that triangle of `a`."""
    return _cholesky(a, upper, False)[0]


def cholesky_ex(a: Array, /, *, upper: bool = False) -> FunctionEx:
    """As `cholesky`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_cholesky(a, upper, True))


def _cholesky(a: Array, upper: bool, info: bool) -> list[Array]:
    framework, matrices = read_matrices(a, square=True)
    return keep_subclass(a, framework.solve("cholesky", (matrices,), (bool(upper),), info))


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The x with a x = b, as in SciPy. `trans` of 1 or "T" transposes `a`, and 2 or "C" conjugates it too.

    `b` is a vector or a matrix, and stacks are broadcast. It never changes `b`, and always checks the entries
    that it reads. A zero on the diagonal raises `SingularMatrix`.
    """
    return _solve_triangular(a, b, trans, lower, unit_diagonal, False)[0]


def solve_triangular_ex(
    a: Array, b: Array, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False
) -> FunctionEx:
    """As `solve_triangular`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_solve_triangular(a, b, trans, lower, unit_diagonal, True))


def _solve_triangular(
    a: Array, b: Array, trans: int | str, lower: bool, unit: bool, info: bool
) -> list[Array]:
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    framework, matrices, given = read_pair(a, b)
    if trans not in (0, "N"):
        matrices = each(lambda x: (x if trans in (1, "T") else x.conj()).swapaxes(-1, -2), matrices)
        lower = not lower
    operands = with_one_batch(framework, matrices, each(_as_columns, given))
    x, *rest = framework.solve("solve_triangular", operands, (not lower, bool(unit)), info)
    if type(x) is list:
        return [[_shaped_as(*pair) for pair in zip(given, x, strict=True)], *rest]
    return [_shaped_as(given, x), *rest]


def _as_columns(b: Array) -> Array:
    if b.ndim == 0:
        raise LinAlgError("b must have at least one dimension")
    return b[:, None] if b.ndim == 1 else b


def _shaped_as(b: Array, x: Array) -> Array:
    return x[..., 0] if b.ndim == 1 else x
