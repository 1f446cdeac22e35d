"""Subsets, the polar decomposition and functions of a Hermitian matrix, against SciPy."""

import numpy as np
import pytest

import eigentile
from support import adjoint, assert_close, assert_orthonormal, hermitian, random

scipy_linalg = pytest.importorskip("scipy.linalg")

TYPES = ["f4", "f8", "c8", "c16"]
FUNCTIONS = {
    "matrix_sqrth": scipy_linalg.sqrtm,
    "matrix_logh": scipy_linalg.logm,
    "matrix_exph": scipy_linalg.expm,
}


def gram(order, rank, dtype):
    a = random((order, rank), dtype)
    return a @ adjoint(a) / rank


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", [6, 150])
@pytest.mark.parametrize(
    "subset",
    [{"subset_by_index": (2, 4)}, {"subset_by_value": (-1.5, 3)}, {"subset_by_value": (1e3, np.inf)}],
)
def test_subsets_of_eigh(dtype, order, subset):
    a = hermitian((order, order), dtype)
    w, v = eigentile.eigh(np.triu(a), "U", **subset)
    assert_close(w, scipy_linalg.eigvalsh(a, **subset), scale=order)
    assert_close(eigentile.eigvalsh(a, **subset), w, scale=order)
    assert_close(a @ v, v * w, scale=order)
    assert_orthonormal(v)


def test_an_interval_includes_only_its_upper_end():
    values = eigentile.eigvalsh([np.diag([1.0, 2, 3]), np.diag([2.0, 2.5, 3, 4])], subset_by_value=(2, 3.5))
    assert_close(values[1][-2:], [2.5, 3])
    w = eigentile.eigh(np.diag([1.0, 2, 3]), subset_by_value=(1, 2)).eigenvalues
    assert list(w) == [2]


@pytest.mark.parametrize(
    ("shape", "subset", "text"),
    [
        ((3, 3), {"subset_by_index": (1, 3)}, "last < 3"),
        ((3, 3), {"subset_by_index": (2, 1)}, "first <= last"),
        ((3, 3), {"subset_by_value": (1, 1)}, "low < high"),
        ((3, 3), {"subset_by_value": (0, 1), "subset_by_index": (0, 1)}, "not both"),
        ((2, 3, 3), {"subset_by_value": (0, 1)}, "stack"),
    ],
)
def test_bad_subsets(shape, subset, text):
    with pytest.raises(ValueError, match=text):
        eigentile.eigh(hermitian(shape), **subset)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(9, 5), (3, 5, 9), (400, 130), (140, 150)])
@pytest.mark.parametrize("k", [0, 3, 5])
def test_top_triplets(dtype, shape, k):
    a = random(shape, dtype)
    u, s, vh = eigentile.svd(a, k=k)
    assert_close(s, np.linalg.svdvals(a)[..., :k])
    assert_close(eigentile.svdvals(a, k=k), s)
    assert_close(a @ adjoint(vh), u * s[..., None, :], scale=30)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))


def test_top_triplets_of_a_hermitian_matrix_and_too_many():
    assert_close(eigentile.svd(np.diag([1.0, -3, 2]), hermitian=True, k=2).S, [3, 2])
    with pytest.raises(ValueError, match="k must be from 0 to 2"):
        eigentile.svdvals([np.eye(4), np.eye(2)], k=3)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(1, 1), (9, 5), (5, 9), (200, 130)])
def test_polar(dtype, shape):
    a = random(shape, dtype)
    for ours, theirs in zip(eigentile.polar(a), scipy_linalg.polar(a), strict=True):
        assert ours.dtype == a.dtype
        assert_close(ours, theirs)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", [1, 7, 140])
def test_functions(dtype, order):
    a = gram(order, 2 * order, dtype)
    shifted = (a + adjoint(a)).astype("c16") / 2 + np.eye(order) / 2
    for name, function in FUNCTIONS.items():
        result = getattr(eigentile, name)(np.tril(a), shift=0.5)
        assert result.dtype == a.dtype
        assert_close(result, function(shifted))
    assert_close(
        eigentile.matrix_powerh(a, -0.25, shift=0.5), scipy_linalg.fractional_matrix_power(shifted, -0.25)
    )


@pytest.mark.parametrize("dtype", TYPES)
def test_a_noisy_semidefinite_matrix_has_a_root(dtype):
    a = gram(60, 3, dtype)
    assert eigentile.eigvalsh(a)[0] < 0
    root = eigentile.matrix_sqrth(a)
    assert_close(root @ root, a)


def test_an_indefinite_member_is_named():
    members = [np.eye(2), np.diag([1, 2, -1e-3]), np.eye(4)]
    with pytest.raises(eigentile.NotPositiveDefinite, match="member 1 is not positive definite") as caught:
        eigentile.matrix_sqrth(members)
    assert isinstance(caught.value, np.linalg.LinAlgError)
    roots, info = eigentile.matrix_sqrth_ex(members)
    assert list(info) == [0, eigentile.Status.NOT_POSITIVE_DEFINITE, 0]
    assert np.isnan(roots[1]).all()
    assert_close(roots[2], np.eye(4))
