"""Derivatives of subsets, polar factors and matrix functions in PyTorch and JAX, where values repeat too."""

import numpy as np
import pytest

import eigentile
from support import adjoint, assert_close, hermitian, jax_in_double, random

torch = pytest.importorskip("torch")
ours = eigentile.torch

FUNCTIONS = {
    "sqrt": lambda linalg, a: linalg.matrix_sqrth(a),
    "inverse root": lambda linalg, a: linalg.matrix_powerh(a, -0.25, shift=0.1),
    "cube": lambda linalg, a: linalg.matrix_powerh(a, 3, shift=-1),
    "log": lambda linalg, a: linalg.matrix_logh_ex(a)[0],
    "exp": lambda linalg, a: linalg.matrix_exph(a),
}
SPECTRA = {"identity": [1, 1, 1, 1], "close": [1, 1 + 1e-9, 1 + 5e-4, 1.002], "mixed": [0.5, 1, 1, 3]}


def projector(vectors):
    return vectors @ vectors.conj().mT


SUBSETS = {
    "eigh": lambda linalg, a: projector(linalg.eigh(symmetrized(a), subset_by_index=(2, 3))[1]),
    "eigvalsh": lambda linalg, a: linalg.eigvalsh(symmetrized(a), subset_by_index=(2, 3)).sum(),
    "svd": lambda linalg, a: projector(linalg.svd(a, k=2)[0]),
    "svdvals": lambda linalg, a: linalg.svdvals(a, k=2).sum(),
}


def symmetrized(a):
    return (a + a.conj().mT) / 2


def with_spectrum(values, dtype):
    if len(set(values)) == 1:
        return values[0] * np.eye(len(values), dtype=dtype)
    q = np.linalg.qr(random((len(values), len(values)), dtype)).Q
    return (q * values) @ adjoint(q)


def leaf(a, device="cpu"):
    return torch.tensor(a, device=device, requires_grad=True)


def check_twice(function, a):
    assert torch.autograd.gradcheck(function, a, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(function, a, check_fwd_over_rev=True, fast_mode=a.is_complex())


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("spectrum", SPECTRA)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_to_second_order(device, name, spectrum, dtype):
    check_twice(
        lambda a: FUNCTIONS[name](ours, symmetrized(a)), leaf(with_spectrum(SPECTRA[spectrum], dtype), device)
    )


@pytest.mark.parametrize("spectrum", SPECTRA)
def test_derivatives_of_the_exponential_are_those_of_pytorchs(spectrum):
    a = torch.tensor(with_spectrum(SPECTRA[spectrum], "f8"))
    for transform in (torch.func.jacrev, torch.func.jacfwd, torch.func.hessian):
        actual, expected = (
            transform(lambda x, f=f: f(symmetrized(x)).square().sum())(a)
            for f in (ours.matrix_exph, torch.linalg.matrix_exp)
        )
        torch.testing.assert_close(actual, expected, rtol=0, atol=1e-9 * float(expected.abs().max()))


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("shape", [(3, 3), (2, 4, 2), (2, 4)])
def test_polar(device, shape, dtype):
    a = random(shape, dtype)
    check_twice(ours.polar, leaf(a, device))
    # All its singular values are one.
    assert torch.autograd.gradcheck(ours.polar, leaf(eigentile.polar(a).U, device), check_forward_ad=True)


@pytest.mark.parametrize("name", SUBSETS)
@pytest.mark.parametrize("a", [np.diag([1.0, 1, 2, 2]), with_spectrum([1, 1, 2, 2], "c16")])
def test_the_top_subspace_where_values_repeat(name, a):
    assert torch.autograd.gradcheck(lambda x: SUBSETS[name](ours, x), leaf(a))


CALLS = FUNCTIONS | SUBSETS | {"polar": lambda linalg, a: linalg.polar(a)[0] + linalg.polar(a)[1]}


@pytest.mark.parametrize("name", CALLS)
def test_compiled_and_mapped(device, name):
    def function(x):
        return CALLS[name](ours, x).sum()

    a = leaf(with_spectrum([0.5, 1, 2, 3], "f8"), device)
    expected = function(a), *torch.autograd.grad(function(a), a)
    torch.compiler.reset()
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close((compiled(a), *torch.autograd.grad(compiled(a), a)), expected)
    torch.testing.assert_close(compiled(a.detach()), expected[0])
    pair = a.detach().expand(2, 4, 4)
    torch.testing.assert_close(torch.vmap(function)(pair)[1], expected[0])
    torch.testing.assert_close(torch.vmap(torch.func.grad(function))(pair)[1], expected[1])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("eigh_subset", (False, 1, 3, True)),
        ("svd_top", (2, True)),
        ("polar", ()),
        ("matrix_exph", (1.0, 0.0, 1e-8)),
    ],
)
def test_the_strides_that_a_compiler_is_told(name, options):
    arguments = (torch.tensor(hermitian((2, 4, 4))), *options, True)
    checks = torch.library.opcheck(
        getattr(torch.ops.eigentile, name).default, arguments, test_utils="test_faketensor"
    )
    assert set(checks.values()) == {"SUCCESS"}


def test_a_semidefinite_matrix_in_half_precision_has_a_root(device):
    factor = torch.tensor(random((40, 3), "f4"), device=device)
    a = (factor @ factor.T).bfloat16()
    for root in (ours.matrix_sqrth(a), eigentile.matrix_sqrth([a])[0]):
        assert root.dtype == torch.float32
        torch.testing.assert_close(root @ root, a.float(), rtol=0, atol=0.1)
    with pytest.raises(torch.linalg.LinAlgError, match="not positive definite"):
        ours.matrix_sqrth(-a)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("name", CALLS)
def test_jax_agrees(name, dtype):
    jax = pytest.importorskip("jax")
    a = with_spectrum([1, 1, 2, 3], dtype) if name in SUBSETS else np.eye(4, dtype=dtype)
    x = leaf(a)
    value = CALLS[name](ours, x)
    weights = random(tuple(value.shape), value.detach().numpy().dtype, seed=3)
    (expected,) = torch.autograd.grad((value * torch.tensor(weights)).real.sum(), x)
    with jax_in_double():
        assert_close(jax.jit(lambda y: CALLS[name](eigentile, y))(a), value.detach().numpy())
        gradient = jax.jit(jax.grad(lambda y: (CALLS[name](eigentile, y) * weights).real.sum()))(a)
    assert_close(gradient.conj(), expected.resolve_conj().numpy())
