"""The routines with their tangents, which JAX transposes into gradients.

The largest entry of a complex vector stays real, so the tangents are those of the very vectors returned.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.lax.linalg import triangular_solve

from ._function_derivatives import Function, hermitian_part, polar_change, truncates
from ._function_derivatives import adjoint as _h
from ._jax_ffi import call
from ._pencils import by_steps, from_triangle
from ._results import Array
from ._routines import FUNCTIONS
from ._triangular_derivatives import Triangular

Options = tuple[Any, ...]
Pair = tuple[list[Array], list[Array]]


@partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def solve(name: str, options: Options, *operands: Array) -> list[Array]:
    """A solver's results, and then its statuses."""
    return list(call(name, options, *operands))


@solve.defjvp
def _solve_with_tangents(
    name: str, options: Options, operands: tuple[Array, ...], tangents: tuple[Array, ...]
) -> Pair:
    if name not in _RULES:
        raise NotImplementedError(f"{name} has no derivative")
    # By default XLA multiplies float32 matrices in TF32.
    with jax.default_matmul_precision("highest"):
        results, changes = _RULES[name](*options, *operands, *tangents)
    return results, [*changes, _no_tangent(results[-1])]


@jax.custom_jvp
def matmul(a: Array, b: Array) -> Array:
    rank = max(a.ndim, b.ndim)
    return call("matmul", (), *(x[(None,) * (rank - x.ndim)] for x in (a, b)))[0]


# JAX cannot transpose a foreign call, so the tangents are its own products.
matmul.defjvps(
    lambda da, _, a, b: jnp.matmul(da, b, precision="highest"),
    lambda db, _, a, b: jnp.matmul(a, db, precision="highest"),
)


def _no_tangent(integers: Array) -> Array:
    return np.zeros(integers.shape, jax.dtypes.float0)


def _diagonal(x: Array, first: int = 0) -> Array:
    """Of columns from `first` on."""
    return jnp.diagonal(x, -first, axis1=-2, axis2=-1)


def _over_gaps(x: Array, values: Array, sign: int = -1, first: int = 0) -> Array:
    """x[i, j] / (values[j] + sign * values[i]) off the diagonal, and zero on it.

    x has the columns from `first` on.
    """
    eye = jnp.eye(x.shape[-2], x.shape[-1], k=-first, dtype=bool)
    row = values[..., None, first : first + x.shape[-1]]
    return jnp.where(eye, 0, x) / jnp.where(eye, 1, row + sign * values[..., :, None])


def _phase_change(v: Array, dv: Array) -> Array:
    """The factor f for each column such that dv + f v keeps its largest entry real."""
    if not jnp.iscomplexobj(v) or v.size == 0:
        return 0
    is_pivot = jnp.arange(v.shape[-2])[:, None] == v.real.argmax(-2, keepdims=True)
    return -1j * jnp.where(is_pivot, dv.imag, 0).sum(-2, keepdims=True) / v.real.max(-2, keepdims=True)


def _eigh(upper: bool, with_vectors: bool, a: Array, da: Array) -> Pair:
    return _eigh_subset(upper, 0, a.shape[-1], with_vectors, a, da)


def _eigh_subset(upper: bool, begin: int, end: int, with_vectors: bool, a: Array, da: Array) -> Pair:
    all_w, all_v, info = solve("eigh", (upper, True), a)
    w, v = all_w[..., begin:end], all_v[..., begin:end]
    projected = _h(all_v) @ (hermitian_part(da) @ v)
    dw = _diagonal(projected, begin).real
    if not with_vectors:
        return [w, info], [dw]
    dv = all_v @ _over_gaps(projected, all_w, first=begin)
    return [w, v, info], [dw, dv + v * _phase_change(v, dv)]


def _eigh_pencil(
    upper: bool,
    kind: int,
    begin: int,
    end: int | None,
    with_vectors: bool,
    a: Array,
    b: Array,
    da: Array,
    db: Array,
) -> Pair:
    def steps(a: Array, b: Array) -> list[Array]:
        return by_steps(jnp, solve, a, b, kind, begin, end, with_vectors)

    pencil = from_triangle(jnp, a, upper), from_triangle(jnp, b, upper)
    results, changes = jax.jvp(steps, pencil, (hermitian_part(da), hermitian_part(db)))
    return results, changes[:-1]


_TRIANGULAR = Triangular(
    jnp, lambda a, b, upper, unit: triangular_solve(a, b, left_side=True, lower=not upper, unit_diagonal=unit)
)


def _cholesky(upper: bool, a: Array, da: Array) -> Pair:
    results = solve("cholesky", (upper,), a)
    return results, [_TRIANGULAR.factor_change(results[0], da, upper)]


def _solve_triangular(upper: bool, unit: bool, a: Array, b: Array, da: Array, db: Array) -> Pair:
    results = solve("solve_triangular", (upper, unit), a, b)
    return results, [_TRIANGULAR.solution_change(a, results[0], da, db, upper, unit)]


def _pinv(atol: float, rcond: float | None, hermitian: bool, epsilon: float, a: Array, da: Array) -> Pair:
    options = (atol, rcond, hermitian, epsilon)
    results = p, _ = solve("pinv", options, a)
    rank = solve("matrix_rank", options, a)[0]
    if hermitian:
        a, da = from_triangle(jnp, a, False), hermitian_part(da)
    # Full rank removes these terms, but not their rounding errors.
    outside = jnp.where(rank[..., None, None] < a.shape[-2], da - a @ (p @ da), 0)
    beside = jnp.where(rank[..., None, None] < a.shape[-1], da - (da @ p) @ a, 0)
    dp = p @ (_h(p) @ _h(outside)) + (_h(beside) @ _h(p) - p @ da) @ p
    if truncates(atol, rcond, epsilon):
        u, s, vh, _ = solve("svd", (False, True), a)
        dp += _h(vh) @ _truncation(s, rank, _h(u) @ da @ _h(vh), _h(u))
    return list(results), [dp]


def _matrix_rank(*arguments: Any) -> Pair:
    *options, a, _ = arguments
    results = solve("matrix_rank", tuple(options), a)
    return results, [_no_tangent(results[0])]


def _cond(a: Array, da: Array) -> Pair:
    (s, info), (ds,) = _svd(False, False, a, da)
    ratio = s[..., 0] / s[..., -1]
    return [ratio, info], [(ds[..., 0] - ratio * ds[..., -1]) / s[..., -1]]


def _function(name: str, exponent: float, shift: float, noise: float, a: Array, da: Array) -> Pair:
    w, v, _ = solve("eigh", (False, True), a)
    change = Function(jnp, name, exponent, shift, noise).change(w, v, da)
    return solve(name, (exponent, shift, noise), a), [change]


def _polar(a: Array, da: Array) -> Pair:
    results = u, _, _ = solve("polar", (), a)
    left, s, vh, _ = solve("svd", (False, True), a)
    du = polar_change(left, s, vh, da)
    return list(results), [du, _h(du) @ a + _h(u) @ da]


def _eig(with_vectors: bool, a: Array, da: Array) -> Pair:
    w, v, info = solve("eig", (True,), a)
    projected = jnp.linalg.inv(v) @ da.astype(v.dtype) @ v
    if not with_vectors:
        return [w, info], [_diagonal(projected)]
    dv = v @ _over_gaps(projected, w)
    stretch = (v.conj() * dv).real.sum(-2, keepdims=True)
    return [w, v, info], [_diagonal(projected), dv + v * (_phase_change(v, dv) - stretch)]


def _svd(full: bool, with_vectors: bool, a: Array, da: Array) -> Pair:
    """The columns of u and the rows of vh beyond the singular values count as constants."""
    all_u, s, all_vh, info = solve("svd", (full and with_vectors, True), a)
    k = s.shape[-1]
    changes = _triplet_changes(all_u[..., :k], s, _h(all_vh)[..., :k], k, with_vectors, da)
    if not with_vectors:
        return [s, info], changes
    du, ds, dv = changes
    du, dv = (jnp.zeros_like(x).at[..., :k].set(dx) for x, dx in ((all_u, du), (all_vh.mT, dv)))
    return [all_u, s, all_vh, info], [du, ds, _h(dv)]


def _svd_top(top: int, with_vectors: bool, a: Array, da: Array) -> Pair:
    u, s, vh, info = solve("svd", (False, True), a)
    changes = _triplet_changes(u, s, _h(vh), top, with_vectors, da)
    if not with_vectors:
        return [s[..., :top], info], changes
    return [u[..., :top], s[..., :top], vh[..., :top, :], info], [*changes[:2], _h(changes[2])]


def _triplet_changes(u: Array, s: Array, v: Array, top: int, with_vectors: bool, da: Array) -> list[Array]:
    """Of the first `top` triplets of a thin SVD: du, ds and dv, or ds alone."""
    k, by_column = s.shape[-1], s[..., None, :top]
    whole = _h(u) @ da @ v
    projected, mirrored = whole[..., :top], _h(whole)[..., :top]
    ds = _diagonal(projected).real
    if not with_vectors:
        return [ds]
    together = _over_gaps((projected + mirrored) / 2, s)
    against = _over_gaps((projected - mirrored) / 2, s, 1)
    du, dv = u @ (together + against), v @ (together - against)
    if u.shape[-2] > k:
        du += (da @ v[..., :top] - u @ projected) / by_column
    if v.shape[-2] > k:
        dv += (_h(da) @ u[..., :top] - v @ mirrored) / by_column
    if jnp.iscomplexobj(u):
        turn = _phase_change(u[..., :top], du)
        du += u[..., :top] * turn
        dv += v[..., :top] * (turn - 1j * _diagonal(projected).imag[..., None, :] / by_column)
    return [du, ds, dv]


def _qr(complete: bool, with_q: bool, a: Array, da: Array) -> Pair:
    if complete and a.shape[-2] > a.shape[-1]:
        raise NotImplementedError(
            'qr with mode="complete" has no derivative if there are more rows than columns'
        )
    q, r, info = solve("qr", (False, True), a)
    k = q.shape[-1]
    scaled = triangular_solve(r[..., :k], da[..., :k], left_side=False, lower=False)
    projected = _h(q) @ scaled
    half = jnp.tril(projected, -1) + jnp.where(jnp.eye(k, dtype=bool), projected / 2, 0)
    turn = half - _h(half)
    dr = jnp.triu(_h(q) @ da - turn @ r)
    if not with_q:
        return [r, info], [dr]
    return [q, r, info], [q @ turn if a.shape[-2] == k else scaled + q @ (turn - projected), dr]


def _lstsq(rcond: float | None, values: bool, a: Array, b: Array, da: Array, db: Array) -> Pair:
    """At a constant rank (Golub and Pereyra, 1973), with a pseudo-inverse from the solver itself."""
    results = x, residuals, rank, _, _ = solve("lstsq", (rcond, values), a, b)
    u, s, vh, _ = solve("svd", (False, True), a)
    q = solve("qr", (False, True), a)[0]
    p = solve("lstsq", (rcond, False), a, q)[0] @ _h(q)
    projected, rank_of_each = _h(u) @ da @ _h(vh), rank[..., None, None]

    # Scaled, so that nothing has the square of a's magnitude.
    scale = jax.lax.stop_gradient(abs(a).max((-2, -1), keepdims=True, initial=np.finfo(a.dtype).tiny))
    residual = jnp.where(rank_of_each < a.shape[-2], b - a @ x, 0)
    change, sideways = db - da @ x, _h(da / scale) @ (_h(p) @ x * scale)
    dx = p @ (change + _h(p) @ (_h(da) @ (residual / scale)) * scale)
    dx += jnp.where(rank_of_each < a.shape[-1], sideways - p @ (a @ sideways), 0)
    if rcond:
        dx += _h(vh) @ _truncation(s, rank, projected, _h(u) @ b)
        change -= a @ dx
    d_residuals = 2 * (residual.conj() * change).real.sum(-2)[..., : residuals.shape[-1]]
    return list(results), [dx, d_residuals, _no_tangent(rank), _diagonal(projected).real]


def _truncation(s: Array, rank: Array, projected: Array, coefficients: Array) -> Array:
    """The terms that couple kept singular values with those that `rcond` cuts off, in the SVD's bases."""
    column = s[..., None]
    is_kept = (jnp.arange(s.shape[-1])[:, None] < rank[..., None, None]) & (column > 0)
    inverses = is_kept / jnp.where(is_kept, column, 1)
    ratios = jnp.where(is_kept, 0, column) * inverses.mT
    ratios += ratios.mT
    coupling = ratios * (projected + ratios * _h(projected)) / (1 - ratios * ratios)
    return (coupling * inverses.mT) @ (inverses * coefficients) + inverses * (
        (inverses * coupling) @ coefficients
    )


_RULES: dict[str, Any] = {
    "cholesky": _cholesky,
    "cond": _cond,
    "eig": _eig,
    "eigh": _eigh,
    "eigh_pencil": _eigh_pencil,
    "eigh_subset": _eigh_subset,
    "lstsq": _lstsq,
    "matrix_rank": _matrix_rank,
    "pinv": _pinv,
    "polar": _polar,
    "qr": _qr,
    "solve_triangular": _solve_triangular,
    "svd": _svd,
    "svd_top": _svd_top,
} | {name: partial(_function, name) for name in FUNCTIONS}
