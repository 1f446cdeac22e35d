"""Tensors as arguments of the functions with NumPy's interface. They keep their gradients."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._framework import SOLVER_TYPES, Framework, by_part
from .._results import Array
from .._routines import first_failure
from . import _operators, _tensors
from ._errors import translate
from ._operator import BY_NAME

TYPES = frozenset(getattr(torch, name) for name in SOLVER_TYPES)


def widen_half(x: Tensor) -> Tensor:
    return x.float() if x.dtype in (torch.bfloat16, torch.float16) else x


class Torch(Framework):
    def convert(self, value: object, like: Array) -> Array:
        return value if isinstance(value, Tensor) else torch.from_numpy(np.array(value)).to(like.device)

    def can_read(self, array: Array) -> bool:
        return _tensors.can_read(array)

    def astype(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def promote(self, arrays: list[Array]) -> list[Array]:
        return super().promote([widen_half(array) for array in arrays])

    def take_along_last_axis(self, array: Array, indices: Array) -> Array:
        return torch.take_along_dim(array, indices, -1)

    def solve(self, name: str, operands: Sequence[Array], options: Sequence[Any], info: bool) -> list[Array]:
        if name == "matmul":
            return list(_operators.matmul(*operands))
        is_list = type(operands[0]) is list
        if not is_list and name != "qr_raw":
            return list(BY_NAME[name](*operands, *options, info))
        if _tensors.may_bypass_operators(chain(*operands) if is_list else operands):
            return list(_tensors.run(name, len(operands), (*operands, *options, info)))
        if name == "qr_raw":
            raise RuntimeError('qr with mode="raw" needs plain tensors, and has no derivative')
        # An operator takes one shape.
        answers = [self.solve(name, member, options, True) for member in zip(*operands, strict=True)]
        *results, statuses = by_part(answers)
        if info:
            return [*results, torch.stack(statuses)]
        if self.can_read(statuses[0]) and (error := first_failure(name, torch.stack(statuses).tolist())):
            raise translate(error)
        return results


FRAMEWORK = Torch(torch, TYPES)
