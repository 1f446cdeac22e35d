"""Autograd, vmap, torch.func and torch.compile."""

import pytest

import eigentile
from support import random

torch = pytest.importorskip("torch")
ours = pytest.importorskip("eigentile.torch")
assert_close = torch.testing.assert_close

SQUARE = [(3, 3), (2, 3, 3)]
ANY = [*SQUARE, (4, 2), (2, 2, 4)]
FUNCTIONS = {
    "eigh": (lambda la, a: la.eigh(a + a.mH), SQUARE),
    "eigvalsh": (lambda la, a: la.eigvalsh(a + a.mH, "U"), SQUARE),
    "svd": (lambda la, a: la.svd(a, False), ANY),
    "svdvals": (lambda la, a: la.svdvals(a), ANY),
    "qr": (lambda la, a: la.qr(a), ANY),
    "eig": (lambda la, a: la.eig(a), SQUARE),
    "eigvals": (lambda la, a: la.eigvals(a), SQUARE),
}
CASES = [(name, shape) for name, (_, shapes) in FUNCTIONS.items() for shape in shapes]
PRODUCTS = [
    ((3,), (3,)),
    ((2, 3), (3,)),
    ((2, 2, 3), (3, 2)),
    ((2, 1, 1, 3), (1, 3, 3, 2)),
    ((0, 2, 3), (3, 1)),
]


def leaf(shape, dtype="f8", device="cpu", seed=0):
    values = torch.from_numpy(random(shape, dtype, seed))
    return torch.empty(shape, dtype=values.dtype, device=device).copy_(values).requires_grad_()


def parts(result):
    return (result,) if isinstance(result, torch.Tensor) else tuple(result)


def loss(result):
    """It depends on every output, and on no sign or phase, nor on the order of eigenvalues."""
    return sum((part.abs() + 0.5).pow(3).sum() for part in parts(result))


def check_derivatives(function, *inputs):
    assert torch.autograd.gradcheck(
        function, inputs, check_forward_ad=True, check_batched_grad=True, check_batched_forward_grad=False
    )
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("name, shape", CASES)
def test_gradcheck(device, name, shape, dtype):
    check_derivatives(lambda a: parts(FUNCTIONS[name][0](ours, a)), leaf(shape, dtype, device))


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("a, b", PRODUCTS)
def test_gradcheck_of_matmul(device, a, b, dtype):
    check_derivatives(ours.matmul, leaf(a, dtype, device), leaf(b, dtype, device, 1))


@pytest.mark.parametrize("dtype", ["f8", "c16"])
@pytest.mark.parametrize("a, b", [((4, 2), (4,)), ((2, 2, 4), (1, 2, 3))])
def test_gradcheck_of_lstsq(device, a, b, dtype):
    def fit(a, b):
        result = ours.lstsq(a, b, driver="gelsd")
        return result.solution, result.residuals, result.singular_values

    check_derivatives(fit, leaf(a, dtype, device), leaf(b, dtype, device, 1))
    check_derivatives(
        lambda a, b: ours.lstsq(a, b).solution, leaf(a, dtype, device), leaf(b, dtype, device, 1)
    )


def test_gradcheck_of_the_other_modes():
    a = leaf((4, 2), "c16")
    check_derivatives(lambda a: ours.qr(a, "r").R, a)
    check_derivatives(lambda a: ours.svd(a).U[:, :2], a)
    check_derivatives(lambda a: ours.svdvals_ex(a).S, a)
    with pytest.raises(RuntimeError, match="no derivative"):
        ours.qr(a, "complete").R.abs().sum().backward()


@pytest.mark.parametrize("name, shape", CASES)
def test_gradients_equal_pytorchs(name, shape):
    a = leaf(shape, "c16")
    gradients = [torch.autograd.grad(loss(FUNCTIONS[name][0](la, a)), a) for la in (ours, torch.linalg)]
    assert_close(*gradients)


def test_repeated_values_have_a_gradient():
    a = torch.eye(3, requires_grad=True)
    (ours.eigh(a).eigenvalues.sum() + ours.svd(a).S.sum()).backward()
    assert_close(a.grad, 2 * torch.eye(3))


def test_the_numpy_interface_keeps_gradients():
    check_derivatives(lambda a: eigentile.svd(a, full_matrices=False), leaf((3, 2)))
    check_derivatives(lambda a, b: tuple(eigentile.svdvals([a, b])), leaf((3, 2)), leaf((1, 4)))


def test_the_gradient_of_a_broadcast_product_expands_nothing():
    from torch.utils._python_dispatch import TorchDispatchMode

    class LargestStorage(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            if isinstance(result, torch.Tensor):
                self.size = max(self.size, result.untyped_storage().nbytes())
            return result

    a, b = leaf((8, 16, 1, 1, 27), "c8"), leaf((1, 1, 20, 27, 27), "c8", seed=1)
    grad = leaf((8, 16, 20, 1, 27), "c8", seed=2).detach()
    sizes, gradients = [], []
    for matmul in (ours.matmul, torch.matmul):
        with LargestStorage() as largest:
            gradients.append(torch.autograd.grad(matmul(a, b), (a, b), grad))
        sizes.append(largest.size)
    assert sizes == [grad.nbytes, 27 * grad.nbytes]
    assert_close(*gradients, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_vmap_is_the_batched_call(device, name):
    a = leaf((3, 4, 3, 2), device=device)

    def function(a):
        return parts(FUNCTIONS[name][0](ours, a))

    mapped = torch.vmap(torch.vmap(function, in_dims=1), in_dims=3)(a)
    batched = function(a.permute(3, 1, 0, 2))
    assert_close(mapped, batched)
    assert_close(torch.autograd.grad(loss(mapped), a), torch.autograd.grad(loss(batched), a))


def test_vmap_makes_one_call(monkeypatch):
    shapes = []
    solver = eigentile._core.solve
    monkeypatch.setattr(eigentile._core, "solve", lambda *args: shapes.append(solver(*args)) or shapes[-1])
    torch.vmap(torch.vmap(ours.eigvalsh_ex))(torch.eye(3).expand(4, 5, 3, 3))
    assert [results[0].shape for results in shapes] == [(4, 5, 3)]


def test_vmap_of_the_operator_itself():
    a = leaf((3, 2, 3))
    (mapped,) = torch.vmap(lambda a: torch.ops.eigentile.eigh(a, False, False, False), in_dims=1)(a)
    batched = ours.eigvalsh(a.transpose(0, 1))
    assert_close(mapped, batched)
    assert_close(torch.autograd.grad(loss(mapped), a), torch.autograd.grad(loss(batched), a))


def test_vmap_goes_on_after_an_error_and_an_unmapped_call():
    def function(x):
        with pytest.raises(torch.linalg.LinAlgError):
            ours.eigh(x * torch.nan)
        return ours.eigvalsh(x) + ours.eigvalsh(torch.eye(2))

    scales = torch.arange(3.0)[:, None]
    assert_close(torch.vmap(function)(scales[..., None] * torch.eye(2)), scales + torch.ones(2))


@pytest.mark.parametrize("dims", [(0, 0), (0, None), (None, 0)])
def test_vmap_with_two_operands(dims):
    a, b = (
        leaf(shape if dim is None else (5, *shape))
        for shape, dim in zip([(2, 4, 3), (3, 2)], dims, strict=True)
    )
    assert_close(torch.vmap(ours.matmul, dims)(a, b), torch.vmap(torch.matmul, dims)(a, b))
    a = a[..., 0, :, :].mT
    solution = torch.vmap(lambda a, b: ours.lstsq_ex(a, b).solution, dims)(a, b)
    assert_close(solution, torch.linalg.pinv(a) @ b)


@pytest.mark.parametrize("name", ["eigh", "eigvalsh", "svd", "svdvals", "qr"])
@pytest.mark.parametrize(
    "transform",
    [
        lambda f: torch.vmap(torch.func.grad(f)),
        lambda f: torch.func.grad(lambda a: torch.vmap(f)(a).sum()),
        torch.func.hessian,
    ],
    ids=["vmap-grad", "grad-vmap", "hessian"],
)
def test_torch_func(name, transform):
    a = leaf((2, 3, 3)).detach()

    def transformed(la):
        return transform(lambda a: loss(FUNCTIONS[name][0](la, la.matmul(a, a))))(a)

    assert_close(transformed(ours), transformed(torch.linalg))


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("batch", [(), (2,)])
@pytest.mark.parametrize(
    "name, shapes, options",
    [
        ("eigh", [(3, 3)], (False, True, True)),
        ("eig", [(3, 3)], (True, False)),
        ("svd", [(4, 3)], (True, True, False)),
        ("svd", [(3, 4)], (False, True, False)),
        ("qr", [(4, 3)], (False, True, False)),
        ("qr", [(4, 3)], (True, False, True)),
        ("lstsq", [(4, 3), (4, 2)], (None, True, True)),
        ("lstsq", [(3, 4), (3, 2)], (0.1, False, False)),
        ("fit_inverse", [(4, 3)], (None,)),
        ("fit_inverse", [(3, 4)], (0.1,)),
        ("pinv", [(4, 3)], (0.0, None, False, 1e-7, True)),
        ("matrix_rank", [(3, 4)], (0.0, 0.1, False, 1e-7, False)),
        ("cond", [(4, 3)], (True,)),
        ("cholesky", [(3, 3)], (False, True)),
        ("solve_triangular", [(3, 3), (3, 2)], (True, False, True)),
        ("polar", [(4, 3)], (True,)),
        ("matmul", [(4, 3), (3, 2)], ()),
    ],
)
def test_operators_keep_their_promises(device, name, shapes, options, batch, dtype):
    operands = [leaf((*batch, *shape), dtype, device).detach() for shape in shapes]
    real = getattr(torch.ops.eigentile, name)(*operands, *options)
    fake = getattr(torch.ops.eigentile, name)(*[x.to("meta") for x in operands], *options)
    assert [(x.shape, x.dtype, x.stride()) for x in parts(real)] == [
        (x.shape, x.dtype, x.stride()) for x in parts(fake)
    ]
    torch.library.opcheck(getattr(torch.ops.eigentile, name), (*operands, *options), test_utils="test_schema")


def model(a):
    a = ours.matmul(a, a.mH[:1])
    results = [
        ours.eigh(a + a.mH),
        ours.svd(a, False),
        ours.qr(a),
        ours.svdvals(a),
        torch.vmap(ours.eigvalsh)(a),
    ]
    return sum(loss(result) for result in results) + ours.eigh_ex(a).info.sum()


@pytest.mark.parametrize("dtype, dynamic", [("f8", True), ("c16", False)])
def test_compile_traces_one_graph_with_its_gradient(device, dtype, dynamic):
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=dynamic)
    a = leaf((2, 3, 4), dtype, device)
    result, expected = compiled(a), model(a)
    assert_close(result, expected)
    assert_close(torch.autograd.grad(result, a), torch.autograd.grad(expected, a))


@pytest.mark.parametrize("rcond", [None, 0.7])
def test_compile_traces_the_gradient_of_a_fit(device, rcond):
    def function(a):
        return loss(ours.lstsq_ex(a[:, 1:], a[:, 0], rcond)[:4])

    a = leaf((5, 4), device=device)
    compiled = torch.compile(function, backend="aot_eager", fullgraph=True, dynamic=False)
    assert_close(torch.autograd.grad(compiled(a), a), torch.autograd.grad(function(a), a))


def test_compile_around_torch_func():
    a = leaf((3, 4)).detach()
    gradient = torch.compile(torch.func.grad(lambda a: ours.svdvals(a).sum()), backend="aot_eager")
    assert_close(gradient(a), torch.func.grad(lambda a: torch.linalg.svdvals(a).sum())(a))


def test_compile_with_inductor(device):
    def function(a):
        w, v = ours.eigh(ours.matmul(a, a.mT))
        return v * w[..., None, :]

    a = leaf((2, 4, 4), device=device)
    result, expected = torch.compile(function, fullgraph=True)(a), function(a)
    assert_close(result, expected)
    assert_close(torch.autograd.grad(result, a, expected), torch.autograd.grad(expected, a, expected))
