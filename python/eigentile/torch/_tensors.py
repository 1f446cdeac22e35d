"""Calls the library on tensors, on PyTorch's current stream and with its allocator. Knows no autograd."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _get_deterministic_algorithms,
    _has_storage,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.autograd import forward_ad
from torch.compiler import is_dynamo_compiling
from torch.utils.dlpack import to_dlpack

from .. import _core
from .._errors import Error
from .._framework import each
from .._gpu_memory import Allocator, Block
from .._torch_threads import follow_torch_threads
from ._errors import translate


def _stream_at(address: int, gpu: int) -> torch.cuda.Stream:
    return torch.cuda.ExternalStream(address, gpu) if address else torch.cuda.default_stream(gpu)


class TorchAllocator(Allocator):
    """It knows streams by their addresses, as a Stream takes microseconds to make."""

    def __call__(self, gpu: int, size: int) -> Block | None:
        current = torch._C._cuda_getCurrentRawStream(gpu)
        stream = self.streams.get(gpu, current)
        device = torch.device("cuda", gpu)
        try:
            if stream == current:
                storage = torch.UntypedStorage(size, device=device)
            else:
                with torch.cuda.stream(_stream_at(stream, gpu)):
                    storage = torch.UntypedStorage(size, device=device)
        except torch.OutOfMemoryError:
            return None
        return Block(self, storage, storage.data_ptr(), stream)


_allocator = TorchAllocator()
_HOST_CALLS = [
    [_core.Call(info, 0, True, deterministic, torch._C._from_dlpack) for info in (False, True)]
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
        and not _is_tracing()
        and forward_ad._current_level < 0
        and type(tensor) in _PLAIN_TYPES
        and (tensor.is_cpu or tensor.is_cuda)
        and _has_storage(tensor)
        and not tensor.is_neg()
        and not tensor._is_zerotensor()
    )


def _export(tensor: Tensor) -> object:
    """Unlike `__dlpack__`, this neither waits nor minds autograd. It gives the stored elements."""
    capsule = to_dlpack(tensor)
    return _core.Operand.conjugated(capsule) if tensor.is_conj() else capsule


def move_into(storage: torch.UntypedStorage, borrowed: Tensor) -> Tensor:
    """Makes an ordinary tensor of one that lies in `storage`. `record_stream` ignores borrowed memory."""
    offset = (borrowed.data_ptr() - storage.data_ptr()) // borrowed.element_size()
    return borrowed.set_(storage, offset, borrowed.shape, borrowed.stride())


def _receive(result: Any, gpu: int, stream: int) -> Tensor:
    if not isinstance(result, _core.GpuArray):
        return torch.from_numpy(result).cuda(gpu)
    borrowed = torch._C._from_dlpack(result.__dlpack__())
    block = _allocator.block_of(result, stream)
    if block is not None:
        return move_into(block.memory, borrowed)
    copy = borrowed.clone()
    torch.cuda.current_stream(gpu).synchronize()
    return copy


@lru_cache(maxsize=1024)
def _call_for(info: bool, stream: int, *problem: object) -> _core.Call:
    """It remembers the results of such a problem, so that the next ones can be made before the call."""
    return _core.Call(info, stream, True)


def _maker_of(like: Tensor) -> Callable[[], Tensor]:
    """Inductor's `empty_strided`, on the current GPU. It skips the dispatcher, so no mode can change it."""
    empty = torch._C._dynamo.guards._empty_strided_cuda  # type: ignore[attr-defined]
    return partial(empty, tuple(like.shape), like.stride(), like.dtype)


def _run_on_gpu(name: str, arguments: list[Any], gpu: int, info: bool, problem: object) -> tuple[Any, ...]:
    if gpu != torch._C._cuda_getDevice():
        with torch.cuda.device(gpu):
            return _run_on_gpu(name, arguments, gpu, info, problem)
    stream = torch._C._cuda_getCurrentRawStream(gpu)
    # CUDA cannot capture the default stream.
    if stream and torch._C._cuda_isCurrentStreamCapturing():
        raise RuntimeError("eigentile waits for its results, so it cannot be captured in a CUDA graph")
    call = _call_for(info, stream, gpu, name, problem)
    _allocator.begin_call(gpu, stream)
    results = getattr(_core, name)(*arguments, call)
    for part, result in enumerate(results):
        if type(result) is not Tensor:
            results[part] = tensor = each(partial(_receive, gpu=gpu, stream=stream), result)
            if type(result) is _core.GpuArray:
                call.expect(part, result, _maker_of(tensor), Tensor.data_ptr)
    return tuple(results)


def run(name: str, operands: int, args: tuple[Any, ...]) -> tuple[Any, ...]:
    """Calls a solver of `_core` on `operands` plain tensors or lists of them, its options, and `info`."""
    *arguments, info = args
    like = args[0]
    is_list = type(like) is list
    if is_list:
        like = like[0]
        arguments[:operands] = ([*map(_export, members)] for members in args[:operands])
    else:
        arguments[0] = _export(like)
        if operands == 2:
            arguments[1] = _export(args[1])
    try:
        if like.is_cuda:
            # What the results' layouts depend on. No solver of two operands has an option that changes them.
            problem = is_list or (like.dtype, like.shape, args[1].shape if operands == 2 else args[1:])
            return _run_on_gpu(name, arguments, like.get_device(), info, problem)
        follow_torch_threads()
        arguments.append(_HOST_CALLS[_get_deterministic_algorithms()][info])
        return tuple(getattr(_core, name)(*arguments))
    except Error as error:
        raise translate(error) from None
