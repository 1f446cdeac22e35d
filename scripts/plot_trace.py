#!/usr/bin/env python3
"""Draws the timeline that EIGENTILE_TRACE wrote, coloured by stage."""

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from plotting import literally, run


def draw(path: Path) -> Figure:
    events = json.loads(path.read_text(encoding="utf-8"))["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["ph"] == "M" and e["name"] == "thread_name"}
    slices = sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"])
    if not slices:
        raise ValueError("it has no task")
    stages: dict[str, list[dict[str, Any]]] = {}
    for each in slices:
        stages.setdefault(each["args"].get("stage", each["name"]), []).append(each)

    figure = Figure((9, 1.4 + 0.4 * len(tracks)))
    axes = figure.subplots()
    bars = []
    for k, members in enumerate(stages.values()):
        for track in {each["tid"] for each in members}:
            spans = [
                ((e["ts"] - slices[0]["ts"]) / 1e3, e["dur"] / 1e3) for e in members if e["tid"] == track
            ]
            bar = axes.broken_barh(
                spans, (track - 0.4, 0.8), color=f"C{k}", edgecolor="white", linewidth=0.25
            )
        bars.append(bar)
    axes.set_yticks(list(tracks), list(tracks.values()))
    axes.invert_yaxis()
    axes.set_xlabel("Milliseconds")
    figure.legend(bars, [*map(literally, stages)], loc="outside upper center", ncols=4, frameon=False)
    return figure


if __name__ == "__main__":
    run(__doc__, draw)
