"""The operators of Cholesky, triangular systems, pencils, pseudo-inverses, ranks and condition numbers."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._function_derivatives import hermitian_part, truncates
from .._pencils import by_steps, from_triangle
from .._triangular_derivatives import Triangular
from ._lstsq_derivatives import Truncation, pinv_backward, pinv_forward
from ._operator import BY_NAME, Gradients, Outputs
from ._operators import PairSolver, Solver, Subset, column_major, real_type, svd, thin_svd, vectors

_TRIANGULAR = Triangular(
    torch, lambda a, b, upper, unit: torch.linalg.solve_triangular(a, b, upper=upper, unitriangular=unit)
)


def _as_hermitian(a: Tensor, upper: bool) -> Tensor:
    """The matrix that one triangle stands for, with the Hermitian gradient that `eigh` gives too."""
    finite = torch.where(a.isfinite(), a, 0)
    whole: Tensor = from_triangle(torch, a.detach(), upper) + hermitian_part(finite - finite.detach())
    return whole


class Cholesky(Solver):
    name = "cholesky"
    schema = "(Tensor a, bool upper, bool info) -> Tensor[]"
    saves_operands = True

    def results(self, a: Tensor, upper: bool) -> list[Tensor]:
        return [column_major(a, a.shape[-1], a.shape[-1])]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        return [_TRIANGULAR.factor_gradient(saved[1], grads[0], ctx.options[0])]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        return [_TRIANGULAR.factor_change(saved[1], tangents[0], ctx.options[0]), *[None] * ctx.options[1]]


class SolveTriangular(PairSolver):
    name = "solve_triangular"
    schema = "(Tensor a, Tensor b, bool upper, bool unit_diagonal, bool info) -> Tensor[]"
    saves_operands = True

    def results(self, a: Tensor, b: Tensor, upper: bool, unit_diagonal: bool) -> list[Tensor]:
        return [column_major(a, *b.shape[-2:])]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        return _TRIANGULAR.solution_gradients(saved[0], saved[2], grads[0], *ctx.options[:2])

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        (a, b, x), (upper, unit, info) = saved[:3], ctx.options
        da, db = (torch.zeros_like(y) if dy is None else dy for y, dy in zip((a, b), tangents, strict=True))
        return [_TRIANGULAR.solution_change(a, x, da, db, upper, unit), *[None] * info]


class EighPencil(Subset, PairSolver):
    name = "eigh_pencil"
    schema = (
        "(Tensor a, Tensor b, bool upper, int kind, int begin, int? end, bool with_vectors, bool info)"
        " -> Tensor[]"
    )

    def results(
        self, a: Tensor, b: Tensor, upper: bool, kind: int, begin: int, end: int | None, with_vectors: bool
    ) -> list[Tensor]:
        count = (a.shape[-1] if end is None else end) - begin
        return [vectors(a, count, real_type(a)), column_major(a, a.shape[-1], count)][: 1 + with_vectors]

    def from_whole(self, a: Tensor, b: Tensor, upper: bool, *options: Any, dispatched: bool) -> Outputs:
        *options_of_steps, info = options

        def solve(name: str, options: tuple[Any, ...], *operands: Tensor) -> Outputs:
            return (
                *BY_NAME[name](*operands, *options, info, dispatched=dispatched),
                *[no_failure] * (not info),
            )

        no_failure = a.new_zeros((), dtype=torch.int32)
        with torch.autocast(a.device.type, enabled=False):
            outputs = by_steps(
                torch, solve, _as_hermitian(a, upper), _as_hermitian(b, upper), *options_of_steps
            )
        return tuple(outputs if info else outputs[:-1])


class Pinv(Solver):
    name = "pinv"
    schema = "(Tensor a, float atol, float? rtol, bool hermitian, float epsilon, bool info) -> Tensor[]"
    saves_operands = True

    def results(self, a: Tensor, *options: Any) -> list[Tensor]:
        return [column_major(a, a.shape[-1], a.shape[-2])]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        (a, rank, truncation), gp = self._terms(ctx, saved[0]), grads[0]
        assert gp is not None
        ga = pinv_backward(a, saved[1], rank, gp)
        ga = ga if truncation is None else ga + truncation.backward(gp)
        return [hermitian_part(ga) if ctx.options[2] else ga]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        (a, rank, truncation), da = self._terms(ctx, saved[0]), tangents[0]
        da = hermitian_part(da) if ctx.options[2] else da
        assert da is not None
        dp = pinv_forward(a, saved[1], rank, da)
        return [dp if truncation is None else dp + truncation.forward(da), *[None] * ctx.options[4]]

    def _terms(self, ctx: Any, given: Tensor) -> tuple[Tensor, Tensor, Truncation | None]:
        atol, rtol, hermitian, epsilon, _ = ctx.options
        a = _as_hermitian(given, False) if hermitian else given
        rank = matrix_rank(given, atol, rtol, hermitian, epsilon, True)[0]
        return a, rank, Truncation(*thin_svd(a), rank, None) if truncates(atol, rtol, epsilon) else None


class MatrixRank(Subset):
    name = "matrix_rank"
    schema = Pinv.schema

    def results(self, a: Tensor, *options: Any) -> list[Tensor]:
        return [a.new_empty(a.shape[:-2], dtype=torch.int64)]

    def from_whole(self, a: Tensor, *options: Any, dispatched: bool) -> Outputs:
        return self.route((a.detach(), *options), dispatched)

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        return [None] * len(saved)


class Cond(Subset):
    name = "cond"
    schema = "(Tensor a, bool info) -> Tensor[]"

    def results(self, a: Tensor) -> list[Tensor]:
        return [a.new_empty(a.shape[:-2], dtype=real_type(a))]

    def from_whole(self, a: Tensor, info: bool, dispatched: bool) -> Outputs:
        s, *rest = svd(a, False, False, info, dispatched=dispatched)
        return (torch.where(s[..., 0] == 0, torch.inf, s[..., 0] / s[..., -1]), *rest)


cholesky, solve_triangular, eigh_pencil = Cholesky(), SolveTriangular(), EighPencil()
pinv, matrix_rank, cond = Pinv(), MatrixRank(), Cond()
