"""A generalized eigenproblem as the library's steps, through which PyTorch and JAX differentiate."""

from collections.abc import Callable, Sequence
from typing import Any

from ._function_derivatives import adjoint
from ._results import Array

Solve = Callable[..., Sequence[Array]]


def from_triangle(xp: Any, a: Array, upper: bool) -> Array:
    """The Hermitian matrix that one triangle stands for."""
    lower = xp.tril(adjoint(a) if upper else a)
    return xp.tril(lower, -1) + adjoint(xp.tril(lower, -1)) + xp.triu(lower).real


def by_steps(
    xp: Any, solve: Solve, a: Array, b: Array, kind: int, begin: int, end: int | None, with_vectors: bool
) -> list[Array]:
    """Both matrices are Hermitian. `solve(name, options, *operands)` ends in the statuses, as this does."""

    def divided(triangle: Array, upper: bool, x: Array) -> Array:
        return solve("solve_triangular", (upper, False), triangle, x)[0]

    r, of_b = solve("cholesky", (True,), b)
    if kind == 1:
        standard = divided(adjoint(r), False, adjoint(divided(adjoint(r), False, a)))
    else:
        standard = r @ a @ adjoint(r)
    subset = (begin, a.shape[-1] if end is None else end)
    w, *vectors, of_standard = solve("eigh_subset", (False, *subset, with_vectors), standard)
    vectors = [adjoint(r) @ y if kind == 3 else divided(r, True, y) for y in vectors]
    return [w, *vectors, xp.where(of_b != 0, of_b, of_standard)]
