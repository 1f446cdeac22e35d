"""Derivatives of Cholesky factors and triangular systems, for PyTorch and JAX alike.

`xp` is the framework's namespace, and `divide(a, b, upper, unit)` its own a^-1 b for triangular a.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ._function_derivatives import adjoint, hermitian_part
from ._results import Array


class Triangular(NamedTuple):
    xp: Any
    divide: Callable[[Array, Array, bool, bool], Array]

    def part(self, a: Array, upper: bool, unit: bool) -> Array:
        """The entries that a system reads."""
        return self.xp.triu(a, int(unit)) if upper else self.xp.tril(a, -int(unit))

    def solution_change(self, a: Array, x: Array, da: Array, db: Array, upper: bool, unit: bool) -> Array:
        return self.divide(a, db - self.part(da, upper, unit) @ x, upper, unit)

    def solution_gradients(self, a: Array, x: Array, gx: Array, upper: bool, unit: bool) -> list[Array]:
        gb = self.divide(adjoint(a), gx, not upper, unit)
        return [-self.part(gb @ adjoint(x), upper, unit), gb]

    def factor_change(self, factor: Array, da: Array, upper: bool) -> Array:
        """Along the Hermitian part of da."""
        lower = adjoint(factor) if upper else factor
        change = lower @ self._half(self._from_both_sides(lower, hermitian_part(da), False))
        return adjoint(change) if upper else change

    def factor_gradient(self, factor: Array, gradient: Array, upper: bool) -> Array:
        r, g = (factor, adjoint(gradient)) if upper else (adjoint(factor), gradient)
        return self._from_both_sides(r, hermitian_part(self._half(r @ g)), True)

    def _from_both_sides(self, a: Array, x: Array, upper: bool) -> Array:
        """a^-1 x a^-H for Hermitian x."""
        return self.divide(a, adjoint(self.divide(a, x, upper, False)), upper, False)

    def _half(self, x: Array) -> Array:
        """The lower triangle, with half the diagonal."""
        return (self.xp.tril(x) + self.xp.tril(x, -1)) / 2
