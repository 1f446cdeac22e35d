"""The operators of the polar decomposition and of functions of a Hermitian matrix.

Their derivatives decompose the operand again, so a call saves nothing else for them.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import torch
from torch import Tensor

from .._function_derivatives import Function, hermitian_part, polar_change
from .._routines import FUNCTIONS
from ._operator import Arguments, Gradients, Operator, Outputs
from ._operators import Solver, column_major, eigh, thin_svd

# Second derivatives sum n^3 terms, about this many at a time.
_TERMS_AT_ONCE = 1 << 22


class Polar(Solver):
    name = "polar"
    schema = "(Tensor a, bool info) -> Tensor[]"
    saves_operands = True

    def results(self, a: Tensor) -> list[Tensor]:
        m, n = a.shape[-2:]
        return [column_major(a, m, n), column_major(a, n, n)]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        (a, u), (gu, gp) = saved[:2], grads[:2]
        if gp is None:
            return [polar_change(*thin_svd(a), gu)]
        # p = u^H a
        return [polar_change(*thin_svd(a), a @ gp.mH if gu is None else gu + a @ gp.mH) + u @ gp]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        (a, u), (da,) = saved[:2], tangents
        assert da is not None
        du = polar_change(*thin_svd(a), da)
        return [du, du.mH @ a + u.mH @ da, *[None] * (len(saved) - 3)]


class HermitianFunction(Solver):
    schema = "(Tensor a, float exponent, float shift, float noise, bool info) -> Tensor[]"
    saves_operands = True
    saves_outputs = False

    def __init__(self, name: str) -> None:
        self.name = name
        super().__init__()

    def results(self, a: Tensor, exponent: float, shift: float, noise: float) -> list[Tensor]:
        return [column_major(a, a.shape[-1], a.shape[-1])]

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        return frechet(saved[0], grads[0], self.name, *ctx.options[:3])

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        return [*self.backward(ctx, saved, tangents), *[None] * ctx.options[3]]


class Frechet(Operator):
    """The derivative of a function at a, in the direction of the Hermitian part of e. It is its own adjoint.

    As an operator it has derivatives of its own, which autograd through the eigenvectors would lose wherever
    values repeat.
    """

    name = "frechet"
    schema = "(Tensor a, Tensor e, str function, float exponent, float shift, float noise) -> Tensor"
    operands = 2
    saves_operands = True
    saves_outputs = False

    def compute(self, args: Arguments) -> Outputs:
        a, e, *options = args
        w, v, _ = eigh.compute((a, False, True, True))
        with torch._C._DisableAutocast():
            return (Function(torch, *options).change(w.double(), v, e),)

    def kernel(self, *args: Any) -> Tensor:
        return self.compute(args)[0].contiguous()

    def allocate(self, a: Tensor, e: Tensor, *options: Any) -> Tensor:
        return a.new_empty(torch.broadcast_shapes(a.shape, e.shape))

    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        (a, e), (grad,), needed = saved, grads, ctx.needs_input_grad
        assert grad is not None
        return [
            _second_derivative(Function(torch, *ctx.options), a, e, grad) if needed[0] else None,
            self(a, grad, *ctx.options)[0] if needed[1] else None,
        ]

    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        (a, e), (da, de) = saved, tangents
        terms = [] if da is None else [_second_derivative(Function(torch, *ctx.options), a, e, da)]
        terms += [] if de is None else self(a, de, *ctx.options)
        return [terms[0] if len(terms) == 1 else terms[0] + terms[1]]


def _second_derivative(function: Function, a: Tensor, e: Tensor, h: Tensor) -> Tensor:
    """In the directions e and h. Its inner product with a third is symmetric in all three."""
    w, v, _ = eigh(a, False, True, True)
    x, n = function.arguments(w.double()), w.shape[-1]
    e, h = v.mH @ hermitian_part(e) @ v, v.mH @ hermitian_part(h) @ v
    step = max(1, _TERMS_AT_ONCE // max(1, prod(e.shape), prod(h.shape)))
    total = 0 * (e + h)
    for begin in range(0, n, step):
        size = min(step, n - begin)
        between = x[..., None, begin : begin + size, None]
        differences = function.second_differences(x[..., None, None], between, x[..., None, None, :])
        paths = e.narrow(-1, begin, size).unsqueeze(-1) * h.narrow(-2, begin, size).unsqueeze(-3)
        total = total + (differences.to(w.dtype) * paths).sum(-2)
    result: Tensor = v @ (total + total.mH) @ v.mH
    return result


polar, frechet = Polar(), Frechet()
functions = {name: HermitianFunction(name) for name in FUNCTIONS}
