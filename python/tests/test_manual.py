"""The examples on the manual's pages work."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import eigentile

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial-cpp.md"
# What the reference pages take for granted.
PYTHON_NAMES = "import numpy as np\nimport eigentile\n"
CPP_NAMES = """
#include <eigentile/eigentile.hpp>
#include <fstream>
using namespace eigentile;
extern Matrix<double> a, b, values, vectors;
extern Matrix<float> matrix, larger_matrix;
extern Matrix<Status> statuses;
extern float* pointer;
extern Index m, n;
extern decltype(Execution::stream) stream;
"""


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks_of(page, language)]


def compile_cpp(source, *options):
    if not (ROOT / "build/lib/libeigentile.so").exists():
        pytest.skip("the library is not built in build/")
    command = ["c++", "-std=c++20", f"-I{ROOT}/include", f"-I{ROOT}/build/include", "-xc++", "-", *options]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_runs(page, tmp_path):
    blocks = blocks_of(page, "python")
    names = "" if "tutorial" in page.name else PYTHON_NAMES
    if any("mpi4py" in block for block in blocks):
        pytest.importorskip("mpi4py")
        if not list(Path(eigentile.__file__).parent.glob("libeigentile_mpi*")):
            pytest.skip("built without MPI")
    if any("torch" in block for block in blocks):
        names += "import torch\n"
        if not pytest.importorskip("torch").cuda.is_available():
            blocks = [block for block in blocks if 'device="cuda"' not in block]
    program = tmp_path / "page.py"
    program.write_text(names + "".join(blocks))
    result = subprocess.run(
        [sys.executable, program], capture_output=True, text=True, timeout=300, check=False
    )
    assert result.returncode == 0, result.stderr


def test_the_cpp_tutorial_runs(tmp_path):
    library = ROOT / "build/lib"
    options = [f"-L{library}", f"-Wl,-rpath,{library}", "-leigentile", "-o", tmp_path / "tutorial"]
    compile_cpp("".join(blocks_of(TUTORIAL, "cpp")), *options)
    assert "forward substitution" in subprocess.check_output([tmp_path / "tutorial"], text=True, timeout=300)


def test_the_other_cpp_compiles():
    """Each block is a scope within the one before, as a page builds on its earlier names."""
    source, options = CPP_NAMES, []
    if (ROOT / "build/lib/libeigentile_mpi.so").exists():
        source = f"#include <eigentile/mpi.hpp>\n{source}"
        options = subprocess.check_output(["pkg-config", "--cflags", "mpi"], text=True).split()
    for k, page in enumerate(PAGES):
        if page != TUTORIAL and (page.name != "mpi.md" or options):
            blocks = blocks_of(page, "cpp")
            source += (
                f"void page_{k}() {{"
                + "".join(f"{{\n{block}" for block in blocks)
                + "}" * len(blocks)
                + "}\n"
            )
    compile_cpp(source, "-fsyntax-only", *options)
