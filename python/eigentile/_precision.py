"""Whether NumPy's float32 and complex64 arrays are solved in double precision, as NumPy solves them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_in_process = False
_in_block: ContextVar[bool] = ContextVar("single_precision")


def set_single_precision(enabled: bool) -> None:
    """Solves NumPy's float32 and complex64 arrays in single precision, and not in double with rounding.

    That is faster and copies nothing, but errors are then relative to single precision's epsilon.
    """
    global _in_process
    _in_process = bool(enabled)


@contextmanager
def single_precision(enabled: bool = True) -> Iterator[None]:
    """Replaces `set_single_precision` inside a `with` block, for this thread or asynchronous task alone."""
    token = _in_block.set(bool(enabled))
    try:
        yield
    finally:
        _in_block.reset(token)


def keeps_single_precision() -> bool:
    return _in_block.get(_in_process)
