"""The default rank depends neither on the columns' units nor on the number of rows."""

import os
from pathlib import Path

import numpy as np
import pytest

import eigentile
from support import random

DATA = Path(os.environ.get("EIGENTILE_TEST_DATA", Path(__file__).parents[3] / "shared/data"))


@pytest.fixture(params=["numpy", "numpy-single", "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def lstsq(request):
    """Takes and returns NumPy's arrays, by way of each interface."""
    eigentile.set_single_precision(request.param == "numpy-single")
    if request.param.startswith("numpy"):
        return eigentile.lstsq_ex
    torch = pytest.importorskip("torch")

    def on_tensors(a, b, rcond=None):
        a, b = (torch.from_numpy(x).to(request.param) for x in (a, b))
        return [part.cpu().numpy() for part in eigentile.torch.lstsq_ex(a, b, rcond)]

    return on_tensors


def line(t, intercept, slope, dtype):
    return np.stack([np.ones(len(t)), t], -1).astype(dtype), (intercept + slope * t).astype(dtype)


def years():
    return line(1990 + np.arange(1000) % 35, -997, 0.5, np.float32)


def tall_gaussian():
    a = np.random.default_rng(0).standard_normal((9_000_000, 2), np.float32)
    return a, a @ np.float32([1, 2])


@pytest.mark.parametrize(
    "problem, expected, tolerance",
    [
        (lambda: line(20 + np.arange(100_000) % 41, 100, 0.5, np.float32), [100, 0.5], 1e-4),
        (years, [-997, 0.5], 1e-3),
        (tall_gaussian, [1, 2], 1e-4),
        (
            lambda: line(1.7e9 + np.arange(3600), -1.7e9 / 720, 1 / 720, np.float64),
            [-1.7e9 / 720, 1 / 720],
            1e-7,
        ),
    ],
    ids=["many-rows", "years", "nine-million-rows", "timestamps"],
)
def test_no_real_column_is_dropped(lstsq, problem, expected, tolerance):
    x, _, rank, *_ = lstsq(*problem())
    assert rank == 2
    np.testing.assert_allclose(x, expected, rtol=tolerance)


def test_filip(lstsq):
    path = DATA / "nist_strd/Filip.dat"
    if not path.exists():
        pytest.skip("EIGENTILE_TEST_DATA is not set")
    certified = np.loadtxt(path, skiprows=30, max_rows=11, usecols=1)
    y, t = np.loadtxt(path, skiprows=60).T.copy()
    x, _, rank, *_ = lstsq(t[:, None] ** np.arange(11), y)
    assert rank == 11
    np.testing.assert_allclose(x, certified, rtol=5e-7)


@pytest.mark.parametrize("rows, dtype", [(600, np.float32), (600, np.float64), (5_000_000, np.float32)])
def test_an_intercept_beside_all_indicators_gets_the_least_norm(lstsq, rows, dtype):
    category = np.arange(rows) % 6
    a = np.ones((rows, 7), dtype)
    a[:, 1:] = np.eye(6, dtype=dtype)[category]
    x, _, rank, *_ = lstsq(a, (1 + category).astype(dtype))
    assert rank == 6
    np.testing.assert_allclose(x, [3, -2, -1, 0, 1, 2, 3], atol=1e4 * np.finfo(dtype).eps)


def test_an_explicit_rcond_has_numpys_meaning(lstsq):
    a, b = years()
    x, _, rank, *_ = lstsq(a, b, 1e-4)
    theirs = np.linalg.lstsq(a, b, 1e-4)
    assert rank == theirs[2] == 1
    np.testing.assert_allclose(x, theirs[0], rtol=0, atol=1e-7)


def test_residuals_of_a_stack_are_sums_of_squares_at_any_rank(lstsq):
    a, b = random((3, 20, 4)), random((3, 20, 2), seed=1)
    a[1, :, 3], a[2] = a[1, :, 0], 0
    x, residuals, rank, *_ = lstsq(a, b)
    assert rank.tolist() == [4, 3, 0]
    np.testing.assert_allclose(residuals, ((b - a @ x) ** 2).sum(-2), rtol=1e-12)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_deficient_member_of_a_list_has_no_residuals(requires_grad):
    torch = pytest.importorskip("torch")
    a = [torch.eye(3, 2, requires_grad=requires_grad), torch.ones(4, 2)]
    assert [len(sums) for sums in eigentile.lstsq(a, [torch.ones(3), torch.ones(4)])[1]] == [1, 0]


@pytest.mark.parametrize("rcond", [None, 0.5])
def test_the_driver_gels_has_no_cut_off(device, rcond):
    torch = pytest.importorskip("torch")
    a, b = (torch.from_numpy(x).to(device) for x in years())
    x = eigentile.torch.lstsq(a, b, rcond, driver="gels").solution
    np.testing.assert_allclose(x.cpu(), [-997, 0.5], rtol=1e-3)
    nearly_parallel = torch.tensor([[1, 1], [0, 1e-20], [0, 0]], device=device)
    assert eigentile.torch.lstsq(nearly_parallel, b[:3], rcond, driver="gels").rank == 2


@pytest.mark.parametrize("dtype, unit", [("f4", 1e10), ("f8", 1e40)])
def test_derivatives_do_not_depend_on_the_columns_units(device, dtype, unit):
    torch = pytest.importorskip("torch")
    a, b = (torch.from_numpy(random(shape, dtype)).to(device) for shape in [(12, 3), (12,)])
    units = torch.tensor([1 / unit, 1, unit], dtype=a.dtype, device=device)

    def scaled(a, b):
        x, residuals, *_ = eigentile.torch.lstsq_ex(a * units, b)
        return torch.cat([x * units, residuals])

    def by_normal_equations(a, b):
        x = torch.linalg.solve(a.T @ a, a.T @ b)
        return torch.cat([x, (b - a @ x).square().sum(0, keepdim=True)])

    expected, tolerance = (
        torch.func.jacrev(by_normal_equations, (0, 1))(a, b),
        1000 * torch.finfo(a.dtype).eps,
    )
    for mode in (torch.func.jacrev, torch.func.jacfwd):
        torch.testing.assert_close(mode(scaled, (0, 1))(a, b), expected, atol=tolerance, rtol=tolerance)
