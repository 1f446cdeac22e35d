"""eigentile, eigentile.scipy and eigentile.torch stand in for whole modules."""

import numpy as np
import pytest

import eigentile
from support import assert_close, hermitian, random

scipy = pytest.importorskip("scipy")
torch = pytest.importorskip("torch")


def test_scipy_has_every_name():
    import scipy.linalg

    assert all(hasattr(eigentile.scipy, name) for name in scipy.linalg.__all__)
    assert eigentile.scipy.expm is scipy.linalg.expm


@pytest.mark.parametrize(
    ("name", "options", "operation"),
    [
        ("cholesky", {}, "cholesky"),
        ("eigvalsh", {"subset_by_index": (0, 1)}, "eigvalsh"),
        ("pinv", {}, "pinv"),
        ("polar", {"side": "left"}, "polar"),
        ("solve_triangular", {"b": np.float32([1, 2, 3, 4]), "trans": "C"}, "solve_triangular"),
        ("svdvals", {}, "svdvals"),
        ("qr", {"pivoting": True}, None),
        ("eig", {"left": True}, None),
    ],
)
def test_scipy_takes_what_it_can(name, options, operation):
    a = random((4, 4), "c8") + 9 * np.eye(4, dtype="c8")
    eigentile.matmul(a, a)
    ours, theirs = (getattr(linalg, name)(a, **options) for linalg in (eigentile.scipy, scipy.linalg))
    assert eigentile.last_report().operation == (operation or "matmul")
    for x, y in zip(*(part if isinstance(part, tuple) else [part] for part in (ours, theirs)), strict=True):
        assert x.dtype == y.dtype
        assert_close(x.astype("c8"), y)


def test_scipys_errors_are_its_own():
    with pytest.raises(ValueError, match="infs or NaNs"):
        eigentile.scipy.svd(np.full((2, 2), np.inf))
    with pytest.raises(TypeError, match="nonsense"):
        eigentile.scipy.eigvalsh(np.eye(2), nonsense=1)


def test_torch_keywords_and_sparse_tensors():
    a = torch.tensor(hermitian((3, 3)))
    linalg = eigentile.torch
    assert_close(linalg.eigvalsh(input=a), linalg.eigvalsh(A=a))
    assert_close(linalg.lstsq(input=a, b=a).solution, linalg.lstsq(A=a, B=a).solution)
    assert_close(linalg.matmul(input=a.to_sparse(), other=a), a @ a)


def test_calls_show_in_the_profiler():
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        eigentile.torch.svd(torch.eye(3))
    assert "eigentile::svd" in {event.name for event in profile.events()}
