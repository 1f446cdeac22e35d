"""The plotting scripts read what the library and the benchmark write."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[2]
pytest.importorskip("matplotlib")


def output_of(program, *arguments, cwd):
    if not (path := ROOT / "build/bin" / program).exists():
        pytest.skip(f"{program} is not built")
    environment = os.environ | {"EIGENTILE_LEDGER": str(cwd / "ledger")}
    subprocess.run([path, *arguments], cwd=cwd, env=environment, check=True, timeout=300)


def plot(script, data):
    command = [sys.executable, ROOT / "scripts" / script, data, data.with_suffix(".svg")]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def words_in_plot(script, data):
    result = plot(script, data)
    assert result.returncode == 0, result.stderr
    return set(ElementTree.parse(data.with_suffix(".svg")).getroot().itertext())


def test_orders(tmp_path):
    output_of("eigentile-bench", "--seconds", "0", "--save", "a.csv", "eigh,qr:f32:3@7,20@7", cwd=tmp_path)
    assert {"eigh f32", "qr f32"} <= words_in_plot("plot_orders.py", tmp_path / "a.csv")


def test_shares(tmp_path):
    output_of("eigentile-bench", "share", "timeline", "--orders", "200", "--seconds", "0.1", cwd=tmp_path)
    assert "Process" in words_in_plot("plot_shares.py", tmp_path / "share.csv")


def test_a_trace(tmp_path):
    output_of("example_explain", cwd=tmp_path)
    assert "divide and conquer" in words_in_plot("plot_trace.py", tmp_path / "eigh.json")


@pytest.mark.parametrize("script", ["plot_orders.py", "plot_shares.py", "plot_trace.py"])
def test_an_empty_file_is_named(script, tmp_path):
    (tmp_path / "empty").touch()
    result = plot(script, tmp_path / "empty")
    assert result.returncode == 2
    assert f"cannot draw {tmp_path / 'empty'}" in result.stderr
