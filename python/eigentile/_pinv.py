"""The pseudo-inverse, the rank and the condition number. Operands are as in `_linalg`.

Tolerances that are arrays, and norms that singular values do not give, go to the arrays' own framework.
"""

from typing import Any

import numpy as np

from ._framework import Framework, each, first
from ._operands import is_matrix_list, read_arrays, read_matrices
from ._results import Array, FunctionEx
from ._subclasses import keep_subclass

_NOT_GIVEN: Any = object()


def _are_numbers(*tolerances: Any) -> bool:
    return all(np.isscalar(x) or x is None or x is _NOT_GIVEN for x in tolerances)


def _given(**keywords: Any) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None and value is not _NOT_GIVEN}


def _tolerance(value: float | None) -> float | None:
    return None if value is None else max(float(value), 0.0)


def pinv(a: Array, rcond: Any = None, hermitian: bool = False, *, rtol: Any = _NOT_GIVEN) -> Array:
    """The Moore-Penrose inverse. Singular values up to `rcond`, or `rtol`, times the largest count as zero.

    As in NumPy the default is 1e-15, where the work is done in double precision. Otherwise, and with
    `rtol=None`, it is that of `matrix_rank`. `hermitian` promises that `a` is, and only its lower triangle is
    then read.
    """
    framework, matrices = read_matrices(a, square=hermitian)
    if not _are_numbers(rcond, rtol):
        return framework.xp.linalg.pinv(a, hermitian=hermitian, **_given(rcond=rcond, rtol=rtol))
    return keep_subclass(a, _pinv(framework, matrices, rcond, hermitian, rtol, False))[0]


def pinv_ex(
    a: Array, rcond: float | None = None, hermitian: bool = False, *, rtol: float | None = _NOT_GIVEN
) -> FunctionEx:
    """As `pinv`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_pinv(*read_matrices(a, square=hermitian), rcond, hermitian, rtol, True))


def _pinv(
    framework: Framework, a: Array, rcond: float | None, hermitian: bool, rtol: float | None, info: bool
) -> list[Array]:
    if rcond is not None and rtol is not _NOT_GIVEN:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    epsilon = _epsilon(framework, first(a).dtype)
    if rtol is not _NOT_GIVEN:
        rcond = rtol
    elif rcond is None and _epsilon(framework, framework.working_type(first(a).dtype)) < 1e-15:
        rcond = 1e-15
    return framework.solve("pinv", (a,), (0.0, _tolerance(rcond), bool(hermitian), epsilon), info)


def _epsilon(framework: Framework, dtype: Any) -> float:
    return float(framework.xp.finfo(dtype).eps)


def matrix_rank(A: Array, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """How many singular values exceed `tol`, or else `rtol` times the largest.

    By default `rtol` is max(m, n) epsilon, but the longer side cannot raise it beyond epsilon^(2/3).
    """
    if not is_matrix_list(A):
        framework, (array,) = read_arrays((A,))
        if array.ndim < 2:
            return framework.xp.linalg.matrix_rank(array)
    framework, matrices = read_matrices(A, square=hermitian)
    if not _are_numbers(tol, rtol):
        return framework.xp.linalg.matrix_rank(A, hermitian=hermitian, **_given(tol=tol, rtol=rtol))
    return each(lambda rank: rank[()], _matrix_rank(framework, matrices, tol, hermitian, rtol, False)[0])


def matrix_rank_ex(
    A: Array, tol: float | None = None, hermitian: bool = False, *, rtol: float | None = None
) -> FunctionEx:
    """As `matrix_rank`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_matrix_rank(*read_matrices(A, square=hermitian), tol, hermitian, rtol, True))


def _matrix_rank(
    framework: Framework, a: Array, tol: float | None, hermitian: bool, rtol: float | None, info: bool
) -> list[Array]:
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    cutoff = (0.0, _tolerance(rtol)) if tol is None else (_tolerance(tol), 0.0)
    options = (*cutoff, bool(hermitian), _epsilon(framework, first(a).dtype))
    return framework.solve("matrix_rank", (a,), options, info)


def cond(x: Array, p: Any = None) -> Array:
    """The largest singular value over the least, or for p = -2 the reciprocal."""
    framework, matrices = read_matrices(x, square=False)
    if p not in (None, 2, -2) or 0 in first(matrices).shape[-2:]:
        return each(lambda a: framework.xp.linalg.cond(a, p), matrices)
    (ratio,) = framework.solve("cond", (matrices,), (), False)
    return each(lambda value: 1 / value if p == -2 else value[()], ratio)


def cond_ex(x: Array) -> FunctionEx:
    """As `cond`, with a `Status` for each matrix last, in place of an exception."""
    framework, matrices = read_matrices(x, square=False)
    return FunctionEx(*framework.solve("cond", (matrices,), (), True))
