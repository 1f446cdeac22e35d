"""Replaces the generalized ufuncs that numpy.linalg calls.

Its functions stay the same objects. So names that were imported earlier are caught, `__array_function__`
finds them, and NumPy itself goes on checking arguments, choosing types and cut-offs, and wrapping subclasses.
"""

import re
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from .._declining import Declined
from .._numpy import solve_as_given
from .._results import Array
from .routing import route, why_slower


def _solve(name: str, options: tuple[Any, ...], *operands: Array, signature: str, **_: Any) -> Any:
    """The signature begins with the type to compute in. A ufunc's results are in C's order."""
    if not all(np.can_cast(x.dtype, signature[0], "same_kind") for x in operands):
        raise Declined("another element type")
    results = solve_as_given(name, [x.astype(signature[0], copy=False) for x in operands], options)
    in_order = tuple(np.asarray(x, order="C") for x in results)
    return in_order if len(in_order) > 1 else in_order[0]


def _require_one_matrix(a: Array) -> None:
    if a.ndim > 2:
        raise Declined("a stack")


def _reflectors(a: Array, **keywords: Any) -> Array:
    """Overwrites NumPy's copy of the input, as geqrf does."""
    _require_one_matrix(a)
    a[...], tau = solve_as_given("qr_raw", (a,), ())
    return tau


def _q(complete: bool, a: Array, tau: Array, **keywords: Any) -> Array:
    _require_one_matrix(a)
    return _solve("q_from_raw", (complete,), a[:, : tau.size], tau[:, None], **keywords)


def _lstsq(a: Array, b: Array, rcond: Any, **keywords: Any) -> Any:
    if np.ndim(rcond) > 0:
        raise Declined("several cut-offs")
    # LAPACK replaces any other by the unit roundoff.
    cutoff = float(rcond if 0 < rcond < 1 else np.finfo(float).eps / 2)
    x, residuals, rank, s = _solve("lstsq", (cutoff, True), a, b, **keywords)
    return x, residuals if residuals.size else np.zeros(b.shape[-1]), np.intc(rank), s


# For each ufunc: the public function, the solver, and ours.
_UFUNCS: dict[str, tuple[str, str, Callable[..., Any]]] = {
    "eig": ("eig", "eig", partial(_solve, "eig", (True,))),
    "eigvals": ("eigvals", "eig", partial(_solve, "eig", (False,))),
    "eigh_lo": ("eigh", "eigh", partial(_solve, "eigh", (False, True))),
    "eigh_up": ("eigh", "eigh", partial(_solve, "eigh", (True, True))),
    "eigvalsh_lo": ("eigvalsh", "eigh", partial(_solve, "eigh", (False, False))),
    "eigvalsh_up": ("eigvalsh", "eigh", partial(_solve, "eigh", (True, False))),
    "lstsq": ("lstsq", "lstsq", _lstsq),
    "qr_complete": ("qr, for Q", "qr", partial(_q, True)),
    "qr_r_raw": ("qr", "qr", _reflectors),
    "qr_reduced": ("qr, for Q", "qr", partial(_q, False)),
    "svd": ("svdvals", "svd", partial(_solve, "svd", (False, False))),
    "svd_f": ("svd", "svd", partial(_solve, "svd", (True, True))),
    "svd_s": ("svd", "svd", partial(_solve, "svd", (False, True))),
}


def _routed(original: Any, function: str, solver: str, ours: Callable[..., Any]) -> Callable[..., Any]:
    name = f"numpy.linalg.{function}"

    def ufunc(a: Array, *args: Any, **kwargs: Any) -> Any:
        return route(name, why_slower("openblas", solver, a.shape), ours, original, a, *args, **kwargs)

    return ufunc


def apply() -> Callable[[], None]:
    module: Any = sys.modules.get("numpy.linalg._linalg") or sys.modules["numpy.linalg.linalg"]
    originals = module._umath_linalg
    ufuncs = dict(vars(originals))
    for name, original in vars(originals).items():
        # Before NumPy 2.1, tall and wide matrices have ufuncs of their own.
        if entry := _UFUNCS.get(re.sub(r"_[mn](?=_|$)", "", name)):
            ufuncs[name] = _routed(original, *entry)
    module._umath_linalg = SimpleNamespace(**ufuncs)
    return partial(setattr, module, "_umath_linalg", originals)
