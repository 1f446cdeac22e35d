"""Overrides the dispatcher's kernels for dense tensors on the CPU and on CUDA.

All that lies above those stays PyTorch's: autograd, vmap, compiled graphs, and the functions that are made of
these, such as `pinv`, `matrix_rank`, `cond`, `torch.svd` and the nuclear norm.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .._declining import Declined
from ..torch._framework import TYPES
from ..torch._tensors import can_read, run
from . import tally
from .routing import route, why_slower

Outputs = tuple[Tensor, ...]


def _require(condition: object, reason: str = "arguments that PyTorch refuses") -> None:
    if not condition:
        raise Declined(reason)


def _solve(name: str, operands: Outputs, *options: Any, info: bool = False) -> Outputs:
    _require(operands[0].dtype in TYPES, "another element type")
    # Any `out` makes PyTorch allocate the results, which can then be resized like its own.
    return run(name, len(operands), (*[x.resolve_neg() for x in operands], *options, info), out=(None,))


def _eigh(a: Tensor, UPLO: str = "L", compute_v: bool = True) -> Outputs:
    _require(UPLO in ("L", "U", "l", "u"))
    outputs = _solve("eigh", (a,), UPLO in "Uu", compute_v)
    return outputs if compute_v else (outputs[0], a.new_empty(0))


def _svd(
    a: Tensor, full_matrices: bool = False, compute_uv: bool = True, *, driver: str | None = None
) -> Outputs:
    _require(driver is None or (a.is_cuda and driver in ("gesvd", "gesvdj", "gesvda")))
    outputs = _solve("svd", (a,), full_matrices, compute_uv)
    if not compute_uv:
        return a.new_empty(0), outputs[0], a.new_empty(0)
    # cuSOLVER gives V, so there PyTorch promises Vh by rows.
    by_rows = a.is_cuda and "Magma" not in str(torch.backends.cuda.preferred_linalg_library())
    return (*outputs[:2], outputs[2].contiguous()) if by_rows else outputs


def _qr(a: Tensor, mode: str = "reduced") -> Outputs:
    _require(mode in ("reduced", "complete", "r"))
    # On a GPU the original does not wait either, and lets NaN through.
    outputs = _solve("qr", (a,), mode == "complete", mode != "r", info=a.is_cuda)
    return (a.new_empty(0), outputs[0]) if mode == "r" else outputs[:2]


def _eig(a: Tensor) -> Outputs:
    values, vectors = _solve("eig", (a,), True)
    return values, vectors.contiguous() if a.is_cuda else vectors


def _eigvals(a: Tensor) -> Tensor:
    return _solve("eig", (a,), False)[0]


def _lstsq(a: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Outputs:
    driver = driver.lower() if driver else "gels" if a.is_cuda else "gelsy"
    _require(driver == "gels" or (a.is_cpu and driver in ("gelsy", "gelsd", "gelss")))
    _require(driver != "gelsy" or tally.every_size, "gelsy, whose cut-off costs us an SVD")
    is_vector = b.dim() == 1 or b.shape == a.shape[:-1]
    sides = b[..., None] if is_vector else b
    _require(sides.shape[:-1] == a.shape[:-1] and b.numel() > 0, "broadcast or empty right sides")
    _require(can_read(a), "a CUDA graph")
    (m, n), with_values = a.shape[-2:], driver in ("gelsd", "gelss")
    cutoff = torch.finfo(a.dtype).eps * max(m, n) if rcond is None else rcond
    _require(0 < cutoff < 1, "a cut-off that LAPACK replaces")
    x, residuals, rank, s = _solve("lstsq", (a, sides), 0.0 if driver == "gels" else cutoff, with_values)
    is_full = bool((rank == min(m, n)).all())
    _require(is_full or with_values, "below full rank, which this driver decides otherwise")
    return (
        x[..., 0] if is_vector else x,
        residuals if m > n and is_full and driver != "gelsy" else s.new_empty(0),
        rank.new_empty(0) if driver == "gels" else rank,
        s if with_values else s.new_empty(0),
    )


# For each operator: the public function, the solver, and ours.
_KERNELS: dict[str, tuple[str, str, Callable[..., Any]]] = {
    "_linalg_eigh": ("eigh", "eigh", _eigh),
    "_linalg_eigvals": ("eigvals", "eig", _eigvals),
    "_linalg_svd": ("svd", "svd", _svd),
    "linalg_eig": ("eig", "eig", _eig),
    "linalg_lstsq": ("lstsq", "lstsq", _lstsq),
    "linalg_qr": ("qr", "qr", _qr),
}


def _routed(original: Any, function: str, solver: str, ours: Callable[..., Any]) -> Callable[..., Any]:
    name = f"torch.linalg.{function}"

    def kernel(keys: Any, a: Tensor, *args: Any, **kwargs: Any) -> Any:
        slower = why_slower("cusolver" if a.is_cuda else "mkl", solver, a.shape)
        return route(name, slower, ours, partial(original.call_boxed, keys), a, *args, **kwargs)

    return kernel


def apply() -> Callable[[], None]:
    if not hasattr(torch.library, "get_kernel"):
        tally.count("torch.linalg", "the patch needs PyTorch 2.9")
        return lambda: None
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for operator, entry in _KERNELS.items():
            for key in ("CPU", "CUDA") if torch.backends.cuda.is_built() else ("CPU",):
                original = torch.library.get_kernel(f"aten::{operator}", key)
                library.impl(operator, _routed(original, *entry), key, with_keyset=True)
    return library._destroy
