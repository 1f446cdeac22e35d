"""Makes a solver into an operator `torch.ops.eigentile.NAME`, which every transform of PyTorch can see."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch._C import _DisableAutocast, _functorch
from torch.autograd import forward_ad

from ._tensors import is_plain

_library = torch.library.Library("eigentile", "DEF")
_TAGS = tuple(
    getattr(torch.Tag, name) for name in ("pt2_compliant_tag", "flexible_layout") if hasattr(torch.Tag, name)
)
_DERIVATIVES = (_functorch.TransformType.Grad, _functorch.TransformType.Jvp)

Arguments = tuple[Any, ...]
Outputs = tuple[Tensor, ...]
Gradients = Sequence[Tensor | None]

BY_NAME: dict[str, "Operator"] = {}


def with_rank(x: Tensor, rank: int, after: int = 0) -> Tensor:
    """Inserts dimensions of one behind the first `after`."""
    for _ in range(rank - x.dim()):
        x = x.unsqueeze(after)
    return x


def _beyond_reverse_mode() -> bool:
    """Whether forward mode or a derivative of torch.func is at work. They need an autograd.Function."""
    if forward_ad._current_level >= 0:
        return True
    transforms = _functorch.get_interpreter_stack()
    return transforms is not None and any(t.key() in _DERIVATIVES for t in transforms)


# What torch.compiler.assume_constant_result does, without its second of importing Dynamo.
_beyond_reverse_mode._dynamo_marked_constant = True  # type: ignore[attr-defined]


def _innermost_vmap(a: Tensor) -> int | None:
    """The level of the innermost transform, if that is a vmap and no compiler has to see it."""
    level = None if torch.compiler.is_compiling() else _functorch.maybe_current_level()
    # A mapped operand shows it in a tenth of the time.
    if level is None or _functorch._unwrap_batched(a, level)[1] is not None:
        return level
    return level if _functorch.peek_interpreter_stack().key() == _functorch.TransformType.Vmap else None


def _alive(x: Tensor) -> Tensor:
    """A tensor saved under a `grad` that has returned keeps that level's wrapper, which hides its batch."""
    while _functorch.is_dead_tensor_wrapper(x):  # type: ignore[attr-defined]
        x = _functorch.unwrap_if_dead(x)
    return x


def may_be_differentiated(a: Tensor) -> bool:
    return (a.requires_grad and is_grad_enabled()) or _beyond_reverse_mode()


class Operator(ABC):
    """Its arguments are `operands` tensors, each of two or more dimensions, and then options."""

    name: str
    schema: str
    operands = 1
    # What the derivatives need.
    saves_operands = False
    saves_outputs = True

    @abstractmethod
    def compute(self, args: Arguments) -> Outputs:
        """The outputs, from plain tensors."""

    @abstractmethod
    def kernel(self, *args: Any) -> Any:
        """As `compute`, for the dispatcher. A compiled graph counts on the strides of `allocate`."""

    @abstractmethod
    def allocate(self, *args: Any) -> Any:
        """Empty outputs."""

    @abstractmethod
    def backward(self, ctx: Any, saved: Sequence[Tensor], grads: Gradients) -> Gradients:
        """The gradient of each operand. `ctx` is autograd's, with the `options` if the operands are saved."""

    @abstractmethod
    def forward_derivative(self, ctx: Any, saved: Sequence[Tensor], tangents: Gradients) -> Gradients:
        """The tangent of each output."""

    def __init__(self) -> None:
        BY_NAME[self.name] = self
        _library.define(self.name + self.schema, tags=_TAGS)
        self.op = getattr(torch.ops.eigentile, self.name).default
        for device in ("CPU", "CUDA"):
            _library.impl(self.name, self.kernel, device)
        _library.impl(self.name, torch.library.fallthrough_kernel, "Conjugate")
        torch.library.register_fake(self.op, self.allocate, lib=_library)
        torch.library.register_vmap(self.op, self._vmap, lib=_library)
        torch.library.register_autograd(
            self.op,
            lambda ctx, grads: self._backward(ctx, *(grads if isinstance(grads, list) else [grads])),
            setup_context=self._save,
            lib=_library,
        )
        # The dispatcher costs tens of microseconds, and its autograd lacks torch.func and forward mode.
        # Function.apply wraps this one in checks for torch.func, which plain tensors have passed.
        eager = self._function(forward=self._eager_forward)
        self._eager: Callable[..., Outputs] = super(torch.autograd.Function, eager).apply  # type: ignore[misc]
        self._transformable = self._function(
            forward=self._forward, setup_context=self._save_for_both, jvp=self._jvp, vmap=self._function_vmap
        )

    def __call__(self, *args: Any, dispatched: bool = False) -> Outputs:
        """Every call passes here, for an operator to adjust its arguments."""
        return self.route(args, dispatched)

    def route(self, args: Arguments, dispatched: bool) -> Outputs:
        """Takes the cheapest way that all who watch can see, unless the call must be `dispatched`."""
        if dispatched:
            return self._dispatch(args)
        a, b = args[0], args[self.operands - 1]
        if is_plain(a) and (b is a or is_plain(b)):
            if (a.requires_grad or b.requires_grad) and is_grad_enabled():
                return self._eager(a, args) if self.operands == 1 else self._eager(a, b, args)
            return self.compute(args)
        level = _innermost_vmap(a)
        if level is not None:
            return self._call_below_vmap(level, args)
        return self._transformable.apply(*args) if _beyond_reverse_mode() else self._dispatch(args)

    def _dispatch(self, args: Arguments) -> Outputs:
        outputs = self.op(*args)
        return tuple(outputs) if isinstance(outputs, list) else (outputs,)

    def _function(self, **methods: Any) -> Any:
        members = {name: staticmethod(method) for name, method in methods.items()}
        members["backward"] = staticmethod(self._backward)
        return type(f"Eigentile{type(self).__name__}", (torch.autograd.Function,), members)

    def _forward(self, *args: Any) -> Outputs:
        with torch._C._AutoDispatchBelowAutograd():
            return self._dispatch(args)

    def _eager_forward(self, ctx: Any, *inputs: Any) -> Outputs:
        """The inputs are the operands, and all the arguments as one: autograd is slow to inspect each."""
        outputs = self.compute(inputs[-1])
        # What `_save` does, without its calls. Dynamo, which knows only those, never comes here.
        if self.saves_operands:
            ctx.to_save, ctx.options = self._to_save(inputs, outputs), inputs[-1][self.operands :]
        else:
            ctx.to_save = outputs
        ctx.materialize_grads = False
        return outputs

    def _to_save(self, inputs: Sequence[Any], output: Any) -> Outputs:
        operands = inputs[: self.operands] if self.saves_operands else ()
        return (*operands, *(output if self.saves_outputs else ()))

    def _save(self, ctx: Any, inputs: Sequence[Any], output: Any) -> Outputs:
        saved = self._to_save(inputs, output)
        ctx.save_for_backward(*saved)
        ctx.set_materialize_grads(False)
        ctx.options = inputs[self.operands :]
        return saved

    def _save_for_both(self, ctx: Any, inputs: Sequence[Any], output: Any) -> None:
        ctx.save_for_forward(*self._save(ctx, inputs, output))

    def _backward(self, ctx: Any, *grads: Tensor | None) -> tuple[Tensor | None, ...]:
        gradients: Gradients = [None] * self.operands
        if any(grad is not None for grad in grads):
            with _DisableAutocast():
                gradients = self.backward(ctx, ctx.saved_tensors, grads)
        return (*gradients, *[None] * (len(ctx.needs_input_grad) - self.operands))

    def _jvp(self, ctx: Any, *tangents: Tensor | None) -> tuple[Tensor | None, ...]:
        # PyTorch turns forward mode off here, so an enclosing jvp would take the tangents for constants.
        # With it on again, the operands must first shed the tangents of this level.
        with forward_ad._set_fwd_grad_enabled(True), _DisableAutocast():
            saved = [forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]
            return tuple(self.forward_derivative(ctx, saved, tangents[: self.operands]))

    def _function_vmap(self, info: Any, dims: Sequence[int | None], *args: Any) -> tuple[Outputs, int]:
        return self(*self._as_batch(args, dims), *args[self.operands :]), 0

    def _vmap(self, info: Any, dims: Sequence[int | None], *args: Any) -> tuple[Any, Any]:
        outputs = self(*self._as_batch(args, dims), *args[self.operands :], dispatched=True)
        return (list(outputs), [0] * len(outputs)) if self.schema.endswith("[]") else (outputs[0], 0)

    def _call_below_vmap(self, level: int, args: Arguments) -> Outputs:
        """What the dispatcher does with `_vmap`, at a fraction of its cost."""
        unwrapped = [_functorch._unwrap_batched(_alive(x), level) for x in args[: self.operands]]
        operands, dims = zip(*unwrapped, strict=True)
        layer = _functorch.pop_dynamic_layer_stack()
        try:
            if dims.count(None) == self.operands:
                return self(*args)
            outputs = self(*self._as_batch(operands, dims), *args[self.operands :])
        finally:
            _functorch.push_dynamic_layer_stack(layer)
        return tuple([_functorch._add_batch_dim(output, 0, level) for output in outputs])

    def _as_batch(self, args: Arguments, dims: Sequence[int | None]) -> list[Tensor]:
        """The operands, with the mapped dimension as the first of the batch."""
        if self.operands == 1 and dims[0] == 0:
            return [args[0]]
        operands = [
            operand[None] if dim is None else operand.movedim(dim, 0) if dim else operand
            for operand, dim in zip(args[: self.operands], dims, strict=False)
        ]
        rank = max(map(Tensor.dim, operands))
        return [with_rank(operand, rank, after=1) for operand in operands]
