#!/usr/bin/env python3
"""Draws time per matrix against order, from `eigentile-bench --save`. The rival's lines are dashed.

Prints each series' largest step from one order to the next, from order 16 up.
"""

import csv
from itertools import pairwise
from pathlib import Path

from matplotlib.figure import Figure
from plotting import run

Points = dict[int, float]


def read_series(path: Path, column: str) -> dict[str, Points]:
    """Milliseconds per matrix, by work and type, and then by order."""
    series: dict[str, Points] = {}
    with path.open(newline="") as file:
        for row in csv.DictReader(line for line in file if not line.startswith("#")):
            if row[column] and row["type"] and row["rows"] == row["cols"]:
                points = series.setdefault(f"{row['work']} {row['type']}", {})
                points[int(row["rows"])] = float(row[column]) / max(int(row["count"]), 1)
    return {name: dict(sorted(points.items())) for name, points in series.items()}


def print_steps(series: dict[str, Points]) -> None:
    for name, points in series.items():
        steps = [(points[b] / points[a], a) for a, b in pairwise(points) if a >= 16 and b == a + 1]
        if steps:
            ratio, order = max(steps)
            print(f"{name}: the largest step is {ratio:.2f} times, from order {order} to {order + 1}")


def draw(path: Path) -> Figure:
    ours, rivals = read_series(path, "ms"), read_series(path, "rival_ms")
    if not ours:
        raise ValueError("it has no timing of a square matrix")
    print_steps(ours)
    figure = Figure((8, 5))
    axes = figure.subplots()
    for name, points in ours.items():
        (line,) = axes.plot(list(points), list(points.values()), ".-", label=name)
        rival = rivals.get(name, {})
        axes.plot(list(rival), list(rival.values()), "--", color=line.get_color())
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(yscale="log", xlabel="Order", ylabel="Milliseconds per matrix", title="The rival is dashed")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper")
    return figure


if __name__ == "__main__":
    run(__doc__, draw)
