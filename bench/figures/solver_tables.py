"""The tables of one machine's solvers and products."""

import re
from collections.abc import Callable, Iterable

from markdown_text import number, ratio, table
from results import Results, Row

TYPES = {"f32": "fp32", "f64": "fp64", "c64": "complex64", "c128": "complex128"}
WORKS = {"qr": "QR", "qr-q": "QR with Q", "svd": "SVD", "eigh-list": "eigh of a list"}


def name_of(work: str) -> str:
    return WORKS.get(work, work)


def size_of(row: Row) -> str:
    shape = row["rows"] if row["rows"] == row["cols"] else f"{int(row['rows']):,} × {row['cols']}"
    if row["work"].startswith(WORKS["eigh-list"]):
        shape = f"up to {shape}"
    return shape if row["count"] == "0" else f"{int(row['count']):,} of {shape}"


def by_type(rows: list[Row], types: list[str], columns: dict[str, Callable[[Row], str]]) -> str:
    """A line for each work and size, with the columns once for each type."""
    works = list(dict.fromkeys(row["work"] for row in rows))
    lines: dict[tuple[str, str], dict[str, Row]] = {}
    for row in sorted(rows, key=lambda row: (works.index(row["work"]), int(row["rows"]))):
        if row["type"] in types:
            lines.setdefault((name_of(row["work"]), size_of(row)), {})[row["type"]] = row
    first, *others = columns
    headings = [heading for each in types for heading in (f"{TYPES[each]}: {first}", *others)]
    return table(
        ["Work", "Size", *headings],
        (
            [
                *label,
                *(cell(line[each]) if each in line else "" for each in types for cell in columns.values()),
            ]
            for label, line in lines.items()
        ),
    )


def against(rival: str) -> dict[str, Callable[[Row], str]]:
    return {
        "ms": lambda row: number(row["ms"]),
        rival: lambda row: number(row["rival_ms"]),
        "ratio": lambda row: ratio(row["ratio"]),
        "cores": lambda row: f"{float(row['cores']):.2f}",
    }


def gpu(results: Results) -> str:
    rows, columns = results.saved("gpu"), against(results.version("gpu", "cuSOLVER"))
    return f"{by_type(rows, ['f32', 'f64'], columns)}\n\n{by_type(rows, ['c64', 'c128'], columns)}"


def toolkit(results: Results) -> str:
    return by_type(results.saved("toolkit"), ["f32", "f64"], against(results.version("toolkit", "cuSOLVER")))


def stages(results: Results) -> str:
    times: dict[tuple[str, str], list[str]] = {}
    for work, lines in re.findall(r"^(eigh|svd) +f\d+ +8192 .*\n((?:  .*\n)+)", results.text("gpu"), re.M):
        for stage, ms in re.findall(r"^ {4}(\S.*?) +([\d.]+) ms in", lines, re.M):
            times.setdefault((name_of(work), stage), []).append(number(ms))
    return table(["Work", "Stage", "fp32, ms", "fp64, ms"], ([*key, *ms] for key, ms in times.items()), 2)


def batches(results: Results) -> str:
    rows = [
        row | {"work": f"{name_of(row['work'])}, against {row['note']}"} for row in results.saved("batches")
    ]
    return by_type(rows, ["f32", "f64"], against(results.version("batches", "cuSOLVER")))


def openblas(results: Results) -> str:
    return by_type(results.saved("openblas"), ["f64"], against(results.version("openblas", "OpenBLAS")))


def by_order(figures: Iterable[tuple[str, str, str]]) -> str:
    """From the work, the order and the figure."""
    lines: dict[str, dict[str, str]] = {}
    for work, order, figure in figures:
        lines.setdefault(name_of(work), {})[order] = figure
    orders = next(iter(lines.values()))
    return table(["Order", *orders], ([work, *line.values()] for work, line in lines.items()))


def mkl(results: Results) -> str:
    return by_order(
        (row["Solver"], row["Shapes"].split()[-1], row["ratio"]) for row in results.printed("mkl")
    )


def placement(results: Results) -> str:
    rows = results.saved("placement")
    return by_order((row["work"], row["rows"], f"{1 / float(row['ratio']):.2f}") for row in rows)


def matmul(results: Results) -> str:
    rows = []
    for platform, text in re.findall(r"# matmul on (\w+)(.*?)(?=# matmul|\Z)", results.text("matmul"), re.S):
        for line in re.findall(r"^\S+ +f32 .*", text, re.M):
            product, _, size, ms, _, lead, _, of_copy, *_ = line.split()
            share = "" if of_copy == "-" else f"{float(of_copy):.0f}%"
            data = "GPU" if platform == "gpu" else "host"
            rows.append([f"`{product}`", data, size.replace("x", " × "), number(ms), ratio(lead), share])
    return table(["Product", "Data", "Size", "ms", "Ratio", "Of a copy's bandwidth"], rows, 2)


def overhead(results: Results) -> str:
    rows = []
    for title, text in re.findall(r"^\| (Order .*?) \|(.*?)\n\n", results.text("overhead"), re.M | re.S):
        alone, plain, with_autograd = re.findall(r"^\| [^|]+ \| ([\d.]+) \|", text, re.M)[:3]
        added = (f"{float(each) - float(alone):.0f}" for each in (plain, with_autograd))
        rows.append([title, f"{float(alone):.0f}", *added])
    return table(["Tensor", "The binding alone, µs", "Added", "with autograd"], rows, 1)


def headline(results: Results) -> str:
    def span(ratios: Iterable[str]) -> str:
        least, *_, most = sorted(map(float, ratios))
        return f"{least:.1f}–{most:.1f}×"

    cusolver = results.version("gpu", "cuSOLVER")
    rows = []
    for work in ("eigh", "qr", "svd"):
        own = [
            row
            for row in results.saved("gpu")
            if row["work"] == work and row["type"] in ("f32", "f64") and row["rows"] == row["cols"]
        ]
        least, *_, most = sorted(int(row["rows"]) for row in own)
        rows.append(
            [f"{name_of(work)}, orders {least} to {most}", cusolver, span(row["ratio"] for row in own)]
        )
    eigh = (row["ratio"] for row in results.saved("batches") if row["work"] == "eigh")
    rows.append(["eigh of batches, orders 32 to 1024", f"{cusolver}'s batched routines", span(eigh)])
    count, mean = re.findall(r"of (\d+) at .* geometric mean (\S+)", results.text("sweep"))[0]
    rows.append([f"{count} random problems, in the geometric mean", "`torch.linalg`", f"{float(mean):.1f}×"])
    on_cores = span(row["ratio"] for row in results.printed("mkl"))
    rows.append(["QR, eigh, SVD and `lstsq` on the cores alone, orders 128 to 4096", "MKL", on_cores])
    return table(["Work", "Against", "As fast"], rows, 2)
