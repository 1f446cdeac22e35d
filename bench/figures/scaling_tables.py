"""The tables of several GPUs and of several machines. docs/gpus.md and docs/mpi.md explain the models."""

from markdown_text import number, table
from results import Results, Row
from solver_tables import name_of

MODEL_ORDER = 65_536
MODEL_NODES = (4, 16, 64, 256)
LINK_BYTES_PER_SECOND = 100e9 / 8


def simulation(results: Results) -> str:
    lines: dict[str, list[str]] = {}
    for row in results.printed("simulation"):
        line = lines.setdefault(name_of(row["Work"]), [number(row["s"])])
        if row["GPUs"] != "1":
            line.append(row["speed-up"] + ("" if row["used"] == row["GPUs"] else f" ({row['used']})"))
    headings = ["Work", "One GPU, s", "NVLink: 2", "4", "8", "PCIe: 2", "4", "8"]
    return table(headings, ([work, *line] for work, line in lines.items()))


def _calls_on_ranks(results: Results) -> list[tuple[Row, Row, Row]]:
    """For each work: on one rank, on several, and on those at half the order."""
    rows = results.printed("ranks")
    return list(zip(rows[:3], rows[3:6], rows[6:], strict=True))


def ranks(results: Results) -> str:
    def part(column: str, of: Row, whole: Row) -> str:
        return f"{float(of[column]) / float(whole[column]):.0%}"

    calls = _calls_on_ranks(results)
    _, first, _ = calls[0]
    return table(
        [f"Order {first['Order']}", "One process, s", f"{first['Ranks']} ranks, s", "Of its speed"]
        + ["Peak, MB", "Of its memory", "Sent by all, MB", "At half the order"],
        (
            [
                name_of(one["Work"]),
                one["s"],
                several["s"],
                part("s", one, several),
                number(several["Peak, MB"]),
            ]
            + [part("Peak, MB", several, one), number(several["Sent, MB"]), number(half["Sent, MB"])]
            for one, several, half in calls
        ),
    )


def scalapack(results: Results) -> str:
    rows = (
        [rival, name_of(row["Work"]), row["Order"], row["Ranks"], row[f"{rival}, s"]]
        for row in results.printed("scalapack")
        for rival in ("ScaLAPACK", "ELPA")
        if row[f"{rival}, s"]
    )
    return table(["Rival", "Work", "Order", "Ranks", "s, on its grid"], rows, 2)


def model(results: Results) -> str:
    def line(node: str, several: Row, seconds: float, order: str) -> list[str]:
        alone = seconds * (MODEL_ORDER / int(order)) ** 3
        bytes_per_peer = 1e6 * float(several["Sent, MB"]) / (int(several["Ranks"]) - 1)
        per_peer = bytes_per_peer * (MODEL_ORDER / int(several["Order"])) ** 2 / LINK_BYTES_PER_SECOND
        speedups = (
            " to ".join(f"{alone / (alone / p + (p - 1) * per_peer / links):.1f}" for links in (1, p))
            for p in MODEL_NODES
        )
        return [node, name_of(several["Work"]), number(alone), *speedups]

    on_cores, on_gpus = [], []
    for one, several, _ in _calls_on_ranks(results):
        on_cores.append(line("the cores", several, float(one["s"]), one["Order"]))
        work = "qr-q" if one["Work"] == "qr" else one["Work"]
        own = (row for row in results.saved("gpu") if (row["work"], row["type"]) == (work, "f64"))
        largest = max(own, key=lambda row: int(row["cols"]))
        on_gpus.append(line("the GPU", several, float(largest["ms"]) / 1e3, largest["cols"]))
    first, *others = map(str, MODEL_NODES)
    return table(["Node", "Work", "One node, s", f"Speed-up on {first}", *others], on_cores + on_gpus, 2)
