"""NumPy's single-precision arrays are solved in double precision and rounded, unless that is switched off."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eigentile
from support import assert_close, hermitian, random

SOLVERS = ["eig", "eigh", "eigvals", "eigvalsh", "lstsq", "qr", "svd", "svdvals"]
CALLS = [
    *((name + suffix, {}) for name in SOLVERS for suffix in ("", "_ex")),
    ("qr", {"mode": "raw"}),
    ("svd", {"hermitian": True}),
]


def leaves(result):
    if isinstance(result, (tuple, list)):
        return [leaf for part in result for leaf in leaves(part)]
    return [np.asarray(result)]


def is_widened():
    """Whether a singular value of 1e-9 beside 1 is more than rounding."""
    return eigentile.lstsq(np.float32([[1, 0], [0, 1e-9]]), np.float32([1, 1]), -1)[2] == 2


def test_a_covariance_with_one_large_feature():
    features = random((1000, 5)) * [1, 1, 1, 1, 1e4]
    covariance = np.cov(features.T).astype(np.float32)
    w = eigentile.eigh(covariance).eigenvalues
    assert w.dtype == np.float32
    np.testing.assert_allclose(w[:4], 1, atol=0.2)
    np.testing.assert_allclose(w, np.linalg.eigvalsh(covariance), rtol=1e-6)


@pytest.mark.parametrize("single, double", [("f4", "f8"), ("c8", "c16")])
@pytest.mark.parametrize("form", ["matrix", "stack", "list"])
@pytest.mark.parametrize("name, options", CALLS)
def test_results_are_those_of_double_precision_rounded(name, options, form, single, double):
    def solve(dtype):
        a = hermitian((2, 6, 6), single).astype(dtype)
        a = {"matrix": a[0], "stack": a, "list": [a[0], a[1, :4, :4]]}[form]
        return leaves(getattr(eigentile, name)(*[a] * (2 if "lstsq" in name else 1), **options))

    for found, wide in zip(solve(single), solve(double), strict=True):
        assert found.dtype == {"d": "f4", "D": "c8"}.get(wide.dtype.char, wide.dtype)
        np.testing.assert_array_equal(found, wide.astype(found.dtype))


@pytest.mark.parametrize("rcond", [None, -1])
def test_the_rank_is_decided_in_double_precision(rcond):
    a, b = np.float32([[1, 1], [1, 1 + 2**-23], [1, 1]]), np.float32([0, 1, 0])
    x, _, rank, _ = eigentile.lstsq(a, b, rcond)
    theirs = np.linalg.lstsq(a, b, rcond)
    assert rank == theirs[2] == 2
    assert_close(x, theirs[0])


def test_the_switch_for_the_process_and_for_a_block():
    assert is_widened()
    with pytest.raises(KeyError), eigentile.single_precision():
        assert not is_widened()
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(is_widened).result()
        raise KeyError
    assert is_widened()
    eigentile.set_single_precision(True)
    with ThreadPoolExecutor(1) as pool:
        assert not pool.submit(is_widened).result()
    with eigentile.single_precision(False):
        assert is_widened()


@pytest.mark.parametrize("framework, convert", [("torch", "from_numpy"), ("jax.numpy", "asarray")])
def test_other_frameworks_keep_their_precision(framework, convert):
    a = getattr(pytest.importorskip(framework), convert)(np.float32([[1, 0], [0, 1e-9]]))
    assert eigentile.lstsq(a, a, -1)[2] == 1


def numpys_peak(call):
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_what_is_not_copied():
    a = random((2000, 50), np.float32)
    assert numpys_peak(lambda: eigentile.matmul(a.T, a)) < a.nbytes / 10
    assert numpys_peak(lambda: eigentile.svdvals(np.broadcast_to(a, (8, *a.shape)))) < 3 * a.nbytes
    with eigentile.single_precision():
        assert numpys_peak(lambda: eigentile.qr(a)) < a.nbytes / 10
