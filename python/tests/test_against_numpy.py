"""Agreement with NumPy over shapes, strides and types."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import eigentile
from support import adjoint, assert_close, assert_orthonormal, random

TYPES = st.sampled_from(["f4", "f8", "c8", "c16", "i4", "i8", "u1", "?", ">f8", ">c8"])
SIZES = st.integers(0, 9) | st.sampled_from([17, 33, 40])
BATCHES = st.lists(st.integers(0, 3), max_size=3).map(tuple)


@pytest.fixture(autouse=True, params=["widened", "single"])
def precision(request):
    eigentile.set_single_precision(request.param == "single")


@st.composite
def arrays(draw, shape, types=TYPES):
    """With its axes in any order in memory, each reversed, stepped or broadcast."""
    steps = [draw(st.sampled_from([1, 1, -1, 2, -3])) for _ in shape]
    broadcast = [axis < len(shape) - 2 and draw(st.booleans()) for axis in range(len(shape))]
    stored = [
        1 if flat else extent * abs(step) for extent, step, flat in zip(shape, steps, broadcast, strict=True)
    ]
    order = draw(st.permutations(range(len(shape))))
    base = random([stored[axis] for axis in order], draw(types), draw(st.integers(0, 99)))
    view = base.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    return np.broadcast_to(view, shape) if any(broadcast) or draw(st.booleans()) else view


@st.composite
def stacks(draw, square=False):
    m = draw(SIZES)
    return draw(arrays((*draw(BATCHES), m, m if square else draw(SIZES))))


def assert_same_form(ours, theirs):
    assert getattr(ours, "_fields", None) == getattr(theirs, "_fields", None)
    for our, their in zip(ours, theirs, strict=True):
        assert (type(our), our.shape, our.dtype) == (type(their), their.shape, their.dtype)


def size_of(a):
    return np.abs(a.astype(complex)).sum(-1).max(initial=1)


@given(stacks(square=True), st.sampled_from("LUlu"))
def test_eigh(a, uplo):
    before = a.copy()
    w, v = ours = eigentile.eigh(a, uplo)
    theirs = np.linalg.eigh(a, uplo)
    assert_same_form(ours, theirs)
    assert_close(w, theirs.eigenvalues)
    assert_close(eigentile.eigvalsh(a, uplo), theirs.eigenvalues)
    assert_orthonormal(v)
    rebuilt = (theirs.eigenvectors * theirs.eigenvalues[..., None, :]) @ adjoint(theirs.eigenvectors)
    assert_close((v * w[..., None, :]) @ adjoint(v), rebuilt, size_of(a))
    assert np.array_equal(a, before)


@given(stacks(), st.booleans())
def test_svd(a, full):
    u, s, vh = ours = eigentile.svd(a, full)
    theirs = np.linalg.svd(a, full)
    assert_same_form(ours, theirs)
    for values in (s, eigentile.svdvals(a), eigentile.svd(a, compute_uv=False)):
        assert_close(values, theirs.S)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    k = s.shape[-1]
    assert_close((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], a, size_of(a))


@given(stacks(square=True))
def test_hermitian_svd(a):
    u, s, vh = ours = eigentile.svd(a, hermitian=True)
    theirs = np.linalg.svd(a, hermitian=True)
    assert_same_form(ours, theirs)
    assert_close(s, theirs.S)
    assert_close(eigentile.svd(a, compute_uv=False, hermitian=True), theirs.S)
    assert_close((u * s[..., None, :]) @ vh, (theirs.U * theirs.S[..., None, :]) @ theirs.Vh, size_of(a))


@given(stacks(), st.sampled_from(["reduced", "complete"]))
def test_qr(a, mode):
    q, r = ours = eigentile.qr(a, mode)
    assert_same_form(ours, np.linalg.qr(a, mode))
    assert_orthonormal(q)
    assert np.array_equal(r, np.triu(r))
    assert_close(q @ r, a, size_of(a))
    alone = eigentile.qr(a, "r")
    assert_same_form([alone], [np.linalg.qr(a, "r")])
    assert_close(adjoint(alone) @ alone, adjoint(r) @ r)


@given(stacks())
def test_raw_qr_holds_lapacks_reflectors(a):
    h, tau = ours = eigentile.qr(a, "raw")
    assert_same_form(ours, np.linalg.qr(a, "raw"))
    h = h.swapaxes(-1, -2)
    reflectors = np.tril(h, -1) + np.eye(*h.shape[-2:], dtype=h.dtype)
    product = np.triu(h)
    for j in reversed(range(tau.shape[-1])):
        v = reflectors[..., j, None]
        product = product - tau[..., j, None, None] * v @ (adjoint(v) @ product)
    assert_close(product, a, size_of(a))


@given(stacks(square=True))
def test_eig(a):
    w, v = ours = eigentile.eig(a)
    assert_close(a.astype(v.dtype) @ v, v * w[..., None, :], size_of(a))
    assert_close(np.linalg.norm(v, axis=-2), np.ones(w.shape))
    assert_close(w.sum(-1), np.trace(a.astype(w.dtype), axis1=-2, axis2=-1), size_of(a) * max(a.shape[-1], 1))
    if a.dtype.kind in "fc":  # Matrices of small integers may be defective, and then rounding decides.
        theirs = np.linalg.eig(a)
        assert_same_form(ours, theirs)
        for values in (w, eigentile.eigvals(a)):
            distances = np.abs(values[..., :, None] - theirs.eigenvalues[..., None, :])
            assert distances.min(-2, initial=np.inf).max(initial=0) < np.finfo(w.dtype).eps ** 0.5 * size_of(
                a
            )


@given(st.data(), SIZES, SIZES, st.sampled_from([(), (0,), (1,), (3,)]))
def test_lstsq(data, m, n, columns):
    a, b = data.draw(arrays((m, n))), data.draw(arrays((m, *columns)))
    x, residuals, rank, s = ours = eigentile.lstsq(a, b, 1e-4)
    theirs = np.linalg.lstsq(a, b, 1e-4)
    assert_same_form(ours, theirs)
    assert rank == theirs[2]
    assert_close(s, theirs[3])
    condition = s[0] / s[rank - 1] if rank else 1
    assert_close(x, theirs[0], condition**2 * size_of(theirs[0]))
    assert_close(residuals, theirs[1], condition * size_of(theirs[1]))


@given(
    st.data(),
    mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, max_side=5, max_dims=3),
)
def test_matmul(data, shapes):
    a, b = (data.draw(arrays(shape)) for shape in shapes.input_shapes)
    ours, theirs = eigentile.matmul(a, b), np.matmul(a, b)
    assert_same_form([ours], [theirs])
    if theirs.dtype.kind in "fc":
        assert_close(ours, theirs)
        assert ours.flags.c_contiguous
    else:
        assert np.array_equal(ours, theirs)
