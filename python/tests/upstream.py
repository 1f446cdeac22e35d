"""Runs other projects' own tests of their decompositions under the patch, with every size taken.

Usage: python upstream.py numpy|scipy|sklearn|torch [PYTEST ARGS]

It fails if a test does, or if no call reached the library.
"""

import os
import sys
import tempfile
from pathlib import Path

import pytest

import eigentile

MODULES = {
    "numpy": ["numpy.linalg", "numpy.matrixlib.tests.test_matrix_linalg"],
    "scipy": [f"scipy.linalg.tests.test_{name}" for name in ("basic", "batch", "decomp", "decomp_polar")],
    "sklearn": ["sklearn.decomposition"],
    "torch": [str(Path(__file__).with_name("opinfo_samples.py"))],
}
# SciPy 1.18's tests that an input is destroyed, which we leave as it is, and that a stack in mode "raw",
# which we do not take, has the bits of its members.
OVERWRITING = "test_overwrite and (TestEig or TestLstsq or TestQR or TestSVD) and not TestEigh"
LEFT_OUT = {"scipy": f"({OVERWRITING}) or test_qr_raw"}


def main():
    project, *more = sys.argv[1:]
    options = ["-q", "-p", "no:cacheprovider", "--disable-warnings", "-m", "not slow and not xslow"]
    if project in LEFT_OUT:
        options += ["-k", f"not ({LEFT_OUT[project]})"]
    with tempfile.TemporaryDirectory() as elsewhere, eigentile.patch(every_size=True) as patch:
        os.chdir(elsewhere)
        status = pytest.main([*options, "--pyargs", *MODULES[project], *more])
    print(patch.summary())
    return status or not any(outcome == "taken" for _, outcome in patch.counts())


if __name__ == "__main__":
    sys.exit(main())
