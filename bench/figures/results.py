"""Reads what the runs have left."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

Row = dict[str, str]


@dataclass(frozen=True)
class Results:
    folder: Path

    def text(self, run: str) -> str:
        return (self.folder / f"{run}.txt").read_text()

    def machine(self, run: str) -> str | None:
        """None unless the run has passed."""
        path = self.folder / f"{run}.machine"
        return path.read_text() if path.exists() else None

    def saved(self, name: str) -> list[Row]:
        """The rows of `eigentile-bench --save`, without its chains of empty tasks."""
        with (self.folder / f"{name}.csv").open(newline="") as file:
            return [row for row in csv.DictReader(line for line in file if line[0] != "#") if row["type"]]

    def printed(self, run: str) -> list[Row]:
        """The rows of Markdown tables that share their headings."""
        lines = re.findall(r"^\|(?!--)(.*)\|$", self.text(run), re.MULTILINE)
        headings, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
        return [dict(zip(headings, row, strict=True)) for row in rows if row != headings]

    def version(self, run: str, library: str) -> str:
        """As in "cuSOLVER 12.4.2". The last that is named is the rival's."""
        return str(re.findall(rf"{library} [\d.]+", self.text(run))[-1])
