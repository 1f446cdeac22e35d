"""eigentile.patch(): a patched call gives what the original gives, down to types, layouts and errors."""

import inspect

import numpy as np
import pytest
from numpy.linalg import eigh as imported_earlier

import eigentile
from support import assert_close, hermitian, random, run_python

scipy_linalg = pytest.importorskip("scipy.linalg")
scipy_svd = scipy_linalg.svd
torch = pytest.importorskip("torch")

TYPES = ["f4", "f8", "c8", "c16"]


def flat(result):
    return [x for part in result for x in flat(part)] if isinstance(result, tuple) else [result]


def form(x):
    """With the order of its dimensions in memory."""
    if isinstance(x, int):
        return int
    is_tensor = isinstance(x, torch.Tensor)
    steps = zip(x.stride() if is_tensor else x.strides, x.shape, strict=True)
    order = np.argsort([step for step, size in steps if size > 1 and 0 not in x.shape]).tolist()
    return type(x), x.dtype, x.shape, order, is_tensor and x.device


def magnitudes(x):
    """Sorted, as signs and the order of eigenvalues may differ."""
    return np.sort(abs(np.asarray(x.resolve_conj().cpu() if isinstance(x, torch.Tensor) else x)), axis=None)


def assert_taken_and_alike(call):
    expected = call()
    with eigentile.patch(every_size=True) as patch:
        actual = call()
    assert {outcome for _, outcome in patch.counts()} == {"taken"}
    assert type(actual) is type(expected)
    for ours, theirs in zip(flat(actual), flat(expected), strict=True):
        assert form(ours) == form(theirs)
        # cuSOLVER's Vh is a lazy conjugate at some shapes, which `.numpy()` refuses. Ours never is.
        if isinstance(ours, torch.Tensor):
            assert not ours.is_conj()
            assert theirs.is_cuda or not theirs.is_conj()
        np.testing.assert_allclose(magnitudes(ours), magnitudes(theirs), rtol=1e-3, atol=1e-3)


def cases(text):
    return pytest.mark.parametrize("case", [line.strip() for line in text.strip().splitlines()])


def check(case, linalg, convert):
    shapes = {"a": (7, 7), "tall": (7, 5), "wide": (6, 7), "stack": (2, 7, 7), "b": (7, 2), "v": (7,)}
    names = {name: convert(random(shape, "c16", seed)) for seed, (name, shape) in enumerate(shapes.items())}
    names["definite"] = convert(hermitian((7, 7), "c16") + 20 * np.eye(7))
    assert_taken_and_alike(lambda: eval(f"linalg.{case}", {"linalg": linalg, **names}))


def of_type(dtype):
    return lambda x: (x if dtype[0] == "c" else x.real).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
@cases("""
    eigh(a)
    eigh(stack, "U")
    eigvalsh(a)
    eig(a)
    eigvals(stack)
    svd(wide)
    svd(tall, False)
    svdvals(stack)
    qr(tall)
    qr(wide, "complete")
    qr(tall, "r")
    qr(tall, "raw")
    lstsq(tall, b)
    lstsq(wide, v[:6], -1)
    pinv(tall)
    matrix_rank(a)
    cond(a)
    norm(a, "nuc")
""")
def test_numpy(case, dtype):
    check(case, np.linalg, of_type(dtype))


@pytest.mark.parametrize("dtype", TYPES)
@cases("""
    eigh(definite, lower=False)
    eigh(a, definite, type=2, subset_by_index=(1, 3))
    eigh(definite, subset_by_value=(18, 99))
    eigvalsh(a, definite)
    eig(a)
    eigvals(a)
    svd(wide)
    svd(tall, False, lapack_driver="gesvd")
    svdvals(a)
    qr(wide)
    qr(tall, mode="economic")
    qr(tall, mode="r")
    qr(tall, mode="raw")
    lstsq(tall, b)
    lstsq(tall, v)
    lstsq(wide, v[:6])
    lstsq(tall * (v[:5] != v[0]), b)
    pinv(tall)
    polar(tall)
    orth(tall)
""")
def test_scipy(case, dtype):
    if case.startswith("eigvalsh") and "turbo" in inspect.signature(scipy_linalg.eigh).parameters:
        pytest.skip("this SciPy's eigvalsh passes deprecated arguments to eigh, so it is left to SciPy")
    check(case, scipy_linalg, of_type(dtype))


@pytest.mark.parametrize("dtype", TYPES)
@cases("""
    eigh(a)
    eigh(stack.conj(), "U")
    eigvalsh(a)
    eig(a)
    eigvals(stack)
    svd(wide)
    svd(tall, False)
    svdvals(stack)
    qr(tall)
    qr(wide, "complete")
    qr(stack, "r")
    lstsq(tall, b)
    lstsq(tall, v, driver="gels")
    pinv(tall)
    matrix_rank(a, hermitian=True)
    cond(a)
    matrix_norm(a, "nuc")
""")
def test_torch(case, dtype, device):
    check(case, torch.linalg, lambda x: torch.tensor(of_type(dtype)(x), device=device))


def test_torch_keeps_autograd_and_its_cut_off():
    a = torch.tensor(random((5, 4)), requires_grad=True)
    scaled, b = a.detach() * torch.tensor([1, 1, 1, 1e-17]), torch.ones(5, 1, dtype=a.dtype)
    with eigentile.patch(every_size=True) as patch:
        assert torch.autograd.gradcheck(lambda x: torch.svd(x).S + torch.linalg.eigvalsh(x.T @ x), a)
        assert torch.linalg.lstsq(scaled, b, driver="gelsd").rank == 3
        assert torch.linalg.qr(a.detach()).Q.resize_(100).shape == (100,)
    assert {outcome for _, outcome in patch.counts()} == {"taken"}


def test_nan_and_errors_are_the_originals():
    bad = np.full((3, 3), np.nan)
    with eigentile.patch(every_size=True) as patch:
        assert np.isnan(np.linalg.qr(bad).R).any()
        assert torch.linalg.qr(torch.tensor(bad)).R.isnan().any()
        with pytest.raises(np.linalg.LinAlgError, match="SVD did not converge"):
            np.linalg.svd(bad)
        with pytest.raises(ValueError, match="must not contain infs or NaNs"):
            scipy_linalg.eigh(np.triu(bad, 1))
        with pytest.raises(np.linalg.LinAlgError, match="leading minor of order 1"):
            scipy_linalg.eigh(np.eye(3), -np.eye(3))
        scipy_linalg.qr(np.eye(3), pivoting=True)
    assert patch.counts()["numpy.linalg.svd", "NaN or Inf"] == 1
    assert "not taken: pivoting" in patch.summary()


def test_earlier_imports_nesting_and_undoing():
    small, large = hermitian((3, 3)), hermitian((200, 200))
    original = scipy_svd
    outer = eigentile.patch()
    with eigentile.patch():
        kept = scipy_svd
    for a in (small, large):
        assert_close(imported_earlier(a).eigenvalues, eigentile.eigvalsh(a), scale=100)
        scipy_svd(a)
    outer.undo()
    imported_earlier(large), kept(large), torch.linalg.eigh(torch.tensor(large))
    assert scipy_svd is original is scipy_linalg.svd
    names = ("numpy.linalg.eigh", "scipy.linalg.svd")
    assert outer.counts() == {(name, outcome): 1 for name in names for outcome in ("small", "taken")}


def test_it_imports_no_framework_and_follows_later_imports():
    process = run_python("""
        import sys, eigentile
        patch = eigentile.patch(every_size=True)
        assert not {"numpy", "scipy", "torch"} & set(sys.modules)
        from scipy.linalg import svdvals
        import numpy
        assert "torch" not in sys.modules and type(numpy.__loader__).__name__ == "SourceFileLoader"
        import torch
        svdvals(numpy.eye(2)), numpy.linalg.eigh(numpy.eye(2)), torch.linalg.qr(torch.eye(2))
        assert len(patch.counts()) == 3
    """)
    assert process.stderr == ""
