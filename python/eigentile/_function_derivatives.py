"""Derivatives of the polar factor and of functions of a Hermitian matrix, for PyTorch and JAX alike.

They go by divided differences of the function (Daleckii and Krein), and not through the derivatives of the
vectors, so they are finite where values repeat. `xp` is the framework's namespace.
"""

from math import prod
from typing import Any, NamedTuple

from ._results import Array


def adjoint(x: Array) -> Array:
    return x.conj().mT


def hermitian_part(x: Array) -> Array:
    return (x + adjoint(x)) / 2


def truncates(atol: float, rtol: float | None, epsilon: float) -> bool:
    """Whether a pseudo-inverse may have cut off singular values that are more than rounding errors."""
    return atol > 0 or (rtol or 0) > 10 * epsilon


def polar_change(u: Array, s: Array, vh: Array, da: Array) -> Array:
    """The change of u vh, from the thin SVD. This map is its own adjoint, so it gives gradients too."""
    row = s[..., None, :]
    left = adjoint(u) @ da
    projected = left @ adjoint(vh)
    core = (projected - adjoint(projected)) / (row + row.mT)
    if u.shape[-2] > s.shape[-1]:
        return (u @ core + (da @ adjoint(vh) - u @ projected) / row) @ vh
    if vh.shape[-1] > s.shape[-1]:
        return u @ (core @ vh + (left - projected @ vh) / row.mT)
    return u @ core @ vh


class Function(NamedTuple):
    """One of `_routines.FUNCTIONS`, with its options."""

    xp: Any
    name: str
    exponent: float
    shift: float
    noise: float

    def change(self, values: Array, v: Array, da: Array) -> Array:
        """Along the Hermitian part of da, from the eigenpairs. The values may be in a wider type than v."""
        x = self.arguments(values)
        differences = self.first_differences(x[..., :, None], x[..., None, :])
        projected = adjoint(v) @ hermitian_part(da) @ v
        return v @ (self.xp.asarray(differences, dtype=v.real.dtype) * projected) @ adjoint(v)

    def arguments(self, values: Array) -> Array:
        """Where the library evaluates the function, for these sorted eigenvalues."""
        xp, x = self.xp, values + self.shift
        if self.name == "matrix_exph" or (self.name == "matrix_powerh" and self.exponent % 1 == 0):
            return x
        tolerance = self.noise * xp.maximum(abs(values[..., :1]), abs(values[..., -1:]))
        return xp.where(x <= 0, xp.ones_like(x) * max(self.shift, 0.0) * (self.shift <= tolerance), x)

    def first_differences(self, x: Array, y: Array) -> Array:
        """(f(x) - f(y)) / (x - y), or where that would cancel, Taylor's series around their mean."""
        is_close, mean, unit = self._cluster(abs(x - y), x / 2 + y / 2)
        spread = (self.xp.where(is_close, x - y, 0) / unit) ** 2
        near = self._derivative(1, mean) * (1 + self._curvature(1) * spread / 24)
        far = (self._derivative(0, x) - self._derivative(0, y)) / self.xp.where(is_close, 1, x - y)
        return self.xp.where(is_close, near, far)

    def second_differences(self, x: Array, y: Array, z: Array) -> Array:
        xp = self.xp
        least, most = xp.minimum(x, y), xp.maximum(x, y)
        low, middle, high = xp.minimum(least, z), xp.maximum(least, xp.minimum(most, z)), xp.maximum(most, z)
        is_close, mean, unit = self._cluster(high - low, x / 3 + y / 3 + z / 3)
        spread = sum((xp.where(is_close, point - mean, 0) / unit) ** 2 for point in (x, y, z))
        near = self._derivative(2, mean) / 2 * (1 + self._curvature(2) * spread / 24)
        rise = self.first_differences(high, middle) - self.first_differences(middle, low)
        return xp.where(is_close, near, rise / xp.where(is_close, 1, high - low))

    def _cluster(self, width: Array, mean: Array) -> tuple[Array, Array, Array]:
        """Whether points are close, and if so their mean and the length in which `_curvature` is given."""
        xp = self.xp
        unit = xp.ones_like(mean) if self.name == "matrix_exph" else abs(mean)
        # At this width the series, whose error is its fourth power, is as good as the quotient.
        is_close = width <= float(xp.finfo(mean.dtype).eps) ** 0.2 / max(1.0, abs(self.exponent)) * unit
        return is_close, xp.where(is_close, mean, 1), xp.where(is_close & (unit > 0), unit, 1)

    def _derivative(self, order: int, x: Array) -> Array:
        if self.name == "matrix_exph":
            return self.xp.exp(x)
        if self.name == "matrix_logh":
            return self.xp.log(x) if order == 0 else prod(range(-1, -order, -1)) * x**-order
        factor = prod([self.exponent - i for i in range(order)])
        return factor * x ** (self.exponent - order) if factor else self.xp.zeros_like(x)

    def _curvature(self, order: int) -> float:
        """The derivative of two orders more, over that of this order."""
        power = (0 if self.name == "matrix_logh" else self.exponent) - order
        return 1 if self.name == "matrix_exph" else power * (power - 1)
