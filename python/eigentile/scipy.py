"""Every public name of scipy.linalg. What we do not implement, be it a function, an option or a kind of
array, is SciPy's own, and so are the errors. Single precision stays single, as in SciPy.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import scipy.linalg

from . import _scipy
from ._declining import Declined
from ._errors import NonFiniteInput, NumericalError

__all__ = list(scipy.linalg.__all__)


def _standing_in(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(getattr(scipy.linalg, function.__name__), ("__name__", "__qualname__", "__doc__"))
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return _scipy.call(function, *args, **kwargs)
        except (Declined, NonFiniteInput, NumericalError):
            pass
        return getattr(scipy.linalg, function.__name__)(*args, **kwargs)

    return call


cholesky = _standing_in(_scipy.cholesky)
eig = _standing_in(_scipy.eig)
eigh = _standing_in(_scipy.eigh)
eigvals = _standing_in(_scipy.eigvals)
eigvalsh = _standing_in(_scipy.eigvalsh)
lstsq = _standing_in(_scipy.lstsq)
pinv = _standing_in(_scipy.pinv)
polar = _standing_in(_scipy.polar)
qr = _standing_in(_scipy.qr)
solve_triangular = _standing_in(_scipy.solve_triangular)
svd = _standing_in(_scipy.svd)
svdvals = _standing_in(_scipy.svdvals)


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(scipy.linalg, name)


def __dir__() -> list[str]:
    return __all__
