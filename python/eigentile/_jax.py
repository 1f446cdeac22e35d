"""JAX's arrays, concrete or traced."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp

from . import _core, _jax_derivatives
from ._framework import Framework, by_part, each
from ._numpy import PLAIN_CALL, TYPES
from ._results import Array
from ._routines import first_failure, routine, waits
from ._torch_threads import follow_torch_threads


def _is_traced(array: object) -> bool:
    return isinstance(array, jax.core.Tracer)


def _is_on_host(array: Array) -> bool:
    return not _is_traced(array) and [device.platform for device in array.devices()] == ["cpu"]


def _solve_on_this_thread(
    name: str, operands: Sequence[Array], options: Sequence[Any], info: bool
) -> list[Array]:
    """Unlike XLA's threads, this one has the caller's CPU budget, gets the report, and hears Ctrl-C."""
    (device,) = jax.tree.leaves(operands)[0].devices()
    exported = tuple(each(lambda x: x.block_until_ready().__dlpack__(), operand) for operand in operands)
    follow_torch_threads()
    results = _core.solve(routine(name, *options, info), exported, PLAIN_CALL)
    return [each(lambda x: jax.device_put(x, device, may_alias=True), result) for result in results]


class Jax(Framework):
    def convert(self, value: object, like: Array) -> Array:
        if isinstance(value, jax.Array):
            return value
        return jnp.asarray(value, device=None if _is_traced(like) else like.device)

    def can_read(self, array: Array) -> bool:
        return not _is_traced(array)

    def astype(self, array: Array, dtype: Any) -> Array:
        return array.astype(jax.dtypes.canonicalize_dtype(dtype))

    def solve(self, name: str, operands: Sequence[Array], options: Sequence[Any], info: bool) -> list[Array]:
        if all(map(_is_on_host, jax.tree.leaves(operands))):
            return _solve_on_this_thread(name, operands, options, info)
        if name == "matmul":
            return [_jax_derivatives.matmul(*operands)]
        if type(operands[0]) is list:
            members = zip(*operands, strict=True)
            *results, statuses = by_part([_jax_derivatives.solve(name, tuple(options), *x) for x in members])
            found = jnp.stack(statuses)
        else:
            *results, found = _jax_derivatives.solve(name, tuple(options), *operands)
        if waits(name, info) and not _is_traced(found):
            error = first_failure(name, jax.device_get(found).ravel().tolist(), found.ndim > 0)
            if error is not None:
                raise error
        return [*results, found] if info else results


FRAMEWORK = Jax(jnp, TYPES)
