"""Lends a framework's GPU allocator to the library, which has one for the whole process."""

import atexit
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from . import _core


class Block(NamedTuple):
    """An allocation, which lasts as long as `memory` does. It belongs to the pool of `stream`."""

    allocator: "Allocator"
    memory: Any
    address: int
    stream: int


class Allocator(ABC):
    def __init__(self) -> None:
        # The library allocates on its own threads too, where the caller's stream is not current.
        self.streams: dict[int, Any] = {}

    @abstractmethod
    def __call__(self, gpu: int, size: int) -> Block | None:
        """Allocates on `self.streams[gpu]`, if there is one. None stands for a full GPU."""

    def begin_call(self, gpu: int, stream: Any) -> None:
        self.streams[gpu] = stream
        use_allocator(self)

    def block_of(self, result: _core.GpuArray, stream: int) -> Block | None:
        """The result's block, if it will not be reused before the work queued on `stream` has ended.

        If not, the result must be copied: a call on another thread changed the allocator or the stream, or
        it lies in an array that was made for another result.
        """
        block = result.owner
        if isinstance(block, Block) and block.allocator is self and block.stream == stream:
            return block
        return None


_in_use: Allocator | None = None


def use_allocator(allocator: Allocator | None) -> None:
    """None stands for the library's own pool."""
    global _in_use
    if allocator is not _in_use:
        _in_use = allocator
        _core.set_gpu_allocator(allocator)


atexit.register(use_allocator, None)
