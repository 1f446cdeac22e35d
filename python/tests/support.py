import os
import subprocess
import sys
import textwrap

import numpy as np


def random(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        return rng.integers(0, 2 if dtype.kind == "b" else 9, shape).astype(dtype)
    values = rng.standard_normal(shape)
    return np.asarray(values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values).astype(dtype)


def jax_in_double():
    """JAX 0.6 has the switch in `jax.experimental`."""
    import jax.experimental

    return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def hermitian(shape, dtype=np.float64, seed=0):
    a = random(shape, dtype, seed)
    return a + adjoint(a)


def assert_close(actual, expected, scale=None):
    """Within 200 epsilon of `actual`'s type, relative to `scale`: by default the largest expected entry."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    scale = np.abs(expected).max(initial=1) if scale is None else scale
    np.testing.assert_allclose(actual, expected, rtol=0, atol=200 * np.finfo(actual.dtype).eps * scale)


def assert_orthonormal(q):
    gram = adjoint(q) @ q
    assert_close(gram, np.broadcast_to(np.eye(q.shape[-1]), gram.shape))


def run_python(code, **environment):
    """Runs code in a fresh interpreter, which must succeed, and returns the ended process."""
    process = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process
