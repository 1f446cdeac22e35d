"""Cholesky factors, triangular systems, pencils, pseudo-inverses and ranks, against NumPy and SciPy."""

import numpy as np
import pytest

import eigentile
from support import adjoint, assert_close, hermitian, random

scipy_linalg = pytest.importorskip("scipy.linalg")

TYPES = ["f4", "f8", "c8", "c16"]


def definite(shape, dtype="f8"):
    a = random(shape, dtype, seed=5)
    return a @ adjoint(a) / shape[-1] + np.eye(shape[-1], dtype=dtype)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(5, 5), (3, 12, 12), (500, 500)])
def test_cholesky(dtype, shape):
    a = definite(shape, dtype)
    assert_close(eigentile.cholesky(np.tril(a)), np.linalg.cholesky(a))
    assert_close(eigentile.cholesky(np.triu(a), upper=True), np.linalg.cholesky(a, upper=True))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("trans", [0, "T", 2])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(
    ("a_shape", "b_shape"), [((6, 6), (6,)), ((2, 1, 9, 9), (3, 9, 2)), ((300, 300), (300, 200))]
)
def test_solve_triangular(dtype, trans, lower, a_shape, b_shape):
    a, b = definite(a_shape, dtype) + random(a_shape, dtype) / a_shape[-1], random(b_shape, dtype)
    # Older releases of SciPy take no stacks.
    signature = "(n,n),(n)->(n)" if b.ndim == 1 else "(n,n),(n,k)->(n,k)"
    reference = np.vectorize(scipy_linalg.solve_triangular, excluded={2, 3, 4}, signature=signature)
    for unit in (False, True):
        x = eigentile.solve_triangular(a, b, trans, lower, unit)
        assert x.dtype == a.dtype
        assert_close(x, reference(a, b, trans, lower, unit))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", [6, 260])
@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize("subset", [{}, {"subset_by_index": (2, 4)}, {"subset_by_value": (-1.5, 3)}])
def test_pencils(dtype, order, kind, subset):
    a, b = hermitian((order, order), dtype), definite((order, order), dtype)
    w, v = eigentile.eigh(np.triu(a), "U", b=np.triu(b), type=kind, **subset)
    assert_close(w, scipy_linalg.eigvalsh(a, b, type=kind, **subset), scale=order)
    assert_close(eigentile.eigvalsh(a, b=b, type=kind, **subset), w, scale=order)
    assert_close([a @ v, a @ b @ v, b @ a @ v][kind - 1], (b @ v if kind == 1 else v) * w, scale=order)
    assert_close(adjoint(v) @ (np.linalg.solve(b, v) if kind == 3 else b @ v), np.eye(len(w)))


def test_lists_stacks_and_failures():
    a = [hermitian((n, n)) for n in (3, 40, 5)]
    b = [np.eye(3), -np.eye(40), 4 * np.eye(5)]
    w, _, info = eigentile.eigh_ex(a, b=b)
    assert list(info) == [0, eigentile.Status.NOT_POSITIVE_DEFINITE, 0]
    assert_close(w[2], np.linalg.eigvalsh(a[2]) / 4)
    with pytest.raises(eigentile.NotPositiveDefinite, match="member 1 has a b that is not positive definite"):
        eigentile.eigvalsh(a, b=b)
    stack = hermitian((2, 5, 5))
    assert_close(eigentile.eigvalsh(stack, b=b[2]), np.linalg.eigvalsh(stack) / 4)

    x = eigentile.solve_triangular(b, [np.ones(3), np.ones((40, 2)), np.ones(5)])
    assert [part.shape for part in x] == [(3,), (40, 2), (5,)]
    with pytest.raises(eigentile.SingularMatrix):
        eigentile.solve_triangular(np.diag([1.0, 0]), [1, 1])
    assert eigentile.solve_triangular_ex(np.diag([1.0, 0]), [1, 1]).info == eigentile.Status.SINGULAR
    assert eigentile.matrix_rank([np.eye(2), np.ones((4, 3))]) == [2, 1]
    assert eigentile.cond([np.eye(2), np.diag([1.0, 2, 4])], -2) == [1, 0.25]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(9, 5), (2, 5, 9), (300, 140)])
def test_pinv_rank_and_cond(dtype, shape):
    a = random(shape, dtype)
    assert_close(eigentile.pinv(a), np.linalg.pinv(a))
    assert_close(eigentile.cond(a), np.linalg.cond(a))
    low = a[..., :3] @ random((3, shape[-1]), dtype, seed=1)
    assert np.all(eigentile.matrix_rank(low) == 3)
    assert_close(eigentile.pinv(low, rtol=None), np.linalg.pinv(low, rtol=None))


def test_defaults_are_numpys_until_the_rows_would_drop_columns():
    assert eigentile.pinv(np.diag([1, 2e-15]))[1, 1] > 0
    assert eigentile.pinv(np.diag([1, 0.9e-15]))[1, 1] == 0
    padded = np.eye(1000, 2) * [1, 1e-13]
    assert eigentile.matrix_rank(padded) == np.linalg.matrix_rank(padded) == 1
    tall = random((1 << 20, 2), "f4") * np.float32([1, 0.01])
    assert (np.linalg.matrix_rank(tall), eigentile.matrix_rank(tall)) == (1, 2)
    assert eigentile.matrix_rank([0, 1]) == 1
    assert list(eigentile.matrix_rank(np.stack([np.eye(2)] * 2), tol=np.array([0.5, 2]))) == [2, 0]
    assert eigentile.cond(np.diag([1.0, 4]), "fro") == np.linalg.cond(np.diag([1.0, 4]), "fro")
