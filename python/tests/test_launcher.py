"""python -m eigentile."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import multiprocessing, subprocess, sys
import numpy as np

def work(order):
    return np.linalg.eigvalsh(np.eye(order)).sum()

if __name__ == "__main__":
    print(sys.argv[1:], work(2) + work(100))
    child = multiprocessing.get_context("spawn").Process(target=work, args=(100,))
    child.start()
    child.join()
    subprocess.run([sys.executable, "-c", "import sys; assert 'eigentile' not in sys.modules"], check=True)
    sys.exit(3)
"""


def python(*arguments, **keywords):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=300, **keywords
    )


@pytest.mark.parametrize("target", [["program.py"], ["-m", "program"]])
def test_a_program_and_its_children_are_patched(tmp_path, target):
    (tmp_path / "program.py").write_text(PROGRAM)
    ended = python("-u", "-m", "eigentile", "--summary", *target, "--summary", cwd=tmp_path)
    assert (ended.returncode, ended.stdout) == (3, "['--summary'] 102.0\n"), ended.stderr
    lines = [" ".join(line.split()) for line in ended.stderr.splitlines()]
    assert lines.count("1 numpy.linalg.eigvalsh taken") == 2
    assert lines.count("1 numpy.linalg.eigvalsh not taken: small") == 1


def test_another_sitecustomize_still_runs(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('theirs')")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    ended = python("-m", "eigentile", "-c", "import numpy", env=os.environ | {"PYTHONPATH": path})
    assert (ended.stdout, ended.stderr) == ("theirs\ntheirs\n", "")


def test_under_torchrun(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "train.py").write_text("import torch; torch.linalg.svd(torch.eye(200))")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    ended = python(*torchrun, "-m", "eigentile", "--summary", "train.py", cwd=tmp_path)
    assert ended.returncode == 0, ended.stderr
    assert ended.stderr.count("torch.linalg.svd        taken") == 2


def test_numpys_own_tests_pass_under_the_patch():
    ended = python(os.path.join(os.path.dirname(__file__), "upstream.py"), "numpy")
    assert ended.returncode == 0, ended.stdout


def test_refusals():
    assert "usage" in python("-m", "eigentile").stderr
    ended = python("-m", "eigentile", "-c", "pass", env=os.environ | {"EIGENTILE_CPU_BUDGET": "many"})
    assert ended.returncode == 1
    assert "EIGENTILE_CPU_BUDGET" in ended.stderr
