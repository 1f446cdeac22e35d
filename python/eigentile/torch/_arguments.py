"""Checks the arguments of the functions with PyTorch's interface, and delivers their results to `out`."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from . import _operators, _tensors
from ._framework import FRAMEWORK, TYPES, widen_half
from ._operator import Operator

Matrices = Tensor | Sequence[Tensor]
Out = Sequence[Tensor] | None
Function = TypeVar("Function", bound=Callable[..., Any])


def stands_in(function: Function) -> Function:
    """For the function of that name in torch.linalg, which gets the tensors that the library cannot read.

    PyTorch's manual calls the matrices A and B where some of its functions want `input` and `b`. Both work.
    """
    original = getattr(torch.linalg, function.__name__)
    has_sides = function.__name__ == "lstsq"

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not args:
            args = tuple([kwargs.pop(name) for name in ("input", "A") if name in kwargs])
        if has_sides and "B" in kwargs:
            kwargs["b"] = kwargs.pop("B")
        for x in args[:2]:
            if isinstance(x, Tensor) and (
                x.layout != torch.strided or not (x.is_cpu or x.is_cuda or x.is_meta)
            ):
                return original(*args, **kwargs)
        return function(*args, **kwargs)

    return cast(Function, call)


def read_pair(a: Matrices, b: Matrices, square: bool = False) -> tuple[Any, Any]:
    """Square matrices, and others of their type and height."""
    a, b = read_matrices(a, square=True), read_matrices(b, square)
    if isinstance(a, Tensor) != isinstance(b, Tensor):
        raise TypeError("expected two Tensors or two lists")
    if isinstance(a, Tensor) and isinstance(b, Tensor) and (a.dtype != b.dtype or a.shape[-1] != b.shape[-2]):
        raise RuntimeError(f"A of {a.dtype}, {a.shape} does not fit B of {b.dtype}, {b.shape}")
    return a, b


def read_matrices(a: Matrices, square: bool = False) -> Any:
    if not isinstance(a, Tensor):
        return _list_of_matrices(a, square)
    shape = a.shape
    if len(shape) < 2:
        raise RuntimeError(f"A must have at least 2 dimensions, not {len(shape)}")
    if a.dtype not in TYPES and (a := widen_half(a)).dtype not in TYPES:
        raise RuntimeError(f"A must be of a floating-point or complex type, not of {a.dtype}")
    if square and shape[-1] != shape[-2]:
        raise RuntimeError(f"A must be batches of square matrices, but they are {shape[-2]} by {shape[-1]}")
    return a


def _list_of_matrices(a: object, square: bool) -> list[Tensor]:
    if not isinstance(a, (list, tuple)) or not a or not all(isinstance(member, Tensor) for member in a):
        raise TypeError(f"expected a Tensor or a list of one or more, not {type(a).__name__}")
    members = [read_matrices(member, square) for member in a]
    if any(member.dim() != 2 or member.dtype != members[0].dtype for member in members):
        raise RuntimeError("the members of a list must be matrices of one type")
    return members


def refuse_for_lists(out: object) -> None:
    if out is not None:
        raise RuntimeError("out= needs a Tensor, not a list")


def is_upper(uplo: str) -> bool:
    if uplo not in ("L", "U", "l", "u"):
        raise RuntimeError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    return uplo in ("U", "u")


def one(out: Tensor | None) -> Out:
    return None if out is None else (out,)


def call(operator: Operator, out: Out, *args: Any) -> Sequence[Tensor]:
    return deliver(write(operator, out, *args), out)


def write(operator: Operator, out: Sequence[Tensor | None] | None, *args: Any) -> Sequence[Tensor]:
    """The results, each in its place in `out` if the library can write there."""
    operands = args[: operator.operands]
    if type(args[0]) is list:
        refuse_for_lists(out)
        return FRAMEWORK.solve(operator.name, operands, args[operator.operands : -1], args[-1])
    if not out or not _tensors.may_bypass_operators(operands):
        return operator(*args)
    targets = [x if x is not None and _tensors.may_be_written(x, operands) else None for x in out]
    info = (False,) if operator is _operators.matmul else ()
    return _tensors.run(operator.name, operator.operands, (*args, *info), targets)


def deliver(results: Sequence[Tensor], out: Out) -> Sequence[Tensor]:
    if out is None:
        return results
    return tuple(deliver_one(result, target) for result, target in zip(results, out, strict=True))


def deliver_one(result: Tensor, out: Tensor | None) -> Tensor:
    if out is None or out is result:
        return result
    if result.requires_grad:
        raise RuntimeError("functions with out=... arguments do not support automatic differentiation")
    if out.device != result.device or not torch.can_cast(result.dtype, out.dtype):
        raise RuntimeError(f"out is {out.dtype} on {out.device}, for {result.dtype} on {result.device}")
    return out.resize_(result.shape).copy_(result)
