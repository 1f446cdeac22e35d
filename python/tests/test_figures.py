"""The script that writes the manual's figures."""

import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def publish(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench/figures")
    return importlib.import_module("publish")


def test_every_table_has_one_place_and_every_run_a_use(publish):
    pages = "".join(page.read_text() for page in publish.PAGES)
    assert sorted(re.findall(r"<!-- figures: (\S+) -->", pages)) == sorted(publish.BLOCKS)
    needed = {run for _, runs in publish.BLOCKS.values() for run in runs}
    assert needed | set(publish.PLOTS) == set(publish.RUNS)


def test_only_a_run_that_has_passed_replaces_its_table(publish, monkeypatch, tmp_path):
    programs = ROOT / "build/bin"
    if not (programs / "eigentile-bench").exists():
        pytest.skip("the benchmark is not built")
    page = "a\n<!-- figures: openblas -->\nold\n<!-- end -->\nb\n<!-- figures: gpu -->\nkept\n<!-- end -->\n"

    def page_after(rows):
        monkeypatch.setitem(publish.RUNS, "openblas", [f"$bench --seconds 0 --save openblas.csv {rows}"])
        passed = publish.measure("openblas", tmp_path, programs, None)
        return passed, publish.with_blocks(page, publish.blocks_of(publish.Results(tmp_path)))

    passed, written = page_after("qr,eigh:f64:20")
    assert passed
    assert re.findall(r"^\| (\w+) \| 20 \| [\d.]+ \|", written, re.MULTILINE) == ["QR", "eigh"]
    assert re.sub(r"\n\| Work.*?\*\n\n", "old\n", written, flags=re.DOTALL) == page
    assert page_after("no:such:row") == (False, page)
