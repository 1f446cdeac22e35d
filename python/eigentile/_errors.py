"""The library's exceptions, each also of the class that NumPy raises for the same fault."""

from numpy.linalg import LinAlgError as LinAlgError


class Error(Exception):
    """`member` is the position, in C's order, of the matrix at fault in a stack or a list."""

    member: int | None = None


class InvalidArgument(Error, ValueError):
    """A wrong option, setting or environment variable, or operands that do not fit together."""


class NonFiniteInput(InvalidArgument, LinAlgError):
    """NaN or Inf in the part of an input that is read."""


class NumericalError(Error, LinAlgError):
    """An iteration did not converge, or the result does not exist."""


class NotPositiveDefinite(NumericalError):
    """A Hermitian matrix has no Cholesky factor, or an eigenvalue at which the function is not defined."""


class SingularMatrix(NumericalError):
    """A triangular matrix has a zero on its diagonal."""


class ResourceError(Error, RuntimeError):
    """There is nothing to run on, or CUDA or the operating system failed."""


class OutOfMemory(ResourceError, MemoryError):
    """The message says how many bytes were wanted, and how many were in use."""
