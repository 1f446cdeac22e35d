"""The functions of scipy.linalg that we implement, with its types and defaults.

They raise `Declined` for all else: other options and kinds of array, and arguments that SciPy would refuse.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np

from ._declining import Declined
from ._errors import InvalidArgument
from ._numpy import TYPES, solve_as_given
from ._results import Array
from ._subsets import Indices, Interval, checked_interval, eigh_routine, within

_signature = cache(signature)


def call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Another release of SciPy may have other parameters."""
    try:
        _signature(function).bind(*args, **kwargs)
    except TypeError:
        raise Declined("other arguments") from None
    return function(*args, **kwargs)


@cache
def _is_batched() -> bool:
    """SciPy 1.18 rewrote `eig`, `svd`, `qr` and `lstsq` for stacks, with other layouts and residuals."""
    return np.lib.NumpyVersion(import_module("scipy").__version__) >= "1.18.0.dev0"


def _laid_out(*results: Array) -> tuple[Array, ...]:
    return tuple(map(np.ascontiguousarray, results)) if _is_batched() else results


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise Declined(reason)


def _read(*values: Any, check_finite: bool, square: bool = False, stacks: bool = False) -> list[Array]:
    """Arrays of one type, of which the first is a matrix."""
    _require(all(type(x) in (np.ndarray, list, tuple) for x in values), "not a plain array")
    arrays = [np.asarray(x) for x in values]
    _require(all(x.dtype in TYPES or x.dtype == int for x in arrays), "another element type")
    a = arrays[0]
    _require(a.ndim == 2 or (stacks and a.ndim > 2), "not one matrix")
    _require(all(x.size for x in arrays), "an empty array")
    _require(not square or a.shape[-1] == a.shape[-2], "not square")
    _require(not check_finite or all(np.isfinite(x).all() for x in arrays), "NaN or Inf")
    dtype = np.result_type(np.float32, *arrays)
    return [x.astype(dtype, copy=False) for x in arrays]


def eigh(
    a: Array,
    b: Array = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Indices = None,
    subset_by_value: Interval = None,
    driver: str | None = None,
) -> Any:
    operands = _read(*([a] if b is None else [a, b]), check_finite=check_finite, square=True, stacks=True)
    _require(operands[0].shape[-2:] == operands[-1].shape[-2:], "a and b differ in shape")
    try:
        operands = list(np.broadcast_arrays(*operands)) if b is not None else operands
    except ValueError:
        raise Declined("a and b differ in shape") from None
    with_subsets, without = (("evr", "evx"), ("ev", "evd")) if b is None else (("gvx",), ("gv", "gvd"))
    is_whole = subset_by_index is None and subset_by_value is None
    _require(driver in (None, *with_subsets, *(without if is_whole else ())), "a driver that does not fit")
    try:
        name, options = eigh_routine(
            operands[0], not lower, not eigvals_only, b is not None, type, subset_by_index
        )
        interval = (
            None
            if subset_by_value is None
            else checked_interval(operands[0], subset_by_value, subset_by_index)
        )
    except (InvalidArgument, TypeError):
        raise Declined("a subset or type that does not fit") from None
    results = solve_as_given(name, operands, options)
    if interval is not None:
        results = [*map(np.asfortranarray, within(interval, results))]
    return results[0] if eigvals_only else tuple(results)


def eigvalsh(a: Array, b: Array = None, **options: Any) -> Any:
    return call(eigh, a, b, eigvals_only=True, **options)


def eig(
    a: Array,
    b: Array = None,
    left: bool = False,
    right: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> Any:
    _require(b is None and not homogeneous_eigvals, "a generalized problem")
    _require(not left, "left eigenvectors")
    (a,) = _read(a, check_finite=check_finite, square=True, stacks=True)
    w, *vectors = solve_as_given("eig", (a,), (bool(right),))
    if not right:
        return w
    return _laid_out(w, vectors[0] if np.iscomplexobj(a) or w.imag.any() else vectors[0].real.copy("K"))


def eigvals(a: Array, b: Array = None, overwrite_a: bool = False, **options: Any) -> Any:
    return call(eig, a, b, False, False, overwrite_a, **options)


def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    _require(lapack_driver in ("gesdd", "gesvd"), "another driver")
    results = solve_as_given(
        "svd", _read(a, check_finite=False, stacks=True), (bool(full_matrices), bool(compute_uv))
    )
    return _laid_out(*results) if compute_uv else results[0]


def svdvals(a: Array, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    return svd(a, compute_uv=False)


def qr(
    a: Array,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> Any:
    _require(not pivoting, "pivoting")
    _require(lwork in (None, -1) and mode in ("full", "economic", "r", "raw"), "another mode or workspace")
    (a,) = _read(a, check_finite=False, stacks=mode != "raw")
    if mode == "raw":
        h, tau = solve_as_given("qr_raw", (a,), ())
        return (h, tau), np.triu(h[: tau.size])
    *q, r = solve_as_given("qr", (a,), (mode == "full", mode != "r"))
    whole = np.zeros(r.shape if mode == "economic" else a.shape, r.dtype)
    whole[..., : r.shape[-2], :] = r
    return _laid_out(*q, whole)


def lstsq(
    a: Array,
    b: Array,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> Any:
    _require(lapack_driver in (None, "gelsd", "gelss"), "another driver")
    a, b = _read(a, b, check_finite=False)
    _require(b.ndim in (1, 2) and len(b) == len(a), "a and b do not fit")
    cond = float(np.finfo(a.dtype).eps if cond is None else cond)
    _require(0 < cond < 1, "a cut-off that LAPACK replaces")
    x, residuals, rank, s = solve_as_given("lstsq", (a, b.reshape(len(b), -1)), (cond, True))
    is_tall, is_full = len(a) > a.shape[1], rank == a.shape[1]
    if not is_tall or not (is_full or _is_batched()):
        residuals = np.empty(0, x.dtype)
    elif _is_batched():
        residuals = (residuals if is_full else np.full_like(residuals, np.nan)).astype(x.dtype)
    if b.ndim == 1:
        x = x[:, 0]
        if residuals.size:
            residuals = residuals.reshape(()) if _is_batched() else residuals[0]
    return *_laid_out(x), residuals, np.int64(rank) if _is_batched() else int(rank), s


def cholesky(a: Array, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    return solve_as_given(
        "cholesky", _read(a, check_finite=check_finite, square=True, stacks=True), (not lower,)
    )[0]


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    a, b = _read(a, b, check_finite=check_finite, square=True)
    _require(
        b.ndim in (1, 2) and len(b) == len(a) and trans in (0, 1, 2, "N", "T", "C"), "a and b do not fit"
    )
    if trans not in (0, "N"):
        a, lower = a.T if trans in (1, "T") else a.conj().T, not lower
    (x,) = solve_as_given("solve_triangular", (a, b.reshape(len(b), -1)), (not lower, bool(unit_diagonal)))
    return x[:, 0] if b.ndim == 1 else x


def pinv(
    a: Array,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    _require(not return_rank, "the rank too")
    _require(min(atol or 0, rtol or 0) >= 0, "a negative tolerance")
    _require(not atol or rtol == 0, "two tolerances, which SciPy adds")
    options = (float(atol or 0), None if rtol is None else float(rtol), False, None)
    return solve_as_given("pinv", _read(a, check_finite=False, stacks=True), options)[0]


def polar(a: Array, side: str = "right") -> Any:
    _require(side in ("left", "right"), "another side")
    (a,) = _read(a, check_finite=False, stacks=True)
    if side == "right":
        return tuple(solve_as_given("polar", (a,), ()))
    return tuple(x.swapaxes(-1, -2) for x in solve_as_given("polar", (a.swapaxes(-1, -2),), ()))
