"""Higher orders, repeated values, extreme scales and autocast."""

from itertools import product

import pytest

import eigentile
from support import random

torch = pytest.importorskip("torch")
ours = pytest.importorskip("eigentile.torch")
assert_close = torch.testing.assert_close
jacfwd, jacrev = torch.func.jacfwd, torch.func.jacrev


def tensor(shape, dtype="f8", device="cpu", seed=0):
    return torch.from_numpy(random(shape, dtype, seed)).to(device)


def diagonal(values, device, dtype=torch.float64):
    return torch.tensor(values, dtype=dtype, device=device).diag()


def weighted(*parts):
    """A real number that depends on every entry."""
    return sum((part * tensor(part.shape, "c16", part.device, 7)).real.sin().sum() for part in parts)


def gradient(function, a):
    a = a.detach().requires_grad_()
    return torch.autograd.grad(function(a), a)[0]


def differences(function, a, step=1e-6):
    """The gradient by central differences."""
    result = torch.zeros_like(a)
    for index, unit in product(product(*map(range, a.shape)), [1, 1j] if a.is_complex() else [1]):
        change = torch.zeros_like(a)
        change[index] = unit * step
        result[index] += unit * (function(a + change) - function(a - change)) / (2 * step)
    return result


def assert_derivatives(function, a, forward=True):
    expected = differences(function, a)
    assert_close(gradient(function, a), expected, atol=1e-6, rtol=1e-6)
    if forward:
        direction = tensor(a.shape, "c16" if a.is_complex() else "f8", a.device, 5)
        tangent = torch.func.jvp(function, (a,), (direction,))[1]
        assert_close(tangent, (expected.conj() * direction).real.sum(), atol=1e-5, rtol=1e-5)


def fit(a, rcond=None):
    x, residuals, _, s, _ = ours.lstsq_ex(a[..., 2:], a[..., :2], rcond)
    return x, residuals, s


OPERATORS = {
    "eigh": (lambda a: ours.eigh(a + a.mH), (3, 3)),
    "eigvalsh": (lambda a: [ours.eigvalsh(a + a.mH)], (3, 3)),
    "eig": (ours.eig, (3, 3)),
    "eigvals": (lambda a: [ours.eigvals(a)], (3, 3)),
    "svd-tall": (lambda a: ours.svd(a, False), (4, 2)),
    "svd-wide": (lambda a: ours.svd(a, False), (2, 4)),
    "svdvals": (lambda a: [ours.svdvals(a)], (3, 3)),
    "qr-tall": (ours.qr, (4, 2)),
    "qr-wide": (ours.qr, (2, 4)),
    "lstsq-tall": (fit, (5, 5)),
    "lstsq-wide": (fit, (2, 6)),
    "lstsq-truncated": (lambda a: fit(a, 0.6), (5, 5)),
    "lstsq-wide-truncated": (lambda a: fit(a, 0.6), (3, 7)),
    "matmul": (lambda a: [ours.matmul(a, a.mH)], (2, 3)),
}


def along_two_directions(name, dtype, device):
    """A function of two real numbers, as `jacfwd` takes no complex ones."""
    function, shape = OPERATORS[name]
    a, first, second = (tensor(shape, dtype, device, seed) for seed in range(3))
    return lambda t: weighted(*function(a + t[..., 0, None, None] * first + t[..., 1, None, None] * second))


def slopes(function, t, step=1e-6):
    changes = step * torch.eye(2, dtype=t.dtype, device=t.device)
    return torch.stack([(function(t + change) - function(t - change)) / (2 * step) for change in changes], -1)


def test_forward_over_forward(device):
    def top(t):
        return ours.eigvalsh(diagonal([2, 1], device) + t * diagonal([1, 1], device).flip(0))[-1]

    assert jacfwd(jacfwd(top))(torch.zeros((), dtype=torch.float64, device=device)).item() == pytest.approx(2)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("name", OPERATORS)
def test_every_nesting_of_forward_and_reverse_mode(device, name, dtype):
    function, t = along_two_directions(name, dtype, device), tensor((2,), device=device) / 100
    for mode in (jacfwd, jacrev):
        assert_close(mode(function)(t), slopes(function, t), atol=1e-6, rtol=1e-6)
    expected = slopes(lambda t: gradient(function, t), t)
    for outer, inner in product((jacfwd, jacrev), repeat=2):
        assert_close(outer(inner(function))(t), expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("name", OPERATORS)
def test_vmap_at_any_depth_of_a_second_derivative(name):
    function, points = along_two_directions(name, "f8", "cpu"), tensor((2, 2)) / 100
    expected = torch.stack([torch.autograd.functional.hessian(function, t) for t in points])
    for outer, inner in product((jacfwd, jacrev), repeat=2):
        assert_close(torch.vmap(outer(inner(function)))(points), expected)
        between = outer(torch.vmap(inner(function)))(points)
        assert_close(between.sum(2), expected)
        inside = outer(inner(lambda points: torch.vmap(function)(points).sum()))(points)
        assert_close(inside.sum(2), expected)


@pytest.mark.parametrize("name", OPERATORS)
def test_third_derivatives_in_forward_mode(name):
    function, t = along_two_directions(name, "f8", "cpu"), tensor((2,)) / 100
    second = jacrev(jacrev(function))
    assert_close(jacfwd(jacfwd(jacfwd(function)))(t), slopes(second, t), atol=1e-4, rtol=1e-5)


def test_a_second_derivative_where_the_slope_is_rounding_and_the_gap_small():
    q = torch.linalg.qr(tensor((3, 3))).Q
    a, change = q @ diagonal([1, 1 + 1e-9, 3], "cpu") @ q.T, q[:, :1] @ q[:, 1:2].T

    def alignment(t):
        return (ours.eigh(a + t * (change + change.T)).eigenvectors[:, 0] @ target) ** 2

    target = ours.eigh(a).eigenvectors[:, 0]
    for outer, inner in product((jacfwd, jacrev), repeat=2):
        assert outer(inner(alignment))(a.new_zeros(())).item() == pytest.approx(-2e18, rel=1e-4)


def test_dual_tensors_below_and_above_reverse_mode():
    forward_ad = torch.autograd.forward_ad
    function, t = along_two_directions("svd-tall", "f8", "cpu"), (tensor((2,)) / 100).requires_grad_()
    direction = tensor((2,), seed=1)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(t, direction)
        slope = forward_ad.unpack_dual(function(dual)).tangent
        over_reverse = forward_ad.unpack_dual(torch.autograd.grad(function(dual), dual)[0]).tangent
    expected = torch.autograd.functional.hessian(function, t) @ direction
    assert_close(torch.autograd.grad(slope, t)[0], expected)
    assert_close(over_reverse, expected)


def test_functionalize():
    a = tensor((3, 2))
    assert_close(torch.func.functionalize(ours.svdvals)(a), ours.svdvals(a))


def test_a_complex_matrix_with_a_zero_singular_value(device):
    a = torch.tensor([[2, 1, 0], [0.5, 1, 0], [0, 0, 0]], dtype=torch.complex128, device=device)

    def loss(a):
        return ours.svd(a).U[1, 0].abs() ** 2

    assert gradient(loss, a)[0, 0].item() == pytest.approx(-0.148638, abs=1e-6)
    assert_derivatives(loss, a)
    assert_derivatives(lambda a: weighted(ours.svd(a).U), a)
    assert_derivatives(lambda a: weighted(ours.svd(a).Vh.abs() ** 2), a, forward=False)


def truncated(a):
    u, s, vh = ours.svd(a, False)
    return (u[:, :1] * s[:1]) @ vh[:1]


def polar(a):
    u, _, vh = ours.svd(a, False)
    return u @ vh


def eigenpair_of_three(a):
    w, v = ours.eig(a)
    index = w.real.argmax()
    return w[index] * v[:, index]


def projector(v):
    return v @ v.mH


def first_factors(a):
    q, r = ours.qr(a)
    return q[:, :1] * r[:1]


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize(
    "function, values, shape",
    [
        (lambda a: ours.eigh(a + a.mH).eigenvectors[:, 2], [1, 1, 3], (3, 3)),
        (lambda a: (e := ours.eigh(a + a.mH)).eigenvectors[:, 2] * e.eigenvalues.sum(), [1, 1, 3], (3, 3)),
        (eigenpair_of_three, [1, 1, 3], (3, 3)),
        *((truncated, [2, 0, 0], shape) for shape in [(3, 3), (5, 3), (3, 5)]),
        (truncated, [2, 1, 1], (3, 3)),
        (lambda a: ours.svd(a, False).U[:, 2], [2, 1, 0], (3, 5)),
        *((first_factors, [2, 0, 0], shape) for shape in [(3, 3), (5, 3), (3, 5)]),
    ],
)
def test_values_that_the_loss_does_not_use_may_repeat(device, function, values, shape, dtype):
    a = torch.zeros(shape, dtype=dtype, device=device)
    a[:3, :3] = diagonal(values, device, dtype)
    if function is first_factors:
        a[1, 0] = 1  # The sign of R jumps at a column that is already reduced.
    assert_derivatives(lambda a: weighted(function(a)), a)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("rotated", [False, True])
def test_a_loss_of_the_space_that_repeated_vectors_span(device, dtype, rotated):
    q = torch.linalg.qr(tensor((4, 4), dtype, device)).Q
    q = q if rotated else torch.eye(4, dtype=q.dtype, device=device)
    a = q @ diagonal([1, 1, 1, 3], device, q.dtype) @ q.mH
    assert_derivatives(lambda a: weighted(projector(ours.eigh(a + a.mH)[1][:, :3])), a, forward=False)
    assert_derivatives(lambda a: weighted(polar(a)), q, forward=False)
    assert_derivatives(lambda a: weighted(polar(a)), q[:, :3], forward=False)


def test_a_derivative_that_a_tie_hides_is_never_a_wrong_number():
    def root(a):
        w, v = ours.eigh(a)
        return (v * w.sqrt()) @ v.mT

    a = diagonal([1, 1, 4], "cpu")
    assert not gradient(lambda a: root(a)[0, 1], a).isfinite().all()
    assert not gradient(lambda a: ours.eigh(a).eigenvectors[0, 1], a).isfinite().all()
    assert not jacfwd(root)(a).isfinite().all()
    for outer, inner in product((jacfwd, jacrev), repeat=2):
        for loss in (
            lambda a: weighted(ours.eigh(a)[1][:, 2]),
            lambda a: (root(a) - root(a).detach()).square().sum(),
        ):
            found = outer(inner(loss))(a + 0)
            near = outer(inner(loss))(a + diagonal([0, 1e-6, 0], "cpu"))
            assert not found.isfinite().all() or torch.allclose(found, near, atol=1e-4)


SCALE_FREE = {
    "polar": (polar, (4, 4)),
    "svd-tall": (lambda a: ours.svd(a, False).U, (5, 3)),
    "svd-wide": (lambda a: ours.svd(a, False).Vh, (3, 5)),
    "eigh": (lambda a: ours.eigh(a + a.mH).eigenvectors, (4, 4)),
    "eig": (lambda a: ours.eig(a.triu()).eigenvectors, (4, 4)),
    "qr": (lambda a: ours.qr(a).Q, (5, 3)),
    "lstsq-tall": (lambda a: fit(a)[0], (6, 5)),
    "lstsq-wide": (lambda a: fit(a)[0], (3, 7)),
    "lstsq-truncated": (lambda a: fit(a, 0.6)[0], (5, 5)),
}


@pytest.mark.parametrize(
    "dtype, scale", [*product(["f4", "c8"], [1e19, 1e-23, 1e30, 1e-30]), *product(["f8"], [1e200, 1e-200])]
)
@pytest.mark.parametrize("name", SCALE_FREE)
def test_derivatives_at_extreme_scales(device, name, dtype, scale):
    function, shape = SCALE_FREE[name]
    a, direction = tensor(shape, dtype, device), tensor(shape, dtype, device, 1)

    def assert_same(found, expected):
        assert_close(
            found, expected, rtol=0, atol=500 * torch.finfo(a.dtype).eps * expected.abs().max().item()
        )

    def loss(a):
        return weighted(function(a))

    assert_same(gradient(loss, a * scale) * scale, gradient(loss, a))
    expected = torch.func.jvp(function, (a,), (direction,))[1]
    assert_same(torch.func.jvp(function, (a * scale,), (direction,))[1] * scale, expected)
    assert_same(torch.func.jvp(function, (a * scale,), (direction * scale,))[1], expected)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("m, n", [(6, 4), (3, 5)])
def test_least_squares_along_matrices_of_one_rank(device, m, n, dtype):
    def function(left, right, b):
        return ours.lstsq_ex(left @ right, b)[:2]

    shapes = [(m, 2), (2, n), (m, 2)]
    inputs = [tensor(shape, dtype, device, seed).requires_grad_() for seed, shape in enumerate(shapes)]
    assert ours.lstsq(inputs[0] @ inputs[1], inputs[2]).rank == 2
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, fast_mode=True)


def test_the_truncated_cases_do_cut_off_values():
    for name in ("lstsq-truncated", "lstsq-wide-truncated"):
        for dtype in ("f8", "c16"):
            a = tensor(OPERATORS[name][1], dtype)[:, 2:]
            assert 0 < ours.lstsq(a, a, 0.6).rank < 3


@pytest.mark.parametrize("rcond", [None, 1e-3])
def test_the_hessian_of_a_fit_by_orthonormal_columns(rcond):
    a, b = torch.eye(4, 2, dtype=torch.float64), tensor((4,))
    expected = torch.func.hessian(lambda a: weighted(torch.linalg.solve(a.T @ a, a.T @ b)))(a)
    for outer, inner in product((jacfwd, jacrev), repeat=2):
        assert_close(outer(inner(lambda a: weighted(ours.lstsq_ex(a, b, rcond).solution)))(a), expected)


@pytest.mark.parametrize("shape", [(0, 2), (3, 0), (0, 3, 2)])
def test_derivatives_of_empty_problems(shape):
    def loss(a):
        return weighted(*ours.svd(a, False), *ours.qr(a), *ours.lstsq_ex(a, a, 0.1)[:2], *ours.eigh(a.mT @ a))

    a = tensor(shape)
    assert gradient(loss, a).shape == shape
    assert torch.func.jvp(lambda a: ours.lstsq_ex(a, a).solution, (a,), (a,))[1].eq(0).all()


def test_a_failed_fit_leaves_the_gradients_of_the_others():
    a = tensor((2, 5, 4))
    expected = gradient(lambda a: weighted(fit(a)[0][0]), a)
    a[1, 0, 3] = torch.nan
    assert_close(gradient(lambda a: weighted(fit(a)[0][0]), a)[0], expected[0])


@pytest.mark.parametrize("half", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("name", ["eig", "eigh", "eigvals", "eigvalsh", "lstsq", "qr", "svd", "svdvals"])
def test_half_precision_is_widened(name, half):
    a = tensor((4, 4), "f4").to(half)
    operands = [a, a] if name == "lstsq" else [a]
    for function in (getattr(ours, name), getattr(ours, f"{name}_ex"), getattr(eigentile, name)):
        expected = function(*(x.float() for x in operands))
        with torch.autocast("cpu", half):
            assert_close(function(*operands), expected, rtol=0, atol=0)
        assert_close(function(*operands), expected, rtol=0, atol=0)
    with torch.autocast("cpu", half):
        assert getattr(ours, name)(*operands)[0].dtype == getattr(torch.linalg, name)(*operands)[0].dtype


@pytest.mark.parametrize("name", [name for name in OPERATORS if name != "matmul"])
def test_autocast_does_not_lower_the_precision_of_derivatives(device, name):
    function, t = along_two_directions(name, "f4", device), tensor((2,), "f4", device) / 100
    expected = gradient(function, t), jacfwd(function)(t)
    with torch.autocast(device):
        assert_close((gradient(function, t), jacfwd(function)(t)), expected, rtol=0, atol=0)
