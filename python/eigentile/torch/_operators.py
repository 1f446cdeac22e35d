"""The operators. A decomposition takes a last option `info`, which adds the statuses to its outputs."""

from abc import abstractmethod
from collections.abc import Sequence
from math import prod
from typing import Any

import torch
from torch import Tensor

from . import _derivatives, _lstsq_derivatives
from ._lstsq_derivatives import Truncation
from ._operator import Arguments, Gradients, Operator, Outputs, may_be_differentiated, with_rank
from ._tensors import run


def column_major(like: Tensor, rows: int, cols: int, dtype: torch.dtype | None = None) -> Tensor:
    return like.new_empty((*like.shape[:-2], cols, rows), dtype=dtype).mT


def vectors(like: Tensor, length: int, dtype: torch.dtype) -> Tensor:
    return like.new_empty((*like.shape[:-2], length), dtype=dtype)


def real_type(a: Tensor) -> torch.dtype:
    return torch.float32 if a.dtype in (torch.float32, torch.complex64) else torch.float64


class Solver(Operator):
    def compute(self, args: Arguments) -> Outputs:
        return run(self.name, self.operands, args)

    def kernel(self, *args: Any) -> list[Tensor]:
        return list(self.compute(args))

    def allocate(self, *args: Any) -> list[Tensor]:
        a, info = args[0], args[-1]
        return self.results(*args[:-1]) + ([a.new_empty(a.shape[:-2], dtype=torch.int32)] if info else [])

    @abstractmethod
    def results(self, *args: Any, **options: Any) -> list[Tensor]:
        """As `allocate`, without `info`."""


class Decomposition(Solver):
    """Its last options are `with_vectors` and `info`. Without vectors, its output is the one at `values`."""

    outputs: int
    values: int

    def __call__(self, *args: Any, dispatched: bool = False) -> Outputs:
        if args[-2] or not may_be_differentiated(args[0]):
            return self.route(args, dispatched)
        # The derivative of the values needs the vectors.
        outputs = self.route((*args[:-2], True, args[-1]), dispatched)
        return (outputs[self.values], *outputs[self.outputs :])

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        self._require_vectors(saved)
        formula = getattr(_derivatives, f"{self.name}_backward")
        return [formula(*saved[: self.outputs], *grads[: self.outputs])]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        self._require_vectors(saved)
        formula = getattr(_derivatives, f"{self.name}_forward")
        return [*formula(*saved[: self.outputs], tangents[0]), *[None] * (len(saved) - self.outputs)]

    def _require_vectors(self, saved: Sequence[Tensor]) -> None:
        if len(saved) < self.outputs or saved[self.outputs - 1].dtype == torch.int32:
            raise RuntimeError(f"the derivative of eigentile::{self.name} needs with_vectors=True")


class Eigh(Decomposition):
    name = "eigh"
    schema = "(Tensor a, bool upper, bool with_vectors, bool info) -> Tensor[]"
    outputs, values = 2, 0

    def results(self, a: Tensor, upper: bool, with_vectors: bool) -> list[Tensor]:
        n = a.shape[-1]
        return [vectors(a, n, real_type(a)), column_major(a, n, n)][: 1 + with_vectors]


class Subset(Solver):
    """Some of a decomposition's values and vectors, or what follows from them.

    Their derivatives need all the others, so a call that may be differentiated computes the whole.
    """

    @abstractmethod
    def from_whole(self, *args: Any, **options: Any) -> Outputs:
        """The outputs, by the operator of the whole decomposition."""

    def __call__(self, *args: Any, dispatched: bool = False) -> Outputs:
        if may_be_differentiated(args[0]) or may_be_differentiated(args[self.operands - 1]):
            return self.from_whole(*args, dispatched=dispatched)
        return super().__call__(*args, dispatched=dispatched)

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        raise RuntimeError(f"eigentile::{self.name} was traced from a tensor that needed no gradient")

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        return self.backward(ctx, saved, tangents)


class EighSubset(Subset):
    name = "eigh_subset"
    schema = "(Tensor a, bool upper, int begin, int end, bool with_vectors, bool info) -> Tensor[]"

    def results(self, a: Tensor, upper: bool, begin: int, end: int, with_vectors: bool) -> list[Tensor]:
        count = end - begin
        return [vectors(a, count, real_type(a)), column_major(a, a.shape[-1], count)][: 1 + with_vectors]

    def from_whole(
        self, a: Tensor, upper: bool, begin: int, end: int, with_vectors: bool, info: bool, dispatched: bool
    ) -> Outputs:
        outputs = eigh(a, upper, with_vectors, info, dispatched=dispatched)
        count = 1 + with_vectors
        return (*[x.narrow(-1, begin, end - begin) for x in outputs[:count]], *outputs[count:])


class SvdTop(Subset):
    name = "svd_top"
    schema = "(Tensor a, int k, bool with_vectors, bool info) -> Tensor[]"

    def results(self, a: Tensor, k: int, with_vectors: bool) -> list[Tensor]:
        s = vectors(a, k, real_type(a))
        return [column_major(a, a.shape[-2], k), s, column_major(a, k, a.shape[-1])] if with_vectors else [s]

    def from_whole(self, a: Tensor, k: int, with_vectors: bool, info: bool, dispatched: bool) -> Outputs:
        outputs = svd(a, False, with_vectors, info, dispatched=dispatched)
        dims = (-1, -1, -2) if with_vectors else (-1,)
        return (*[outputs[i].narrow(dim, 0, k) for i, dim in enumerate(dims)], *outputs[len(dims) :])


class Eig(Decomposition):
    name = "eig"
    schema = "(Tensor a, bool with_vectors, bool info) -> Tensor[]"
    outputs, values = 2, 0
    # The results are complex, so only the operand shows whether its gradient is.
    saves_operands = True

    def results(self, a: Tensor, with_vectors: bool) -> list[Tensor]:
        n = a.shape[-1]
        dtype = torch.promote_types(a.dtype, torch.complex64)
        return [vectors(a, n, dtype), column_major(a, n, n, dtype)][: 1 + with_vectors]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        (gradient,) = super().backward(ctx, saved[1:], grads)
        return [gradient if gradient is None or saved[0].is_complex() else gradient.real]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        return super().forward_derivative(ctx, saved[1:], tangents)


class Svd(Decomposition):
    name = "svd"
    schema = "(Tensor a, bool full, bool with_vectors, bool info) -> Tensor[]"
    outputs, values = 3, 1

    def results(self, a: Tensor, full: bool, with_vectors: bool) -> list[Tensor]:
        m, n = a.shape[-2:]
        k = torch.sym_min(m, n)
        s = vectors(a, k, real_type(a))
        if not with_vectors:
            return [s]
        return [column_major(a, m, m if full else k), s, column_major(a, n if full else k, n)]


class Qr(Decomposition):
    name = "qr"
    schema = "(Tensor a, bool complete, bool with_vectors, bool info) -> Tensor[]"
    outputs, values = 2, 1

    def results(self, a: Tensor, complete: bool, with_vectors: bool) -> list[Tensor]:
        m, n = a.shape[-2:]
        k = m if complete and with_vectors else torch.sym_min(m, n)
        return [column_major(a, m, k), column_major(a, k, n)][0 if with_vectors else 1 :]


class PairSolver(Solver):
    """It has two operands, whose batches are broadcast."""

    operands = 2

    def __call__(self, *args: Any, dispatched: bool = False) -> Outputs:
        a, b, *options = args
        if a.shape[:-2] != b.shape[:-2]:
            batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
            a, b = a.expand(*batch, -1, -1), b.expand(*batch, -1, -1)
        return self.route((a, b, *options), dispatched)


class Lstsq(PairSolver):
    name = "lstsq"
    schema = "(Tensor a, Tensor b, float? rcond, bool with_values, bool info) -> Tensor[]"
    saves_operands = True

    def results(self, a: Tensor, b: Tensor, rcond: float | None, with_values: bool) -> list[Tensor]:
        m, n = a.shape[-2:]
        return [
            column_major(a, n, b.shape[-1]),
            vectors(a, b.shape[-1] if m > n else 0, real_type(a)),
            a.new_empty(a.shape[:-2], dtype=torch.int64),
            vectors(a, torch.sym_min(m, n) if with_values else 0, real_type(a)),
        ]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        (a, b, x, _, rank), (gx, g_residuals, _, gs), rcond = saved[:5], grads[:4], ctx.options[0]
        gx = torch.zeros_like(x) if gx is None else gx
        if a.shape[-2] <= a.shape[-1]:
            g_residuals = None
        further = (
            []
            if gs is None or not ctx.options[1]
            else [_derivatives.svd_backward(*thin_svd(a), None, gs, None)]
        )
        if rcond:
            truncation = Truncation(*thin_svd(a), rank, b)
            if g_residuals is not None:
                gx = gx + truncation.residual_slope() * g_residuals[..., None, :]
            further.append(truncation.backward(gx))
        ga, gb = _lstsq_derivatives.lstsq_backward(a, b, x, rank, fit_inverse(a, rcond)[0], gx, g_residuals)
        return sum(further, ga), gb

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        (a, b, x, residuals, rank, values), rcond = saved[:6], ctx.options[0]
        da, db = (torch.zeros_like(y) if dy is None else dy for y, dy in zip((a, b), tangents, strict=True))
        u, s, vh = thin_svd(a)
        dx, d_residuals = _lstsq_derivatives.lstsq_forward(a, b, x, rank, fit_inverse(a, rcond)[0], da, db)
        if rcond:
            truncation = Truncation(u, s, vh, rank, b)
            dx = dx + truncation.forward(da)
            d_residuals = d_residuals + (truncation.residual_slope().conj() * dx).real.sum(-2)
        ds = (u.conj() * (da @ vh.mH)).real.sum(-2).narrow(-1, 0, values.shape[-1])
        return [dx, d_residuals.narrow(-1, 0, residuals.shape[-1]), None, ds, *[None] * (len(saved) - 6)]


class FitInverse(Operator):
    """The pseudo-inverse and the rank, for the derivatives of `Lstsq`.

    It comes from the solver, so it keeps the columns that the solver keeps, and is as accurate at any scaling
    of them. An SVD would be neither. A matrix that is not finite gives NaN.
    """

    name = "fit_inverse"
    schema = "(Tensor a, float? rcond) -> Tensor[]"
    saves_operands = True

    def compute(self, args: Arguments) -> Outputs:
        a, rcond = args
        # The identity would be m x m. Q spans all of it that the pseudo-inverse does not annihilate.
        q = qr.compute((a, False, True, True))[0]
        x, _, rank, *_ = lstsq.compute((a, q, rcond, False, True))
        return matmul.compute((x, q.mH))[0], rank

    def kernel(self, *args: Any) -> list[Tensor]:
        return list(self.compute(args))

    def allocate(self, a: Tensor, rcond: float | None) -> list[Tensor]:
        return [a.new_empty(a.mT.shape), a.new_empty(a.shape[:-2], dtype=torch.int64)]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        (a, p, rank), gp = saved, grads[0]
        assert gp is not None
        ga = _lstsq_derivatives.pinv_backward(a, p, rank, gp)
        return [ga + Truncation(*thin_svd(a), rank, None).backward(gp) if ctx.options[0] else ga]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        (a, p, rank), (da,) = saved, tangents
        assert da is not None
        dp = _lstsq_derivatives.pinv_forward(a, p, rank, da)
        return [dp + Truncation(*thin_svd(a), rank, None).forward(da) if ctx.options[0] else dp, None]


def thin_svd(a: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """A matrix that is not finite gives NaN, as it may be one that an `_ex` form has let through."""
    u, s, vh, _ = svd(a, False, True, True)
    return u, s, vh


class Matmul(Operator):
    name = "matmul"
    schema = "(Tensor a, Tensor b) -> Tensor"
    operands = 2
    saves_operands = True
    saves_outputs = False

    def compute(self, args: Arguments) -> Outputs:
        return run(self.name, 2, (*args, False))

    def kernel(self, *args: Any) -> Tensor:
        return self.compute(args)[0]

    def allocate(self, a: Tensor, b: Tensor) -> Tensor:
        torch._check(a.shape[-1] == b.shape[-2], lambda: f"matmul: cannot multiply {a.shape} by {b.shape}")
        return a.new_empty((*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1]))

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        (a, b), (grad,), needed = saved, grads, ctx.needs_input_grad
        assert grad is not None
        return [
            self._summed_product(grad, b.mH, a.shape) if needed[0] else None,
            self._summed_product(a.mH, grad, b.shape) if needed[1] else None,
        ]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        (a, b), (da, db) = saved, tangents
        terms = [self(x, y)[0] for x, y in ((da, b), (a, db)) if x is not None and y is not None]
        return [terms[0] if len(terms) == 1 else terms[0] + terms[1]]

    def _summed_product(self, x: Tensor, y: Tensor, shape: torch.Size) -> Tensor:
        """x @ y summed down to `shape`. The dimensions to sum join the inner one, so nothing is expanded."""
        rank = max(x.dim(), y.dim())
        x, y = with_rank(x, rank), with_rank(y, rank)
        padded = (1,) * (rank - len(shape)) + tuple(shape)
        summed = [d for d in range(rank - 2) if padded[d] == 1]
        kept = [d for d in range(rank - 2) if d not in summed]
        inner = prod(x.shape[d] for d in summed) * x.shape[-1]
        x = x.permute(*kept, -2, *summed, -1).reshape(*[x.shape[d] for d in kept], x.shape[-2], inner)
        y = y.permute(*kept, *summed, -2, -1).reshape(*[y.shape[d] for d in kept], inner, y.shape[-1])
        return self(x, y)[0].reshape(shape)


eigh, eig, svd, qr, lstsq, fit_inverse, matmul = Eigh(), Eig(), Svd(), Qr(), Lstsq(), FitInverse(), Matmul()
eigh_subset, svd_top = EighSubset(), SvdTop()
