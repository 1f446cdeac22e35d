"""Checks the arguments of the functions with PyTorch's interface, and delivers their results to `out`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _operators, _tensors
from ._framework import FRAMEWORK, TYPES, widen_half
from ._operator import Operator

Matrices = Tensor | Sequence[Tensor]
Out = Sequence[Tensor] | None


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
    if type(args[0]) is list:
        refuse_for_lists(out)
        return FRAMEWORK.solve(operator.name, args[:1], args[1:-1], args[-1])
    operands = args[: operator.operands]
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
