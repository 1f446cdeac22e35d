"""`python -m eigentile` puts this folder on PYTHONPATH, so the program and its children start patched."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from runpy import run_path

_here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != _here]

# This file hides the installation's own, which may be what makes eigentile importable.
_this = sys.modules.pop(__name__)
if find_spec(__name__) is None:
    sys.modules[__name__] = _this
else:
    import_module(__name__)


def _patch_after(package: str) -> None:
    if _finder in sys.meta_path:
        sys.meta_path.remove(_finder)
    import_module("eigentile._patch").patch_for_good(package)


# A child may be another Python. Loading the library takes a while, so one that needs none of it does not.
if find_spec("eigentile") is not None:
    _imports = run_path(os.path.join(os.path.dirname(_here), "imports.py"))
    _finder = _imports["AfterImport"](_patch_after)
    sys.meta_path.insert(0, _finder)
    for _package in _imports["PACKAGES"]:
        if _package in sys.modules:
            _patch_after(_package)
