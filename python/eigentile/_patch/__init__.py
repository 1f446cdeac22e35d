"""Routes the calls of NumPy, SciPy and PyTorch to the library. See docs/unedited.md.

Each of the three has a module here with `apply()`, which returns the function that undoes it. Nothing in this
file may import them.
"""

import atexit
import os
import sys
from collections.abc import Callable
from importlib import import_module
from threading import RLock

from . import tally
from .imports import PACKAGES, AfterImport

_lock = RLock()
_patches: list["Patch"] = []
_undo: dict[str, Callable[[], None]] = {}


def _apply(package: str) -> None:
    # Not under the lock, which a thread that is importing the package may be waiting for.
    adapter = import_module(PACKAGES[package], __name__)
    with _lock:
        if _patches and package not in _undo:
            _undo[package] = adapter.apply()


_after_import = AfterImport(_apply)


class Patch:
    """The calls are routed until every patch has been undone, or its `with` block has ended."""

    def __init__(self, every_size: bool = False) -> None:
        self.every_size = every_size or _is_set("EIGENTILE_EVERY_SIZE")
        self._counts_before = tally.counts()
        with _lock:
            if not _patches:
                sys.meta_path.insert(0, _after_import)
            _patches.append(self)
            _publish()

    def undo(self) -> None:
        with _lock:
            if self not in _patches:
                return
            _patches.remove(self)
            _publish()
            if _patches:
                return
            if _after_import in sys.meta_path:
                sys.meta_path.remove(_after_import)
            while _undo:
                _undo.popitem()[1]()

    def counts(self) -> dict[tuple[str, str], int]:
        """The calls since this patch, by function and outcome: "taken", or why the original got them."""
        return dict(tally.counts() - self._counts_before)

    def summary(self) -> str:
        """`counts` as a table."""
        return tally.as_table(self.counts())

    def __enter__(self) -> "Patch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def _publish() -> None:
    tally.is_on = bool(_patches)
    tally.every_size = any(each.every_size for each in _patches)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "0") not in ("", "0")


def patch(*, every_size: bool = False) -> Patch:
    """Routes the decompositions of NumPy, SciPy and PyTorch to eigentile, in the whole process.

    It imports none of them: each is patched now, or when the program imports it. A call keeps the original's
    contract, and goes to the original where that would be faster, unless `every_size` is set.
    """
    made = Patch(every_size)
    for package in PACKAGES:
        if package in sys.modules:
            _apply(package)
    return made


def patch_for_good(package: str) -> None:
    """For `python -m eigentile`. Only this package is known to have been imported to its end."""
    Patch()
    _apply(package)


@atexit.register
def _print_summary() -> None:
    if _is_set("EIGENTILE_SUMMARY") and (tally.is_on or tally.counts()):
        print(
            f"eigentile, in process {os.getpid()}:", tally.as_table(tally.counts()), sep="\n", file=sys.stderr
        )
