#!/usr/bin/env python3
"""Times random problems beside torch.linalg or numpy.linalg, and prints those that we lose.

A seed draws the solver, the type, the order, the shape and the batch. Judge a change on seeds that it was not
tuned on. With --workloads it times the fixed shapes of optimisers and point clouds instead, and with
--orders square matrices in float64.
"""

import argparse
import math
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Any

import numpy as np
import torch

import eigentile
import eigentile.torch

SOLVERS = ("eigh", "eigvalsh", "eig", "svd", "svdvals", "qr", "lstsq")
TYPES = ("float32", "float64", "complex64", "complex128")
# These two bound a batch, which the rival may solve one member at a time.
MOST_MEMBERS = 4096
MOST_WORK = 2048**3
LEAST_RATIO = 0.9
# Against NumPy, shorter calls measure only the two bindings.
LEAST_NUMPY_SECONDS = 20e-6
# For so long after a call, the rival's threads spin on the cores.
SPINNING_SECONDS = 0.3


@dataclass(frozen=True)
class Problem:
    solver: str
    dtype: str
    shapes: tuple[tuple[int, int, int], ...]
    """Members, rows and columns. Several shapes make a list."""

    def __str__(self) -> str:
        shapes = ", ".join(f"{count} of {rows} x {cols}" for count, rows, cols in self.shapes)
        return f"{self.solver} | {self.dtype} | {shapes}"


GPT2 = ((60, 768, 768), (12, 2304, 2304), (24, 3072, 3072))
WORKLOADS = [
    Problem(solver, "float32", shapes)
    for solver, shapes in (
        ("eigh", GPT2),
        ("qr", GPT2),
        ("eigh", ((8, 1024, 1024),)),
        ("eigh", ((16, 2048, 2048),)),
        ("svd", ((32, 512, 512),)),
        ("svd", ((16, 1024, 1024),)),
        ("svd", ((24, 768, 3072),)),
        ("eigh", ((1_000_000, 3, 3),)),
        ("svd", ((1_000_000, 3, 3),)),
        # Its time depends on how near the draw is to the cut-off of the rank.
        *[("lstsq", ((1, 4096, 4096),))] * 5,
    )
]


def draw(rng: random.Random, solvers: list[str], largest_order: int) -> Problem:
    def log_uniform(low: float, high: float) -> int:
        return round(math.exp(rng.uniform(math.log(low), math.log(max(low, high)))))

    solver = rng.choice(solvers)
    if solver == "matmul":
        order = rng.randint(2, 4)
        return Problem(solver, rng.choice(TYPES), ((log_uniform(100, 100_000), order, order),))
    order = log_uniform(2, min(largest_order, 512) if solver == "eig" else largest_order)
    work = order**3 * (64 if solver == "eig" else 1)
    is_square = solver.startswith("eig") or rng.random() < 1 / 3
    aspect = 1 if is_square else log_uniform(1, min(64, MOST_WORK / work))
    rows, cols = rng.sample([order, order * aspect], 2)
    most = min(MOST_MEMBERS, MOST_WORK / (work * aspect), 4 * MOST_MEMBERS / order)
    count = 1 if rng.random() < 1 / 2 else log_uniform(1, most)
    return Problem(solver, rng.choice(TYPES), ((count, rows, cols),))


def operands_of(problem: Problem, device: str) -> Iterator[list[torch.Tensor]]:
    """Gaussian, for each shape."""
    for count, rows, cols in problem.shapes:
        batch = (count,) if count > 1 else ()
        a = torch.randn(*batch, rows, cols, dtype=getattr(torch, problem.dtype), device=device)
        if problem.solver in ("eigh", "eigvalsh"):
            a = a + a.mH
        if problem.solver in ("lstsq", "matmul"):
            sides = 16 if problem.solver == "lstsq" else cols
            yield [a, torch.randn(*batch, rows, sides, dtype=a.dtype, device=device)]
        else:
            yield [a]


def call_of(
    module: Any, problem: Problem, operands: list[list[Any]], driver: str | None
) -> Callable[[], object]:
    solve = getattr(module, problem.solver)
    options: dict[str, Any] = {"full_matrices": False} if problem.solver == "svd" else {}
    if problem.solver == "lstsq" and driver:
        options["driver"] = driver
    if len(operands) > 1 and module in (eigentile, eigentile.torch):
        members = [member for (stack,) in operands for member in stack]
        return lambda: solve(members, **options)
    if module is np.linalg and problem.solver == "lstsq" and operands[0][0].ndim > 2:
        return lambda: [solve(a, b) for a, b in zip(*operands[0], strict=True)]
    return lambda: [solve(*each, **options) for each in operands]


def milliseconds(seconds: float) -> str:
    """Three digits, or all of the whole part."""
    return f"{1e3 * seconds:.3g}" if seconds < 0.999 else f"{1e3 * seconds:,.0f}"


def seconds_of(call: Callable[[], object], device: str, budget: float) -> float:
    """The median after a first call, unless that one alone is far over the budget."""

    def once() -> float:
        start = time.perf_counter()
        call()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    first = once()
    if first > 20 * budget:
        return first
    times = [once()]
    while sum(times) < budget:
        times.append(once())
    return median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=150, help="how many problems to draw")
    parser.add_argument("--solvers", nargs="+", choices=(*SOLVERS, "matmul"), default=list(SOLVERS))
    parser.add_argument("--largest-order", type=int, default=2048)
    parser.add_argument(
        "--device", choices=("cpu", "cuda"), default="cuda" if torch.cuda.is_available() else "cpu"
    )
    parser.add_argument("--rival", choices=("torch", "numpy", "none"), default="torch")
    parser.add_argument("--seconds", type=float, default=0.03, help="for each side of each problem")
    parser.add_argument("--workloads", action="store_true")
    parser.add_argument("--orders", nargs="+", type=int, default=[])
    parser.add_argument("--driver", help="of torch.linalg.lstsq")
    parser.add_argument("--all", action="store_true", help="print the problems that we win too")
    args = parser.parse_args()
    if args.rival == "numpy" and args.device != "cpu":
        parser.error("NumPy needs --device cpu")

    rng = random.Random(args.seed)
    torch.manual_seed(args.seed)
    drawn = [draw(rng, args.solvers, args.largest_order) for _ in range(args.count)]
    squares = [Problem(solver, "float64", ((1, n, n),)) for solver in args.solvers for n in args.orders]
    fixed = WORKLOADS if args.workloads else squares
    ours, rival = (eigentile, np.linalg) if args.rival == "numpy" else (eigentile.torch, torch.linalg)
    ratios = []
    print("| Solver | Type | Shapes | ms | rival | ratio |\n|---|---|---|--:|--:|--:|")
    for problem in fixed or drawn:
        operands: list[list[Any]] = list(operands_of(problem, args.device))
        if args.rival == "numpy":
            operands = [[x.numpy() for x in each] for each in operands]
        own = seconds_of(call_of(ours, problem, operands, args.driver), args.device, args.seconds)
        if args.rival == "none":
            print(f"| {problem} | {milliseconds(own)} | | |", flush=True)
            continue
        try:
            other = seconds_of(call_of(rival, problem, operands, args.driver), args.device, args.seconds)
        except RuntimeError:  # as cuSOLVER raises for some long batches
            print(f"| {problem} | {milliseconds(own)} | fails | |", flush=True)
            continue
        if args.device == "cpu" and torch.get_num_threads() > 1:
            time.sleep(SPINNING_SECONDS)
        if args.rival == "numpy" and other < LEAST_NUMPY_SECONDS:
            continue
        ratios.append(other / own)
        if args.all or fixed or ratios[-1] < LEAST_RATIO:
            print(
                f"| {problem} | {milliseconds(own)} | {milliseconds(other)} | {ratios[-1]:.2f} |", flush=True
            )
    if ratios:
        held = sum(ratio >= LEAST_RATIO for ratio in ratios)
        print(
            f"\n{held} of {len(ratios)} at {LEAST_RATIO} or more; geometric mean {geometric_mean(ratios):.2f}"
        )


if __name__ == "__main__":
    main()
