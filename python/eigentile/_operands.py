"""Reads the arguments of the solvers as numpy.linalg does, and lists of matrices besides."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ._framework import Framework, framework_of
from ._numpy import FRAMEWORK as NUMPY
from ._results import Array
from ._subclasses import require_plain_numbers

_SEQUENCES = (list, tuple)
_NDARRAY = frozenset({np.ndarray})


def is_matrix_list(value: Any, right_sides: Any = None) -> bool:
    """NumPy arrays of one shape are a stack, as they are to NumPy, unless their right sides differ."""
    if not isinstance(value, _SEQUENCES) or not value:
        return False
    if any(getattr(member, "ndim", None) != 2 for member in value):
        return False
    return _differ(value) or (isinstance(right_sides, _SEQUENCES) and _differ(right_sides))


def _differ(values: Sequence[Any]) -> bool:
    return any(framework_of(x) is not NUMPY or np.shape(x) != np.shape(values[0]) for x in values)


def read_arrays(values: Sequence[object]) -> tuple[Framework, list[Array]]:
    """Host data, such as nested lists, joins the framework and the device of the other values."""
    framework: Framework = NUMPY
    like = None
    if _NDARRAY.issuperset(map(type, values)):
        return framework, list(values)
    for value in values:
        own = framework_of(value)
        if own is NUMPY:
            require_plain_numbers(value)
        if framework is NUMPY:
            framework, like = own, value
        elif own is not NUMPY and own is not framework:
            raise TypeError(f"cannot mix {type(like)} with {type(value)}")
    return framework, [framework.convert(value, like) for value in values]


def read_operands(values: Sequence[object]) -> tuple[Framework, list[Array]]:
    """As `read_arrays`, of one type that the solvers take."""
    framework, arrays = read_arrays(values)
    types = {array.dtype for array in arrays}
    return framework, arrays if len(types) == 1 and types <= framework.solver_types else framework.promote(
        arrays
    )


def check_matrices(array: Array, square: bool) -> None:
    shape = array.shape
    if len(shape) < 2:
        raise LinAlgError(f"a {len(shape)}-dimensional array was given; it must be at least two-dimensional")
    if square and shape[-1] != shape[-2]:
        raise LinAlgError(f"the last 2 dimensions must be square, not {tuple(shape[-2:])}")


def read_matrices(a: Any, square: bool) -> tuple[Framework, Array]:
    """The operand of a decomposition, of a type that the solvers take."""
    framework: Framework
    if type(a) is np.ndarray:  # The commonest case, for which the rest would cost a microsecond.
        framework, array = NUMPY, a
    elif is_matrix_list(a):
        framework, arrays = read_operands(a)
        for array in arrays:
            check_matrices(array, square)
        return framework, arrays
    else:
        framework = framework_of(a)
        if framework is NUMPY:
            require_plain_numbers(a)
        array = framework.convert(a, a)
    check_matrices(array, square)
    return framework, array if array.dtype in framework.solver_types else framework.promote([array])[0]


def read_pair(a: Any, b: Any) -> tuple[Framework, Array, Array]:
    """Square matrices, and as many other matrices or vectors."""
    if is_matrix_list(a, b):
        if len(a) != len(b):
            raise LinAlgError(f"Incompatible dimensions: lists of {len(a)} and {len(b)} matrices")
        framework, arrays = read_operands([*a, *b])
        for array in arrays[: len(a)]:
            check_matrices(array, square=True)
        return framework, arrays[: len(a)], arrays[len(a) :]
    framework, (a, b) = read_operands((a, b))
    check_matrices(a, square=True)
    return framework, a, b


def with_one_batch(framework: Framework, a: Array, b: Array) -> tuple[Array, Array]:
    """Broadcasts stacks against each other, with no copy."""
    if type(a) is list or a.shape[:-2] == b.shape[:-2]:
        return a, b
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (framework.xp.broadcast_to(x, (*batch, *x.shape[-2:])) for x in (a, b))
    return a, b
