"""Rebinds SciPy's decompositions in every module that has imported them.

That includes SciPy's own, so `eigvalsh`, `svdvals`, `pinv`, `polar`, `orth` and the like follow.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial, wraps
from types import ModuleType
from typing import Any

from .. import _scipy
from .routing import route, why_slower

Function = Callable[..., Any]


def _routed(name: str, original: Function) -> Function:
    label, ours = f"scipy.linalg.{name}", partial(_scipy.call, getattr(_scipy, name))

    @wraps(original)
    def function(*args: Any, **kwargs: Any) -> Any:
        shape = getattr(args[0] if args else kwargs.get("a"), "shape", None)
        slower = why_slower("openblas", name, shape) if isinstance(shape, tuple) else "not an array"
        return route(label, slower, ours, original, *args, **kwargs)

    return function


def _rebind(old: Sequence[Function], new: Sequence[Function]) -> None:
    replacements = dict(zip(map(id, old), new, strict=True))
    for module in list(sys.modules.values()):
        if not issubclass(type(module), ModuleType):
            continue
        # Any other way to its names would wake a module that loads lazily.
        names = object.__getattribute__(module, "__dict__")
        names.update({name: replacements[id(x)] for name, x in list(names.items()) if id(x) in replacements})


def apply() -> Callable[[], None]:
    names = ("eig", "eigh", "lstsq", "qr", "svd")
    originals = [getattr(sys.modules["scipy.linalg"], name) for name in names]
    routed = [*map(_routed, names, originals)]
    _rebind(originals, routed)
    return partial(_rebind, routed, originals)
