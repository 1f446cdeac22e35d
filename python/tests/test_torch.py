"""eigentile.torch beside torch.linalg."""

import pytest

import eigentile
from support import hermitian, random

torch = pytest.importorskip("torch")
ours = pytest.importorskip("eigentile.torch")
assert_close = torch.testing.assert_close

DECOMPOSITIONS = ["eig", "eigh", "eigvals", "eigvalsh", "qr", "svd", "svdvals"]


def tensor(array, device="cpu"):
    return torch.from_numpy(array).to(device)


def form(result):
    parts = [result] if isinstance(result, torch.Tensor) else result
    return type(result), [(part.shape, part.dtype, part.device) for part in parts]


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("shape", [(4, 4), (2, 3, 5, 5), (0, 2, 2), (0, 0)])
@pytest.mark.parametrize("name", DECOMPOSITIONS)
def test_results_have_pytorchs_form(device, name, shape, dtype):
    a = tensor(hermitian(shape, dtype), device)
    assert form(getattr(ours, name)(a)) == form(getattr(torch.linalg, name)(a))


@pytest.mark.parametrize("with_gradients", [False, True])
@pytest.mark.parametrize("suffix", ["", "_ex"])
@pytest.mark.parametrize("name", [*DECOMPOSITIONS, "lstsq"])
def test_a_list_gives_a_list_of_each_part(device, name, suffix, with_gradients):
    members = [tensor(hermitian((n, n), "f8"), device).requires_grad_(with_gradients) for n in (3, 7, 3)]
    function = getattr(ours, name + suffix)
    copies = 2 if name == "lstsq" else 1
    together = function(*[members] * copies)
    for k, member in enumerate(members):
        alone = function(*[member] * copies)
        if isinstance(alone, torch.Tensor):
            assert_close(together[k], alone)
            continue
        assert type(together) is type(alone)
        assert_close(together[0][k], alone[0])
        assert together[0][k].requires_grad == with_gradients


def test_options_and_mistakes_with_lists():
    a, b = tensor(random((5, 3), "f8")), tensor(random((2, 4), "f8"))
    assert [q.shape for q in ours.qr((a, b), "r").Q] == [(0,), (0,)]
    assert [u.shape for u in ours.svd([a, b], full_matrices=False).U] == [(5, 3), (2, 2)]
    with pytest.raises(ours.LinAlgError):
        ours.svdvals([a, b * torch.nan])
    for members, message in (([a, b.float()], "one type"), ([a, b[None]], "must be matrices")):
        with pytest.raises(RuntimeError, match=message):
            ours.qr(members)
    with pytest.raises(RuntimeError, match="out= needs a Tensor"):
        ours.svdvals([a, b], out=torch.empty(0))
    with pytest.raises(TypeError, match="a list of one or more"):
        ours.qr([])


@pytest.mark.parametrize("shape", [(5, 3), (2, 3, 5)])
def test_options(device, shape):
    a = tensor(random(shape, "c16"), device)
    for mode in ("reduced", "complete", "r"):
        result, expected = ours.qr(a, mode=mode), torch.linalg.qr(a, mode=mode)
        assert form(result) == form(expected)
        assert_close(result.R.abs(), expected.R.abs())
    for full in (True, False):
        result, expected = ours.svd(A=a, full_matrices=full, driver=None), torch.linalg.svd(a, full)
        assert form(result) == form(expected)
        assert_close(result.S, expected.S)
    for uplo in "LU":
        assert_close(ours.eigvalsh(a[..., :3, :3], UPLO=uplo), torch.linalg.eigvalsh(a[..., :3, :3], uplo))


@pytest.mark.parametrize(
    "a, b", [((6, 3), (6,)), ((3, 6), (3, 2)), ((2, 6, 3), (2, 6)), ((2, 1, 6, 3), (1, 4, 6, 2))]
)
def test_lstsq(device, a, b):
    a, b = tensor(random(a)), tensor(random(b, seed=1))
    result = ours.lstsq(a.to(device), b.to(device), driver="gelsd")
    expected = torch.linalg.lstsq(a, b, driver="gelsd")
    plain = ours.lstsq(a.to(device), b.to(device))
    assert plain.singular_values.shape == torch.linalg.lstsq(a, b).singular_values.shape
    assert_close(plain.solution, result.solution)
    assert_close(result.solution.cpu(), expected.solution)
    assert_close(result.residuals.cpu(), expected.residuals)
    assert_close(result.singular_values.cpu(), expected.singular_values.expand_as(result.singular_values))
    assert (result.rank == 3).all()


@pytest.mark.parametrize("dtype", ["f8", "c8", "i8"])
@pytest.mark.parametrize(
    "a, b", [((3,), (3,)), ((3,), (2, 3, 4)), ((2, 4, 3), (3,)), ((2, 1, 4, 3), (5, 3, 2))]
)
def test_matmul(a, b, dtype):
    a, b = tensor(random(a, dtype)), tensor(random(b, dtype, 1))
    assert_close(ours.matmul(a, b), a @ b, check_stride=True)
    assert_close(eigentile.matmul(a, b), a @ b)


def test_matmul_follows_autocast():
    with torch.autocast("cpu"):
        assert ours.matmul(torch.eye(2), torch.eye(2)).dtype == torch.bfloat16


@pytest.mark.parametrize(
    "view",
    [
        lambda a: a.conj(),
        lambda a: a.mH,
        lambda a: a.conj().imag,
        lambda a: a[:1].expand(3, 4, 4),
        lambda a: a.permute(1, 2, 0)[:3, 1:],
    ],
    ids=["conjugated", "adjoint", "negated", "expanded", "permuted"],
)
def test_lazy_views(device, view):
    a = view(tensor(random((3, 4, 4), "c16"), device))
    copy = a.resolve_conj().resolve_neg().contiguous()
    assert_close(ours.qr(a), ours.qr(copy))
    assert_close(ours.eigh(a), ours.eigh(copy))
    assert_close(ours.matmul(a, a), copy @ copy)
    assert_close(eigentile.qr(list(a)).R, list(ours.qr(copy).R))


@pytest.mark.parametrize("name", ["eigh", "eig", "svd", "qr", "matmul"])
@pytest.mark.parametrize("shape", [(5, 5), (3, 4, 4)])
@pytest.mark.parametrize("layout", ["columns", "rows", "gaps"])
def test_out_is_written_in_place(name, shape, layout, device, monkeypatch):
    operands = [tensor(hermitian(shape)).to(device)] * (2 if name == "matmul" else 1)
    expected = getattr(ours, name)(*operands)
    expected = [expected] if name == "matmul" else list(expected)
    make = {
        "columns": torch.empty_like,
        "rows": lambda x: x.new_empty(x.shape),
        "gaps": lambda x: x.new_empty((*x.shape, 2))[..., 0],
    }[layout]
    out = [make(x) for x in expected]
    places = [(x.data_ptr(), x.stride()) for x in out]
    with monkeypatch.context() as patch:
        patch.setattr(torch.Tensor, "copy_", None)
        getattr(ours, name)(*operands, out=out[0] if name == "matmul" else out)
    assert_close(out, expected)
    assert [(x.data_ptr(), x.stride()) for x in out] == places
    assert all(x._version > 0 for x in out)


def test_out_may_be_the_operand_or_of_a_wider_type():
    a = tensor(hermitian((4, 4))).float()
    expected, w = ours.eigh(a), torch.empty(0, dtype=torch.float64)
    ours.eigh(a, out=(w, a))
    assert_close((w.float(), a), tuple(expected))


def test_out():
    a = tensor(hermitian((3, 3)))
    w, v = torch.empty(0, dtype=a.dtype), torch.empty(3, 3, dtype=a.dtype)
    result = ours.eigh(a, out=(w, v))
    assert result.eigenvalues is w and result.eigenvectors is v
    assert_close((w, v), tuple(ours.eigh(a)))
    with pytest.raises(RuntimeError, match="out is torch.int64"):
        ours.svdvals(a, out=torch.empty(3, dtype=torch.int64))
    with pytest.raises(RuntimeError, match="automatic differentiation"):
        ours.svdvals(a.requires_grad_(), out=w)


@pytest.mark.parametrize(
    "name, args",
    [
        ("eigh", [torch.ones(3)]),
        ("eigh", [torch.ones(2, 3)]),
        ("eigh", [torch.eye(2), "X"]),
        ("svd", [torch.eye(2, dtype=torch.int64)]),
        ("qr", [torch.eye(2), "raw"]),
        ("lstsq", [torch.eye(2), torch.ones(3)]),
        ("lstsq", [torch.eye(2), torch.ones(2, dtype=torch.float64)]),
        ("matmul", [torch.ones(2, 3), torch.ones(2, 3)]),
        ("matmul", [torch.ones(2, 2), torch.ones(2, 2, dtype=torch.float64)]),
    ],
)
def test_bad_arguments_are_runtime_errors(name, args):
    for module in (torch.linalg, ours):
        with pytest.raises(RuntimeError):
            getattr(module, name)(*args)


@pytest.mark.parametrize("name", DECOMPOSITIONS)
def test_a_member_that_is_not_finite(device, name):
    a = tensor(hermitian((2, 2, 3, 3)), device)
    a[1, 0, 1, 0] = torch.nan
    with pytest.raises(torch.linalg.LinAlgError) as caught:
        getattr(ours, name)(a)
    assert caught.value.member == 2
    result = getattr(ours, f"{name}_ex")(a)
    assert_close(result.info, torch.tensor([[0, 0], [1, 0]], dtype=torch.int32, device=device))
    assert result[0][0].isfinite().all()


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("eigh", "eigenvalues eigenvectors"),
        ("eigvalsh", "eigenvalues"),
        ("eig", "eigenvalues eigenvectors"),
        ("eigvals", "eigenvalues"),
        ("svd", "U S Vh"),
        ("svdvals", "S"),
        ("qr", "Q R"),
        ("lstsq", "solution residuals rank singular_values"),
    ],
)
@pytest.mark.parametrize("module", [ours, eigentile])
def test_ex_forms_name_their_results_alike(module, name, fields):
    operands = [torch.eye(2)] * (2 if name == "lstsq" else 1)
    assert getattr(module, f"{name}_ex")(*operands)._fields == (*fields.split(), "info")


def test_a_result_too_large_is_out_of_memory(device):
    one = torch.ones(1, 1, device=device)
    with pytest.raises(torch.OutOfMemoryError):
        ours.matmul(one.expand(1 << 25, 1), one.expand(1, 1 << 25))


def test_cpu_tensors_stay_on_the_cpu_unless_gpus_are_named():
    ours.eigh(torch.eye(3))
    assert "the caller keeps host data" in eigentile.last_report().reason
    eigentile.set_gpus("all")
    ours.eigh(torch.eye(3))
    assert "the caller keeps host data" not in eigentile.last_report().reason


def test_deterministic_algorithms_give_the_same_bits_for_any_budget():
    a = tensor(hermitian((600, 600)))

    def solve(budget):
        with eigentile.cpu_budget(budget):
            return ours.eigh(a).eigenvectors, eigentile.last_report().cpu_tasks

    eigentile.set_deterministic(True)
    try:
        expected, tasks = solve(1)
    finally:
        eigentile.set_deterministic(False)
    assert solve(1)[1] != tasks, "this problem has one plan in either mode"
    torch.use_deterministic_algorithms(True)
    try:
        assert all(torch.equal(solve(budget)[0], expected) for budget in (1, "auto"))
    finally:
        torch.use_deterministic_algorithms(False)


def test_the_numpy_interface_takes_tensors(device):
    a = torch.tensor([[2, 1], [1, 2]], device=device)
    expected = torch.tensor([3.0, 1.0], dtype=torch.float64, device=device)
    assert_close(eigentile.svdvals(a), expected)
    assert_close(eigentile.svd(a, hermitian=True).S, expected)
    assert_close(eigentile.lstsq(a, [7, 5])[0], expected)
    assert_close(eigentile.matmul(expected, [0.1, 0.0]), expected[0] * 0.1, rtol=1e-15, atol=0)
    assert_close(eigentile.svdvals([a, a[:1, :1]]), [expected, expected[:1] - 1])
    h, tau = eigentile.qr(a[None], "raw")
    assert_close(torch.linalg.householder_product(h.mT, tau) @ h.mT.triu(), a[None].double())


@pytest.mark.parametrize("requires_grad", [False, True])
def test_lists_report_their_members(requires_grad):
    matrices = [torch.eye(2, requires_grad=requires_grad), torch.full((3, 3), torch.inf)]
    assert eigentile.eigvalsh_ex(matrices)[1].tolist() == [0, 1]
    with pytest.raises(eigentile.NonFiniteInput) as caught:
        eigentile.eigvalsh(matrices)
    assert caught.value.member == 1


def test_meta_tensors():
    assert ours.svd(torch.empty(7, 5, 3, device="meta"), False).U.shape == (7, 5, 3)


def test_every_function_of_pytorchs_module():
    functions = {name for name, x in vars(torch.linalg).items() if callable(x) and name[0].islower()}
    assert functions <= set(ours.__all__)
    assert ours.norm is torch.linalg.norm
    assert ours.eigh is not torch.linalg.eigh
