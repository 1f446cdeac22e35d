"""CuPy's arrays, on its current stream and with its memory pool."""

from collections.abc import Sequence
from typing import Any

import cupy

from . import _core
from ._framework import Framework, each, first
from ._numpy import TYPES
from ._results import Array
from ._routines import routine, waits

_NO_SYNCHRONISATION = -1


class _Pool:
    """CuPy's allocator, on the current device and stream."""

    @staticmethod
    def result(
        shape: tuple[int, ...], strides: tuple[int, ...], dtype: str
    ) -> tuple[Any, int, Sequence[int]] | None:
        try:
            packed = cupy.empty(shape, dtype)
        except MemoryError:
            return None
        in_bytes = [stride * packed.itemsize for stride in strides]
        array = cupy.ndarray(shape, dtype, packed.data, in_bytes) if packed.size else packed
        return array, array.data.ptr, strides

    @staticmethod
    def workspace(size: int) -> tuple[Any, int] | None:
        try:
            pointer = cupy.cuda.alloc(size)
        except MemoryError:
            return None
        return pointer, pointer.ptr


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

    def can_read(self, array: Array) -> bool:
        return not cupy.cuda.get_current_stream(array.device.id).is_capturing()

    def solve(self, name: str, operands: Sequence[Array], options: Sequence[Any], info: bool) -> list[Array]:
        with first(operands[0]).device:
            stream = cupy.cuda.get_current_stream()
            # CuPy's pool would hand a graph's workspace out again after the capture, so the graph owns it.
            lends = not stream.is_capturing()
            call = _core.Call(stream.ptr, waits(name, info), memory=_Pool(), lends_workspace=lends)
            exported = tuple(each(_export, operand) for operand in operands)
            return _core.solve(routine(name, *options, info), exported, call)


FRAMEWORK = CuPy(cupy, TYPES)
