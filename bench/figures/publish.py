"""Measures the published figures, and rewrites the manual's tables and plots.

A table stands between the lines `<!-- figures: NAME -->` and `<!-- end -->`. It is rewritten once the
runs that it needs have passed, now or earlier.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import scaling_tables
import solver_tables
from markdown_text import with_blocks
from results import Results
from runs import ROOT, RUNS, measure

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def as_printed(run: str, results: Results) -> str:
    """From the first table on."""
    return "|" + results.text(run).partition("|")[2].rstrip()


_PRINTED = "optimisers sweep eig composed libraries unedited numpy sharing streaming"
# For each table, what makes it and from which runs.
BLOCKS: dict[str, tuple[Callable[[Results], str], list[str]]] = {
    **{run: (partial(as_printed, run), [run]) for run in _PRINTED.split()},
    "headline": (solver_tables.headline, ["gpu", "batches", "sweep", "mkl"]),
    "gpu": (solver_tables.gpu, ["gpu"]),
    "stages": (solver_tables.stages, ["gpu"]),
    "toolkit": (solver_tables.toolkit, ["toolkit"]),
    "batches": (solver_tables.batches, ["batches"]),
    "mkl": (solver_tables.mkl, ["mkl"]),
    "openblas": (solver_tables.openblas, ["openblas"]),
    "placement": (solver_tables.placement, ["placement"]),
    "matmul": (solver_tables.matmul, ["matmul"]),
    "overhead": (solver_tables.overhead, ["overhead"]),
    "simulation": (scaling_tables.simulation, ["task-times", "simulation"]),
    "ranks": (scaling_tables.ranks, ["ranks"]),
    "scalapack": (scaling_tables.scalapack, ["scalapack"]),
    "model": (scaling_tables.model, ["gpu", "ranks"]),
}
# For each run, the script that draws NAME.csv as NAME.svg, and that name.
PLOTS = {
    "gpu": ("plot_orders.py", "orders"),
    "batches": ("plot_orders.py", "batch-orders"),
    "shares": ("plot_shares.py", "shares"),
}


def blocks_of(results: Results) -> dict[str, str]:
    return {
        name: f"{make(results)}\n\n*On {results.machine(runs[0])}; `scripts/figures {' '.join(runs)}`.*"
        for name, (make, runs) in BLOCKS.items()
        if all(map(results.machine, runs))
    }


def publish(results: Results) -> None:
    blocks = blocks_of(results)
    for page in PAGES:
        page.write_text(with_blocks(page.read_text(), blocks))
    for run, (script, name) in PLOTS.items():
        if results.machine(run):
            files = [results.folder / f"{name}.csv", ROOT / f"docs/{name}.svg"]
            subprocess.run([sys.executable, ROOT / "scripts" / script, *files], check=True)
    if results.machine("task-times"):
        times = (results.folder / "task-times.saved").read_text()
        card = re.findall(r'"NVIDIA (\w+)', times)[0].lower()
        (ROOT / f"bench/simulate/{card}-task-times.txt").write_text(times)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/figures", description=__doc__)
    parser.add_argument("runs", nargs="*", help=f"by default all: {', '.join(RUNS)}")
    parser.add_argument("--results", type=Path, default=ROOT / "build/figures", help="their folder")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="the benchmarks' folder")
    parser.add_argument("--cusolver", type=Path, help="the rival's library, if not the toolkit's")
    parser.add_argument("--only", choices=("measure", "publish"))
    args = parser.parse_args()
    if unknown := set(args.runs) - set(RUNS):
        parser.error(f"there is no run {unknown.pop()}")
    args.results.mkdir(parents=True, exist_ok=True)
    runs = [] if args.only == "publish" else args.runs or RUNS
    cusolver = args.cusolver and args.cusolver.resolve()
    passed = [measure(run, args.results, args.bin.resolve(), cusolver) for run in runs]
    if args.only != "measure":
        publish(Results(args.results))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
