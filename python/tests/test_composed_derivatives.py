"""The same solvers on tensors and under JAX, with their derivatives."""

import numpy as np
import pytest

import eigentile
from support import adjoint, assert_close, jax_in_double, random

torch = pytest.importorskip("torch")
linalg = eigentile.torch


def definite(x, xp):
    return x @ adjoint(x) + xp.eye(x.shape[-1], **({"device": x.device} if xp is torch else {}))


def pencil(kind, **keywords):
    return lambda xp, x, y: eigentile.eigh(x + adjoint(x), "U", b=definite(y, xp), type=kind, **keywords)


SQUARES = (2, 3, 3), (3, 3)
CASES = {
    "cholesky": (lambda xp, x: eigentile.cholesky(definite(x, xp)), SQUARES[:1]),
    "cholesky, upper": (lambda xp, x: eigentile.cholesky(definite(x, xp), upper=True), SQUARES[:1]),
    "solve": (lambda xp, a, b: eigentile.solve_triangular(a, b), [(3, 3), (2, 3, 2)]),
    "solve, unit": (lambda xp, a, b: eigentile.solve_triangular(a, b, "C", False, True), [(2, 3, 3), (3,)]),
    "pencil 1": (pencil(1), SQUARES),
    "pencil 2": (pencil(2, subset_by_index=(1, 2)), SQUARES),
    "pencil 3": (pencil(3), SQUARES),
    "pinv": (lambda xp, x: eigentile.pinv(x), [(2, 4, 3)]),
    "pinv, low rank": (lambda xp, x, y: eigentile.pinv(x @ y, rtol=None), [(3, 2), (2, 4)]),
    "pinv, cut": (lambda xp, x: eigentile.pinv(x, 0.5), [(4, 3)]),
    "pinv, Hermitian": (lambda xp, x: eigentile.pinv(x + adjoint(x), hermitian=True), SQUARES[:1]),
    "cond": (lambda xp, x: eigentile.cond(x), [(2, 4, 3)]),
}


def operands(shapes, dtype):
    return [random(shape, dtype, seed) for seed, shape in enumerate(shapes)]


def parts(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("name", CASES)
def test_gradcheck(name, dtype, device):
    function, shapes = CASES[name]
    arrays = operands(shapes, dtype)
    inputs = [torch.tensor(x, device=device, requires_grad=True) for x in arrays]
    for ours, plain in zip(parts(function(torch, *inputs)), parts(function(np, *arrays)), strict=True):
        assert_close(ours.detach().cpu().resolve_conj(), plain)
    assert torch.autograd.gradcheck(
        lambda *x: function(torch, *x), inputs, check_forward_ad=True, fast_mode=True
    )
    assert torch.autograd.gradgradcheck(lambda *x: function(torch, *x), inputs, fast_mode=True)


@pytest.mark.parametrize("name", CASES)
def test_jax(name):
    jax = pytest.importorskip("jax")
    from jax.test_util import check_grads

    function, shapes = CASES[name]
    with jax_in_double():
        check_grads(jax.jit(lambda *x: function(jax.numpy, *x)), operands(shapes, "c16"), order=1, eps=1e-6)


def test_the_interface_is_pytorchs(device):
    x, b = (torch.tensor(random(shape, "c16"), device=device) for shape in ((2, 4, 4), (3, 4)))
    a = definite(x, torch)
    for name, args, keywords in [
        ("cholesky", (a,), {"upper": True}),
        ("solve_triangular", (x, b), {"upper": False, "left": False}),
        ("solve_triangular", (x, b.mT), {"upper": True, "unitriangular": True}),
        ("pinv", (b, 0.5), {}),
        ("pinv", (a,), {"hermitian": True, "atol": 3.0}),
        ("pinv", (x,), {"rtol": torch.tensor([0.1, 0.5], device=device, dtype=torch.float64)}),
        ("matrix_rank", (a, 3.0), {}),
        ("matrix_rank", (x,), {"atol": 0.1, "rtol": 0.4}),
        ("cond", (x, -2), {}),
        ("cond", (x, "nuc"), {}),
    ]:
        expected = getattr(torch.linalg, name)(*args, **keywords)
        torch.testing.assert_close(getattr(linalg, name)(*args, **keywords), expected)
        out = expected.new_empty(0)
        assert getattr(linalg, name)(*args, **keywords, out=out) is out
        torch.testing.assert_close(out, expected)
    assert linalg.cholesky_ex(-a).info.tolist() == [eigentile.Status.NOT_POSITIVE_DEFINITE] * 2
    assert not linalg.cholesky_ex(a, check_errors=True).info.any()
    with pytest.raises(torch.linalg.LinAlgError, match="positive definite"):
        linalg.cholesky_ex(-a, check_errors=True)
    assert linalg.solve_triangular(0 * x, b.mT, upper=True).isnan().all()
    with pytest.raises(torch.linalg.LinAlgError, match="positive definite"):
        linalg.eigvalsh(a, b=-a)


def test_under_transforms_and_in_lists(device):
    x = torch.tensor(random((2, 4, 4)), device=device)
    b = definite(x, torch)

    def loss(a, b):
        return (linalg.eigvalsh(a + a.mT, b=b) ** 2).sum() * linalg.matrix_rank(b) + linalg.pinv(
            linalg.cholesky(b)
        ).sum()

    expected = [torch.func.grad(loss)(x[k], b[k]) for k in range(2)]
    torch.testing.assert_close(torch.vmap(torch.func.grad(loss))(x, b), torch.stack(expected))
    compiled = torch.compile(loss, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(x[0], b[0]), loss(x[0], b[0]))
    leaf = x[0].clone().requires_grad_()
    torch.testing.assert_close(torch.autograd.grad(compiled(leaf, b[0]), leaf)[0], expected[0])
    values = linalg.eigvalsh([b[0], b[1, :2, :2]], b=[b[0], b[1, :2, :2]])
    assert_close(torch.cat(values).cpu(), np.ones(6))
