"""Results and workspace from PyTorch's allocator, and results in a caller's `out`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

Made = tuple[Tensor, int, Sequence[int]]

# Inductor's `empty_strided`. It skips the dispatcher, so it is quick and no mode can change it.
_guards: Any = torch._C._dynamo.guards


class Allocator:
    """On the host, or on the current GPU and stream. During a capture that is the graph's own pool."""

    def __init__(self, on_gpu: bool) -> None:
        self._empty = _guards._empty_strided_cuda if on_gpu else _guards._empty_strided_cpu

    def result(self, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str) -> Made | None:
        try:
            tensor = self._empty(shape, strides, getattr(torch, dtype))
        except torch.OutOfMemoryError:
            return None
        return tensor, tensor.data_ptr(), strides

    def workspace(self, size: int) -> tuple[Any, int] | None:
        made = Allocator.result(self, (size,), (1,), "uint8")
        return None if made is None else made[:2]


class Outputs(Allocator):
    """Gives the `targets` out in turn. A new tensor stands in for None, and for one of another type."""

    def __init__(self, on_gpu: bool, targets: Sequence[Tensor | None]) -> None:
        super().__init__(on_gpu)
        self._targets = list(targets)

    def result(self, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str) -> Made | None:
        target = self._targets.pop(0) if self._targets else None
        if target is None or target.dtype != getattr(torch, dtype):
            return super().result(shape, strides, dtype)
        if target.shape != shape:
            target.resize_(shape).as_strided_(shape, strides)
        # Autograd must notice that a tensor it has saved is overwritten.
        torch.autograd.graph.increment_version(target)
        return target, target.data_ptr(), target.stride()
