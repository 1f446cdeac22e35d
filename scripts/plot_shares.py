#!/usr/bin/env python3
"""Draws cores per process over time, from `eigentile-bench share timeline`."""

import csv
from pathlib import Path

from matplotlib.figure import Figure
from plotting import run

PANELS = {"share": "Share in the ledger (cores)", "running": "Runnable threads, sampled"}


def draw(path: Path) -> Figure:
    processes: dict[str, list[dict[str, str]]] = {}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            processes.setdefault(row["process"], []).append(row)
    times = sorted({float(row["seconds"]) for rows in processes.values() for row in rows})
    if not times or any(len(rows) != len(times) for rows in processes.values()):
        raise ValueError("it needs a row for every process at every time")

    figure = Figure((8, 4.5))
    for axes, (column, title) in zip(figure.subplots(len(PANELS), sharex=True), PANELS.items(), strict=True):
        series = [[float(row[column]) for row in rows] for rows in processes.values()]
        areas = axes.stackplot(times, series, step="pre")  # a row covers the time since the one before
        axes.set_title(title, loc="left")
        axes.margins(x=0)
    axes.set_xlabel("Seconds")
    figure.legend(areas, list(processes), title="Process", loc="outside right upper")
    return figure


if __name__ == "__main__":
    run(__doc__, draw)
