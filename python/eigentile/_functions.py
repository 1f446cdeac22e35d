"""The polar decomposition, and functions of a Hermitian matrix. Operands are as in `_linalg`."""

from ._framework import first
from ._operands import read_matrices
from ._results import Array, FunctionEx, PolarEx, PolarResult
from ._subclasses import keep_subclass


def polar(a: Array) -> PolarResult:
    """a = U P. U has the shape of `a` and orthonormal columns or rows; P is positive semidefinite."""
    return PolarResult(*_polar(a, False))


def polar_ex(a: Array) -> PolarEx:
    """As `polar`, with a `Status` for each matrix last, in place of an exception."""
    return PolarEx(*_polar(a, True))


def _polar(a: Array, info: bool) -> list[Array]:
    framework, matrices = read_matrices(a, square=False)
    return keep_subclass(a, framework.solve("polar", (matrices,), (), info))


def matrix_powerh(a: Array, p: float, *, shift: float = 0) -> Array:
    """(a + shift I) to the power p, for a Hermitian matrix of which the lower triangle is read.

    An integer `p` takes eigenvalues of any sign. For any other they count as zero if rounding may have put
    them below it, and raise `NotPositiveDefinite` if they lie lower. So does a zero if `p` is negative.
    """
    return _function("matrix_powerh", a, p, shift, False)[0]


def matrix_powerh_ex(a: Array, p: float, *, shift: float = 0) -> FunctionEx:
    """As `matrix_powerh`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_function("matrix_powerh", a, p, shift, True))


def matrix_sqrth(a: Array, *, shift: float = 0) -> Array:
    """The positive semidefinite square root of a + shift I: `matrix_powerh` for p = 0.5."""
    return _function("matrix_sqrth", a, 0.5, shift, False)[0]


def matrix_sqrth_ex(a: Array, *, shift: float = 0) -> FunctionEx:
    """As `matrix_sqrth`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_function("matrix_sqrth", a, 0.5, shift, True))


def matrix_logh(a: Array, *, shift: float = 0) -> Array:
    """The logarithm of a + shift I, which must be positive definite. The lower triangle is read."""
    return _function("matrix_logh", a, 1, shift, False)[0]


def matrix_logh_ex(a: Array, *, shift: float = 0) -> FunctionEx:
    """As `matrix_logh`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_function("matrix_logh", a, 1, shift, True))


def matrix_exph(a: Array, *, shift: float = 0) -> Array:
    """The exponential of the Hermitian matrix a + shift I. The lower triangle is read."""
    return _function("matrix_exph", a, 1, shift, False)[0]


def matrix_exph_ex(a: Array, *, shift: float = 0) -> FunctionEx:
    """As `matrix_exph`, with a `Status` for each matrix last, in place of an exception."""
    return FunctionEx(*_function("matrix_exph", a, 1, shift, True))


def _function(name: str, a: Array, exponent: float, shift: float, info: bool) -> list[Array]:
    framework, matrices = read_matrices(a, square=True)
    # The noise is that of the type in which the matrix was given, though it may be solved in a wider one.
    given = getattr(a[0] if type(matrices) is list else a, "dtype", None)
    dtype = given if getattr(given, "is_floating_point", False) else first(matrices).dtype
    options = (float(exponent), float(shift), float(framework.xp.finfo(dtype).eps) ** 0.5)
    return keep_subclass(a, framework.solve(name, (matrices,), options, info))
