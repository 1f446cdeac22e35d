"""Calls the library on tensors, on PyTorch's current stream and with its allocator. Knows no autograd."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import _are_functorch_transforms_active, _has_storage, _len_torch_dispatch_stack
from torch._C._autograd import _profiler_enabled
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.jit import is_tracing  # type: ignore[attr-defined]
from torch.utils.dlpack import to_dlpack

from .. import _core
from .._errors import Error
from .._routines import routine, waits
from .._torch_threads import follow_torch_threads
from ._errors import translate
from ._memory import Allocator, Outputs

_ON_GPU = Allocator(on_gpu=True)
_HOST_CALLS = [
    _core.Call(stay_on_host=True, deterministic=deterministic, from_dlpack=torch._C._from_dlpack)
    for deterministic in (False, True)
]
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)


def is_plain(tensor: Tensor) -> bool:
    """Whether its memory holds its elements, up to conjugation, and nobody must see the operators on it: no
    tracer, transform, dispatch mode or forward mode.
    """
    return (
        not is_dynamo_compiling()
        and not _are_functorch_transforms_active()
        and not _len_torch_dispatch_stack()
        and not is_tracing()
        and forward_ad._current_level < 0
        and type(tensor) in _PLAIN_TYPES
        and (tensor.is_cpu or tensor.is_cuda)
        and _has_storage(tensor)
        and not tensor.is_neg()
        and not tensor._is_zerotensor()
    )


def may_bypass_operators(tensors: Iterable[Tensor]) -> bool:
    recording = torch.is_grad_enabled()
    return all(is_plain(x) and not (recording and x.requires_grad) for x in tensors)


def _export(tensor: Tensor) -> object:
    """Unlike `__dlpack__`, this neither waits nor minds autograd. It gives the stored elements."""
    capsule = to_dlpack(tensor)
    return _core.Operand.conjugated(capsule) if tensor.is_conj() else capsule


def can_read(tensor: Tensor) -> bool:
    """Reading a value would invalidate a CUDA graph that is being captured."""
    return not (tensor.is_cuda and torch.cuda.is_current_stream_capturing())


def may_be_written(target: Tensor, operands: Sequence[Tensor]) -> bool:
    """Whether the library can write an `out` itself. Resizing one could move an operand in its storage."""
    return (
        is_plain(target)
        and target.device == operands[0].device
        and not (target.is_conj() or target.requires_grad or 0 in target.stride())
        and not any(target.untyped_storage() is operand.untyped_storage() for operand in operands)
    )


def run(
    name: str, operands: int, args: tuple[Any, ...], out: Sequence[Tensor | None] = ()
) -> tuple[Any, ...]:
    """Calls a routine on `operands` plain tensors or lists of them, its options, and `info`."""
    like = args[0]
    exported: tuple[object, ...]
    if type(like) is list:
        like = like[0]
        exported = tuple([*map(_export, members)] for members in args[:operands])
    else:
        exported = (_export(like),) if operands == 1 else (_export(like), _export(args[1]))
    if like.is_cuda:
        gpu = like.get_device()
        if gpu != torch.cuda.current_device():
            with torch.cuda.device(gpu):
                return run(name, operands, args, out)
        stream, memory = torch._C._cuda_getCurrentRawStream(gpu), Outputs(True, out) if out else _ON_GPU
        call = _core.Call(stream, waits(name, args[-1]), True, False, None, memory, True)
    else:
        follow_torch_threads()
        call = _HOST_CALLS[torch.are_deterministic_algorithms_enabled()]
        if out:
            call = _core.Call(
                0, True, True, torch.are_deterministic_algorithms_enabled(), None, Outputs(False, out)
            )
    try:
        if not _profiler_enabled():
            return tuple(_core.solve(routine(name, *args[operands:]), exported, call))
        with torch.profiler.record_function(f"eigentile::{name}"):
            return tuple(_core.solve(routine(name, *args[operands:]), exported, call))
    except Error as error:
        raise translate(error) from None
