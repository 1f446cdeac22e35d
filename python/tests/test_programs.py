"""The examples and the benchmarks run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def output_of(program, *args):
    if "import torch" in (ROOT / program).read_text():
        pytest.importorskip("torch")
    return subprocess.check_output([sys.executable, ROOT / program, *args], text=True, timeout=600)


EXAMPLES = {
    "broadcast_product.py": r"gradient \(1, 1, 160, 27, 27\)",
    "many_eigenproblems.py": r"failed: \[7\]\n.*: (0\.999|1\.0)",
    "qr_in_a_loop.py": r"(.* ms; host MemoryUsage.*\n){5}",
    "several_processes.py": r"(process \d: \d+ of \d+ cores.*\n){4}",
    "shampoo.py": r"step 200: relative loss 0\.0[0-4]",
    "skinny_product.py": r"matmul",
}


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "examples").glob("*.py")))
def test_example(name):
    assert re.search(EXAMPLES[name], output_of(f"examples/{name}"))


def test_the_table_of_workloads():
    rows = output_of("bench/workloads.py", "--small", "--seconds", "0.01").splitlines()[4:]
    assert len(rows) == 5
    for row in rows:
        cells = row.strip("| ").split(" | ")
        assert float(cells[2]) > 0
        assert re.fullmatch(r"\S+ \(\S+\)", cells[-1])
        assert not re.search("failed|wrong", row)


def test_the_table_of_composed_solvers():
    rows = output_of("bench/composed.py", "--order", "80", "--seconds", "0").splitlines()[2:]
    assert [len(re.findall(r"\| \d", row)) for row in rows] == [5] * 5


def test_an_unedited_loop_keeps_its_result():
    table = output_of("bench/unedited.py", "--programs", "loop", "--order", "64", "--seconds", "0.01")
    assert float(table.split("|")[-2]) < 1e-13


def test_the_tables_of_overheads():
    assert re.search(r"NumPy array \| [\d.]+ \|", output_of("bench/overhead.py", "--rounds", "1"))
