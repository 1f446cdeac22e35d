"""JAX's arrays. JAX shows neither its stream nor its allocator."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from . import _core
from ._framework import Framework, each, first
from ._gpu_memory import use_allocator
from ._numpy import PLAIN_CALLS, TYPES
from ._results import Array
from ._torch_threads import follow_torch_threads


def _export(array: Array) -> object:
    return array.block_until_ready().__dlpack__()


class Jax(Framework):
    def convert(self, value: object, like: Array) -> Array:
        if isinstance(value, jax.core.Tracer) or isinstance(like, jax.core.Tracer):
            raise TypeError("eigentile needs concrete JAX arrays: call it outside jit, grad and vmap")
        return value if isinstance(value, jax.Array) else jnp.asarray(value, device=like.device)

    def astype(self, array: Array, dtype: Any) -> Array:
        return array.astype(jax.dtypes.canonicalize_dtype(dtype))

    def solve(self, name: str, operands: Sequence[Array], options: Sequence[Any], info: bool) -> list[Array]:
        exported = [each(_export, operand) for operand in operands]
        (device,) = first(operands[0]).devices()
        if device.platform != "cpu":
            use_allocator(None)

        def receive(result: Array) -> Array:
            if not isinstance(result, _core.GpuArray):
                return jax.device_put(result, device)
            # JAX lets go of a borrowed buffer while kernels that read it are still queued.
            borrowed = jax.dlpack.from_dlpack(result)
            return jnp.array(borrowed, copy=True).block_until_ready()

        follow_torch_threads()
        results = getattr(_core, name)(*exported, *options, PLAIN_CALLS[info])
        return [each(receive, result) for result in results]


FRAMEWORK = Jax(jnp, TYPES)
