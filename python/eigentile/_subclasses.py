"""Arrays that hold more than numbers: NumPy's subclasses, masked arrays, and arrays with units."""

from typing import Any

import numpy as np

from ._results import Array

_PLAIN_TYPES = frozenset({bool, int, float, complex, np.ndarray, *np.sctypeDict.values()})


def is_subclass_instance(value: object) -> bool:
    return type(value) is not np.ndarray and isinstance(value, np.ndarray)


def keep_subclass(given: Any, results: list[Array]) -> list[Array]:
    """Results that are matrices take the class of an input such as numpy.matrix."""
    if not is_subclass_instance(given):
        return results
    return [given.__array_wrap__(result) if result.ndim == given.ndim else result for result in results]


def has_own_product(value: object) -> bool:
    """Whether `numpy.matmul` leaves the result to the value's class."""
    if type(value) is np.ndarray:
        return False
    return (
        _overrides(value, "__array_ufunc__") or _overrides(value, "__array_function__") or _has_units(value)
    )


def require_plain_numbers(value: Any) -> None:
    """Raises TypeError if reading the value as an array would drop a mask or units, in a list too."""
    if type(value) is np.ndarray:
        return
    if isinstance(value, (list, tuple)):
        if not _PLAIN_TYPES.issuperset(map(type, value)):
            for member in value:
                require_plain_numbers(member)
    elif isinstance(value, np.ndarray) and np.ma.is_masked(value):
        raise TypeError("eigentile cannot skip masked entries: fill them, or remove their rows")
    elif _has_units(value) or _overrides(value, "__array_function__"):
        raise TypeError(
            f"eigentile would lose the units or other meaning of a {type(value).__name__}: pass its numbers"
        )


def _overrides(value: object, protocol: str) -> bool:
    return isinstance(value, np.ndarray) and getattr(type(value), protocol) is not getattr(
        np.ndarray, protocol
    )


def _has_units(value: object) -> bool:
    """Astropy says `unit`, and Pint and unyt `units`. In a record array or a data frame, which do not take
    over NumPy's functions, either may be the name of a column.
    """
    if isinstance(value, np.ndarray):
        computes = _overrides(value, "__array_ufunc__")
    else:
        computes = hasattr(type(value), "__array_function__")
    return computes and any(getattr(value, name, None) is not None for name in ("unit", "units"))
