"""Derivatives of least squares and of the pseudo-inverse, at a constant rank (Golub and Pereyra, 1973).

`p` is the pseudo-inverse of `a` at the solver's `rank`. A term that full rank removes is masked, as its
rounding error grows with the spread of the columns' scales. No intermediate has the square of a's scale.
"""

import torch
from torch import Tensor

from ._gaps import largest


def _below(rank: Tensor, full: int, x: Tensor) -> Tensor:
    """x where the rank is less than `full`, and zero elsewhere."""
    return torch.where(rank[..., None, None] < full, x, 0)


def lstsq_backward(
    a: Tensor, b: Tensor, x: Tensor, rank: Tensor, p: Tensor, gx: Tensor, g_residuals: Tensor | None
) -> tuple[Tensor, Tensor]:
    m, n = a.shape[-2:]
    scale, residual = largest(a), _below(rank, m, b - a @ x)
    gb = p.mH @ gx
    ga = (residual / scale) @ (p @ (gb * scale)).mH + (p.mH @ x) @ _below(rank, n, gx - a.mH @ gb).mH
    if g_residuals is not None:
        gb = gb + 2 * residual * g_residuals[..., None, :]
    return ga - gb @ x.mH, gb


def lstsq_forward(
    a: Tensor, b: Tensor, x: Tensor, rank: Tensor, p: Tensor, da: Tensor, db: Tensor
) -> tuple[Tensor, Tensor]:
    """The tangents of x and of the residuals."""
    m, n = a.shape[-2:]
    scale, residual = largest(a), _below(rank, m, b - a @ x)
    change = db - da @ x
    sideways = (da / scale).mH @ (p.mH @ x * scale)
    dx = p @ (change + p.mH @ (da.mH @ (residual / scale)) * scale)
    return dx + _below(rank, n, sideways - p @ (a @ sideways)), 2 * (residual.conj() * change).real.sum(-2)


def pinv_backward(a: Tensor, p: Tensor, rank: Tensor, gp: Tensor) -> Tensor:
    m, n = a.shape[-2:]
    if m < n:  # so that the square intermediates are the small ones
        return pinv_backward(a.mH, p.mH, rank, gp.mH).mH
    scale = largest(a)
    left, right = (gp.mH / scale) @ (p @ (p * scale).mH), p @ gp.mH
    return _below(rank, m, left - a @ (p @ left)) + p.mH @ (
        _below(rank, n, right - right @ (p @ a)) - right.mH
    )


def pinv_forward(a: Tensor, p: Tensor, rank: Tensor, da: Tensor) -> Tensor:
    m, n = a.shape[-2:]
    if m < n:
        return pinv_forward(a.mH, p.mH, rank, da.mH).mH
    scale, inside = largest(a), p @ da
    outside = _below(rank, m, da - a @ inside)
    null = _below(rank, n, inside.mH - (p @ a) @ inside.mH)
    return (null - inside) @ p + (p @ (p * scale).mH) @ (outside / scale).mH


class Truncation:
    """The terms to add where `rcond` has cut off singular values that are not zero.

    Each couples a kept value with a dropped one, and is of the order of their ratio. u, s and vh are the thin
    SVD of a. The right side `b` is None for the pseudo-inverse, whose right side is the identity.
    """

    def __init__(self, u: Tensor, s: Tensor, vh: Tensor, rank: Tensor, b: Tensor | None) -> None:
        # At full rank there is nothing to add, and repeated values must not bring NaN to second derivatives.
        k = s.shape[-1]
        self.u, self.vh = _below(rank, k, u), _below(rank, k, vh)
        self.coefficients = self.u.mH if b is None else self.u.mH @ b
        is_kept = ((torch.arange(k, device=s.device) < rank[..., None]) & (s > 0))[..., None]
        self.inverses = is_kept / torch.where(is_kept, s[..., None], 1)
        self.dropped = torch.where(is_kept, 0, s[..., None])
        ratios = self.dropped * self.inverses.mT
        self.ratios = ratios + ratios.mT

    def forward(self, da: Tensor) -> Tensor:
        """The further tangent of x."""
        coupling, c = self._couple(self.u.mH @ da @ self.vh.mH), self.coefficients
        inverses = self.inverses
        return self.vh.mH @ (
            (coupling * inverses.mT) @ (inverses * c) + inverses * ((inverses * coupling) @ c)
        )

    def backward(self, gx: Tensor) -> Tensor:
        """The further gradient of a."""
        g, c = self.inverses * (self.vh @ gx), self.inverses * self.coefficients
        slopes = (self.vh @ gx) @ c.mH * self.inverses.mT + self.inverses * (g @ self.coefficients.mH)
        return self.u @ self._couple(slopes) @ self.vh

    def residual_slope(self) -> Tensor:
        """The gradient of the residuals in x, which a truncated solution does not minimise."""
        return -2 * self.vh.mH @ (self.dropped * self.coefficients)

    def _couple(self, x: Tensor) -> Tensor:
        """A map that is its own adjoint."""
        return self.ratios * (x + self.ratios * x.mH) / (1 - self.ratios * self.ratios)
