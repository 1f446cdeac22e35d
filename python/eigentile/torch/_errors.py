"""The library's exceptions, each also of the class that PyTorch raises for the same fault."""

import torch

from .. import _errors


class InvalidArgument(_errors.InvalidArgument, RuntimeError):
    pass


class NonFiniteInput(_errors.NonFiniteInput, torch.linalg.LinAlgError):  # type: ignore[misc]
    pass


class NumericalError(_errors.NumericalError, torch.linalg.LinAlgError):  # type: ignore[misc]
    pass


class NotPositiveDefinite(_errors.NotPositiveDefinite, NumericalError):
    pass


class SingularMatrix(_errors.SingularMatrix, NumericalError):
    pass


class OutOfMemory(_errors.OutOfMemory, torch.OutOfMemoryError):
    pass


_CLASSES = {
    cls.__bases__[0]: cls
    for cls in (
        InvalidArgument,
        NonFiniteInput,
        NumericalError,
        NotPositiveDefinite,
        SingularMatrix,
        OutOfMemory,
    )
}


def translate(error: _errors.Error) -> _errors.Error:
    translated = _CLASSES.get(type(error), type(error))(*error.args)
    translated.member = error.member
    return translated
