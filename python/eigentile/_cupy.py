"""CuPy's arrays, on its current stream and with its memory pool."""

from collections.abc import Sequence
from typing import Any

import cupy

from . import _core
from ._framework import Framework, each, first
from ._gpu_memory import Allocator, Block
from ._numpy import TYPES
from ._results import Array

_NO_SYNCHRONISATION = -1


class CuPyAllocator(Allocator):
    def __call__(self, gpu: int, size: int) -> Block | None:
        stream = self.streams.get(gpu, cupy.cuda.Stream.null)
        try:
            with stream:
                pointer = cupy.cuda.alloc(size)
        except MemoryError:
            return None
        return Block(self, pointer, pointer.ptr, stream.ptr)


_allocator = CuPyAllocator()


def _export(array: Array) -> object:
    # Some releases of CuPy export a negative stride as a huge one.
    if min(array.strides) < 0:
        array = array.copy()
    # DLPack gives managed memory the ordinal 0, whichever GPU it belongs to.
    return _core.Operand.on_gpu(array.__dlpack__(stream=_NO_SYNCHRONISATION), array.device.id)


class CuPy(Framework):
    def convert(self, value: object, like: Array) -> Array:
        if isinstance(value, cupy.ndarray):
            return value
        with like.device:
            return cupy.asarray(value)

    def solve(self, name: str, operands: Sequence[Array], options: Sequence[Any], info: bool) -> list[Array]:
        with first(operands[0]).device as device:
            stream = cupy.cuda.get_current_stream()

            def receive(result: Array) -> Array:
                if not isinstance(result, _core.GpuArray):
                    return cupy.asarray(result)
                array = cupy.from_dlpack(result)
                if _allocator.block_of(result, stream.ptr) is not None:
                    return array
                copy = array.copy(order="K")
                stream.synchronize()
                return copy

            _allocator.begin_call(device.id, stream)
            exported = [each(_export, operand) for operand in operands]
            results = getattr(_core, name)(*exported, *options, _core.Call(info, stream.ptr))
            return [each(receive, result) for result in results]


FRAMEWORK = CuPy(cupy, TYPES)
