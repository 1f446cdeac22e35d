"""What the solvers need of an array library, and which one an argument belongs to."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from ._results import Array

SOLVER_TYPES = ("float32", "float64", "complex64", "complex128")


def each(function: Callable[..., Any], value: Any) -> Any:
    """Applies a function to an array, or to every array of a list."""
    return [function(member) for member in value] if type(value) is list else function(value)


def first(operand: Array) -> Array:
    return operand[0] if type(operand) is list else operand


def by_part(answers: Sequence[Sequence[Array]]) -> list[Array]:
    """The answers for the members of a list, as one list for each part."""
    return [list(part) for part in zip(*answers, strict=True)]


class Framework(ABC):
    """An operand or a result is an array with any batch dimensions, or a list of matrices."""

    def __init__(self, namespace: Any, solver_types: frozenset[Any]) -> None:
        self.xp = namespace
        self.solver_types = solver_types

    @abstractmethod
    def convert(self, value: object, like: Array) -> Array:
        """An array of ours as it is, and host data of any other kind as one on the device of `like`."""

    @abstractmethod
    def solve(self, name: str, operands: Sequence[Array], options: Sequence[Any], info: bool) -> list[Array]:
        """Calls one of `_routines`. With `info`, a last result holds the statuses."""

    def can_read(self, array: Array) -> bool:
        """Whether Python may look at its values, which it cannot while a graph is captured or traced."""
        return True

    def astype(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype, copy=False)

    def take_along_last_axis(self, array: Array, indices: Array) -> Array:
        return self.xp.take_along_axis(array, indices, axis=-1)

    def working_type(self, dtype: Any) -> Any:
        """The type in which a solver computes, for operands of `dtype`."""
        return dtype

    def promote(self, arrays: list[Array]) -> list[Array]:
        """Brings arrays to one type by the rules of numpy.linalg."""
        dtype = arrays[0].dtype
        if dtype in self.solver_types and all(a.dtype == dtype for a in arrays):
            return arrays
        names = {_solver_type_name(a.dtype) for a in arrays}
        double = not names <= {"float32", "complex64"}
        is_complex = not names <= {"float32", "float64"}
        dtype = getattr(self.xp, SOLVER_TYPES[2 * is_complex + double])
        return [self.astype(a, dtype) for a in arrays]


def _solver_type_name(dtype: Any) -> str:
    name: str = getattr(dtype, "name", None) or str(dtype).removeprefix("torch.")
    if name in SOLVER_TYPES:
        return name
    if any(kind in name for kind in ("float", "complex", "datetime", "timedelta")):
        raise TypeError(f"array type {name} is unsupported in linalg")
    return "float64"


# A package that has not been imported has made no arrays.
_ADAPTERS = (
    ("torch", "Tensor", ".torch._framework"),
    ("cupy", "ndarray", "._cupy"),
    ("jax", "Array", "._jax"),
)
_by_type: dict[type, Framework] = {}


def framework_of(value: object) -> Framework:
    """NumPy's for all that is not an array of another framework."""
    framework = _by_type.get(type(value))
    if framework is None:
        adapters = (
            adapter
            for package, array_type, adapter in _ADAPTERS
            if isinstance(value, getattr(sys.modules.get(package), array_type, ()))
        )
        framework = _by_type[type(value)] = import_module(next(adapters, "._numpy"), __package__).FRAMEWORK
    return framework
