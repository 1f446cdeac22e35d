"""NumPy's arrays, and all that NumPy can read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._framework import SOLVER_TYPES, Framework, each, first
from ._precision import keeps_single_precision
from ._results import Array
from ._routines import routine
from ._torch_threads import follow_torch_threads

TYPES = frozenset(map(np.dtype, SOLVER_TYPES))
PLAIN_CALL = _core.Call()

_DOUBLE_OF: dict[Any, Any] = {np.dtype("f4"): np.dtype("f8"), np.dtype("c8"): np.dtype("c16")}
_SINGLE_OF = {double: single for single, double in _DOUBLE_OF.items()}


def _addressable(array: Array) -> Array:
    """A field of a record array may lie at any byte."""
    flags = array.flags
    if flags.aligned and (flags.forc or not any(stride % array.itemsize for stride in array.strides)):
        return array
    return array.copy()


def _widened(array: Array) -> Array:
    """A copy in double precision, in which a broadcast dimension stays one."""
    dtype = _DOUBLE_OF[array.dtype]
    if 0 not in array.strides:
        return array.astype(dtype)
    stored = array[tuple(slice(None if stride else 1) for stride in array.strides)]
    return np.broadcast_to(stored.astype(dtype), array.shape)


def _rounded(array: Array) -> Array:
    """Ranks and statuses stay as they are."""
    dtype = _SINGLE_OF.get(array.dtype)
    return array if dtype is None else array.astype(dtype)


def _as_numbers(array: Array) -> Array:
    """An array of objects is complex if any of them is, which its type does not show."""
    if array.dtype != object:
        return array
    return array.astype(complex if any(map(np.iscomplexobj, array.flat)) else float)


def solve_as_given(name: str, operands: Sequence[Array], options: Sequence[Any]) -> list[Array]:
    """For arrays of one of `TYPES`, which is also the type that it computes in."""
    follow_torch_threads()
    return _core.solve(routine(name, *options, False), tuple(map(_addressable, operands)), PLAIN_CALL)


class NumPy(Framework):
    def convert(self, value: object, like: Array) -> Array:
        if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            return np.from_dlpack(value)
        return np.asarray(value)

    def promote(self, arrays: list[Array]) -> list[Array]:
        return super().promote([_as_numbers(array) for array in arrays])

    def working_type(self, dtype: Any) -> Any:
        return dtype if keeps_single_precision() else _DOUBLE_OF.get(dtype, dtype)

    def solve(self, name: str, operands: Sequence[Array], options: Sequence[Any], info: bool) -> list[Array]:
        like = first(operands[0])
        widens = like.dtype in _DOUBLE_OF and name != "matmul" and not keeps_single_precision()
        prepare = _widened if widens else _addressable
        is_list = like is not operands[0]
        exported = tuple(([*map(prepare, x)] for x in operands) if is_list else map(prepare, operands))
        follow_torch_threads()
        results = _core.solve(routine(name, *options, info), exported, PLAIN_CALL)
        if not widens:
            return results
        return [each(_rounded, result) for result in results] if is_list else [*map(_rounded, results)]


FRAMEWORK = NumPy(np, TYPES)
