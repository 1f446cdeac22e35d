"""The library's routines as calls of XLA, which jit and vmap understand. Knows no derivatives."""

from functools import partial
from typing import Any

import jax
import numpy as np

from . import _core
from ._results import Array
from ._routines import OPTIONS, library_name, routine

_TARGET = "eigentile"

for _platform, _handler in _core.xla_handlers.items():
    jax.ffi.register_ffi_target(_TARGET, _handler, platform=_platform)


@partial(jax.jit, static_argnums=(0, 1))
def call(name: str, options: tuple[Any, ...], *operands: Array) -> list[Array]:
    """A solver's last result is its statuses. The operands of a product have equally many dimensions."""
    is_solver = name != "matmul"
    stand_ins = tuple(np.broadcast_to(np.zeros((), x.dtype), x.shape) for x in operands)
    layouts = _core.describe(routine(name, *options, is_solver), stand_ins)

    def is_column_major(shape: tuple[int, ...]) -> bool:
        return is_solver and len(shape) == operands[0].ndim

    def buffer(shape: tuple[int, ...], dtype: str) -> jax.ShapeDtypeStruct:
        # JAX has no 64-bit integers by default, so a rank is two halves, the lower first.
        if dtype == "int64":
            return jax.ShapeDtypeStruct((*shape, 2), np.int32)  # type: ignore[no-untyped-call]
        stored = (*shape[:-2], shape[-1], shape[-2]) if is_column_major(shape) else shape
        return jax.ShapeDtypeStruct(stored, np.dtype(dtype))  # type: ignore[no-untyped-call]

    def result(stored: Array, shape: tuple[int, ...], dtype: str) -> Array:
        if dtype == "int64":
            return stored[..., 0].astype(int)
        return stored.mT if is_column_major(shape) else stored

    attributes: dict[str, Any] = {"name": library_name(name), "with_statuses": is_solver}
    attributes |= {key: value for key, value in zip(OPTIONS[name], options, strict=True) if value is not None}
    buffers = [buffer(shape, dtype) for shape, _, dtype in layouts]
    method = "broadcast_all" if is_solver else "expand_dims"
    filled = jax.ffi.ffi_call(_TARGET, buffers, vmap_method=method)(*operands, **attributes)
    return [result(stored, shape, dtype) for stored, (shape, _, dtype) in zip(filled, layouts, strict=True)]
