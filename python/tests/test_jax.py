import numpy as np
import pytest

import eigentile
from support import assert_close, hermitian, jax_in_double, random

jax = pytest.importorskip("jax")


@pytest.fixture
def put(device):
    try:
        target = jax.devices(device)[0]
    except RuntimeError:
        pytest.skip(f"JAX has no {device} back end")
    return lambda array: jax.device_put(array, target)


@pytest.mark.parametrize("name", ["eig", "eigh", "qr", "svd", "eigh_ex"])
@pytest.mark.parametrize("shape", [(5, 5), (2, 3, 4, 4), (0, 3, 3)])
def test_results_are_jax_arrays_on_the_same_device(put, name, shape):
    host = hermitian(shape, np.complex64)
    a = put(host)
    for ours, expected in zip(getattr(eigentile, name)(a), getattr(eigentile, name)(host), strict=True):
        assert isinstance(ours, jax.Array)
        assert (ours.devices(), ours.dtype) == (a.devices(), expected.dtype)
        if name != "eig":  # whose order may depend on the device
            np.testing.assert_allclose(ours + 0, expected, atol=1e-4)


def test_operands_of_other_kinds_and_types(put):
    a, b = random((6, 3), np.int32), random(6, np.float32)
    x, _, rank, _ = eigentile.lstsq(put(a), b.tolist())
    assert (x.dtype, rank) == (np.float32, 3)
    assert_close(x, np.linalg.lstsq(a, b)[0])
    assert_close(eigentile.matmul(b, put(a)), b @ a)
    assert_close(eigentile.svd(put(a.T @ a), hermitian=True).S, np.linalg.svdvals(a) ** 2)
    assert [s.shape for s in eigentile.svdvals([put(a), put(a[:2])])] == [(3,), (2,)]
    assert eigentile.qr(put(np.stack([a, a])), "raw")[0].shape == (2, 3, 6)


def test_input_that_is_still_being_computed(put):
    a = put(random((700, 700), np.float32) / 700)
    for _ in range(5):
        pending = (a @ a @ a @ a)[:3, :3] * 0 + put(np.diag(np.float32([1, 2, 3])))
        assert_close(eigentile.eigvalsh(pending), [1, 2, 3])


FUNCTIONS = {
    "eigh": lambda a: eigentile.eigh(a[..., :4, :4] + a[..., :4, :4].conj().mT),
    "eigvalsh": lambda a: [eigentile.eigvalsh(a[..., :4, :4] + a[..., :4, :4].conj().mT, "U")],
    "eig": lambda a: eigentile.eig(a[..., :4, :4] + 10 * np.diag(np.arange(4, dtype=np.float32))),
    "svd": lambda a: eigentile.svd(a, full_matrices=False),
    "wide_svd": lambda a: eigentile.svd(a.mT, full_matrices=False),
    "svdvals": lambda a: [eigentile.svdvals(a)],
    "qr": lambda a: eigentile.qr(a),
    "wide_qr": lambda a: [eigentile.qr(a.mT, "r")],
    "lstsq": lambda a: [x for x in eigentile.lstsq_ex(a[..., 1:], a[..., :1]) if x.dtype.kind != "i"],
    "wide_lstsq": lambda a: eigentile.lstsq(a.mT[..., 1:], a.mT[..., 0])[:1],
    "truncated_lstsq": lambda a: eigentile.lstsq_ex(a[..., 1:] * np.float32([1, 1, 0.01]), a[..., :1], 0.1)[
        :2
    ],
    "matmul": lambda a: [eigentile.matmul(a, a.mT)],
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_jit_and_vmap(put, name):
    function, a = FUNCTIONS[name], put(random((2, 3, 6, 4), np.float32))
    expected = function(a)
    for transformed in (jax.jit(function), jax.jit(jax.vmap(jax.vmap(function)))):
        for ours, theirs in zip(transformed(a), expected, strict=True):
            assert ours.devices() == a.devices()
            np.testing.assert_allclose(ours, theirs, atol=1e-3)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_derivatives_match_differences(put, name, dtype):
    from jax.test_util import check_grads

    with jax_in_double():
        check_grads(jax.jit(FUNCTIONS[name]), (put(random((2, 6, 4), dtype)),), order=1, eps=1e-6)


def test_grad_outside_jit_and_of_a_grad(put):
    def squared_norm(a):
        return (eigentile.svdvals(a) ** 2).sum()

    a = put(random((4, 3), np.float32))
    np.testing.assert_allclose(jax.grad(squared_norm)(a), 2 * a, atol=1e-4)
    np.testing.assert_allclose(jax.hessian(squared_norm)(a).reshape(12, 12), 2 * np.eye(12), atol=1e-3)


def test_vmap_over_one_operand(put):
    a, b = random((5, 6, 3), np.float32), random((6, 2), np.float32)
    x, _, rank, _ = jax.vmap(eigentile.lstsq, (0, None))(put(a), put(b))
    assert rank.tolist() == [3] * 5
    assert_close(x, np.linalg.pinv(a) @ b)
    assert_close(jax.vmap(eigentile.matmul, (None, 0))(put(b.T), put(a)), b.T @ a)


def test_a_failure_raises_if_it_can_and_else_is_nan(put):
    a = put(np.float32([np.eye(2), np.full((2, 2), np.inf)]))
    with pytest.raises(eigentile.NonFiniteInput) as caught:
        eigentile.eigvalsh(a)
    assert caught.value.member == 1
    np.testing.assert_array_equal(jax.jit(eigentile.eigvalsh)(a), [[1, 1], [np.nan, np.nan]])
    assert jax.jit(eigentile.eigvalsh_ex)(a).info.tolist() == [0, 1]


def test_a_tiled_solve_under_jit(put):
    a = hermitian((700, 700), np.float32)
    w, v = map(np.asarray, jax.jit(eigentile.eigh)(put(a)))
    assert_close((v * w) @ v.T, a)
