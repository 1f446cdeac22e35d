"""The keywords that choose some eigenpairs or singular triplets, for both interfaces."""

from collections.abc import Sequence
from operator import index
from typing import Any

from ._errors import InvalidArgument
from ._framework import by_part, first
from ._results import Array

Indices = Sequence[int] | None
Interval = Sequence[float] | None


def _least_order(a: Array) -> int:
    orders: list[int] = [min(member.shape[-2:]) for member in (a if type(a) is list else [a])]
    return min(orders)


def _positions(a: Array, subset_by_index: Sequence[int]) -> tuple[int, int]:
    """SciPy's first and last position, as the first and one past the last."""
    low, high = map(index, subset_by_index)
    if not 0 <= low <= high < _least_order(a):
        raise InvalidArgument(
            f"subset_by_index must have 0 <= first <= last < {_least_order(a)}, but is ({low}, {high})"
        )
    return low, high + 1


def eigh_routine(
    a: Array, upper: bool, with_vectors: bool, has_b: bool, kind: int, by_index: Indices
) -> tuple[str, tuple[Any, ...]]:
    """The name and the options of the one that these keywords ask for."""
    if kind not in (1, 2, 3):
        raise InvalidArgument(f"type must be 1, 2 or 3, not {kind}")
    if by_index is None and not has_b:
        return "eigh", (upper, with_vectors)
    subset = (0, None) if by_index is None else _positions(a, by_index)
    if has_b:
        return "eigh_pencil", (upper, index(kind), *subset, with_vectors)
    return "eigh_subset", (upper, *subset, with_vectors)


def top_count(a: Array, k: int) -> int:
    if not 0 <= index(k) <= _least_order(a):
        raise InvalidArgument(
            f"k must be from 0 to {_least_order(a)}, the number of singular values, not {k}"
        )
    return index(k)


def checked_interval(
    a: Array, subset_by_value: Sequence[float], subset_by_index: Indices
) -> tuple[float, float]:
    if subset_by_index is not None:
        raise InvalidArgument("give subset_by_index or subset_by_value, not both")
    if first(a).ndim > 2:
        raise InvalidArgument("subset_by_value needs a matrix or a list: in a stack, the counts would differ")
    low, high = subset_by_value
    if not low < high:
        raise InvalidArgument(f"subset_by_value must have low < high, but is ({low}, {high})")
    return low, high


def within(interval: tuple[float, float], results: Sequence[Array]) -> list[Array]:
    """Of the values, and the vectors if there are any, those in (low, high]."""
    if type(results[0]) is list:
        return by_part([within(interval, member) for member in zip(*results, strict=True)])
    is_kept = (results[0] > interval[0]) & (results[0] <= interval[1])
    return [part[..., is_kept] for part in results]
