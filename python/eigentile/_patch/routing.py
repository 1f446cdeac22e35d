"""Chooses between the library and the original for one call."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from .. import _errors
from .._declining import Declined
from . import tally

# The order of one square matrix from which we are the faster, with the cost of the patch itself.
_LEAST_ORDERS = {
    "openblas": {"eig": 16, "eigh": 24, "lstsq": 24, "qr": 128, "svd": 24},
    "mkl": {"eig": 24, "eigh": 128, "lstsq": 128, "qr": 128, "svd": 64},
    "cusolver": {"eig": 0, "eigh": 0, "lstsq": 256, "qr": 0, "svd": 0},
}
# Beyond it, one matrix has more cores or the same kernels in the original.
_LARGEST_LONE_EIG = 128


def why_slower(rival: str, solver: str, shape: Sequence[int]) -> str | None:
    """For an input of this shape, unless we are expected to be as fast."""
    if len(shape) < 2 or 0 in shape:
        return "no matrix"
    if tally.every_size:
        return None
    if prod(shape) * min(shape[-2:]) < _LEAST_ORDERS[rival][solver] ** 3:
        return "small"
    if solver == "eig" and shape[-1] > _LARGEST_LONE_EIG and prod(shape[:-2]) == 1:
        return "one large eig"
    return None


def route(
    name: str,
    slower: str | None,
    ours: Callable[..., Any],
    original: Callable[..., Any],
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    """Whatever we fail on goes to the original too, so that NaN and bad arguments do what they did."""
    if not tally.is_on:
        return original(*args, **kwargs)
    outcome = slower
    if outcome is None:
        try:
            result = ours(*args, **kwargs)
        except _errors.NonFiniteInput:
            outcome = "NaN or Inf"
        except (Declined, _errors.Error) as error:
            outcome = str(error) if isinstance(error, Declined) else type(error).__name__
        else:
            tally.count(name, tally.TAKEN)
            return result
    tally.count(name, outcome)
    return original(*args, **kwargs)
