"""The installed NumPy's tests of these functions, with ours in their place."""

import functools

import numpy as np
import pytest
from numpy._core.tests import test_multiarray
from numpy.linalg import _linalg
from numpy.linalg.tests import test_linalg, test_regression

import eigentile

FUNCTIONS = ["eig", "eigh", "eigvals", "eigvalsh", "lstsq", "matmul", "qr", "svd", "svdvals"]
CLASSES = """Eig Eigvals Eigh EighCases Eigvalsh EigvalshCases Lstsq QR SVD SVDHermitian
             Pinv PinvHermitian MatrixRank"""
REGRESSIONS = """eig_build eigh_build svd_build lapack_endian large_svd_32bit svd_no_uv
                 lstsq_complex_larger_rhs"""

for name in CLASSES.split():
    globals()[f"Test{name}"] = getattr(test_linalg, f"Test{name}")

TestRegression = type(
    "TestRegression",
    (),
    {f"test_{name}": getattr(test_regression.TestRegression, f"test_{name}") for name in REGRESSIONS.split()},
)


class TestMatmul(test_multiarray.MatmulCommon):
    def matmul(self, a, b):
        return np.linalg.matmul(a, b)


@pytest.fixture(autouse=True)
def ours_in_place(monkeypatch):
    calls = []

    def counted(function, *args, **kwargs):
        calls.append(function)
        return function(*args, **kwargs)

    for name in FUNCTIONS:
        for module in (np.linalg, _linalg):
            monkeypatch.setattr(module, name, functools.partial(counted, getattr(eigentile, name)))
    yield
    if not calls:
        pytest.skip("this case calls none of the functions")
