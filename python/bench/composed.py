#!/usr/bin/env python3
"""Times the solvers that are made of eigh and the SVD, each beside the call that bounds it from below."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial

import torch
from sweep import milliseconds, seconds_of

import eigentile.torch as linalg

TOP = 128

Call = Callable[[], object]


def calls_of(order: int, dtype: torch.dtype, device: str) -> Iterator[tuple[str, int, Call, str, Call]]:
    """The name, the order and the call, and the name and the call of its base. The input is Gaussian."""

    def operands(n: int) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        a = torch.randn(n, n, dtype=dtype, device=device)
        return a, a + a.mT, a @ a.mT / n + torch.eye(n, dtype=dtype, device=device)

    a, symmetric, definite = operands(order)
    eigh = partial(linalg.eigh, symmetric)
    yield "generalized `eigh`", order, partial(eigh, b=definite), "`eigh`", eigh
    yield "`polar`", order, partial(linalg.polar, a), "`svd`", partial(linalg.svd, a)

    n = 2 * order
    a, symmetric, definite = operands(n)
    top = partial(linalg.eigh, symmetric, subset_by_index=(n - TOP, n - 1))
    yield f"`eigh`, the top {TOP}", n, top, "`eigvalsh`", partial(linalg.eigvalsh, symmetric)
    yield f"`svd`, the top {TOP}", n, partial(linalg.svd, a, k=TOP), "`svdvals`", partial(linalg.svdvals, a)
    root = partial(linalg.matrix_powerh, definite, -0.25)
    yield "`matrix_powerh`", n, root, "`eigh`", partial(linalg.eigh, definite)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--order", type=int, default=4096, help="subsets and powers are of twice this")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each call")
    args = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print("| Call | Order | Over the time of | fp32: ms | ratio | fp64: ms | ratio |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for row in zip(*(calls_of(args.order, t, device) for t in (torch.float32, torch.float64)), strict=True):
        name, order, _, base_name, _ = row[0]
        cells = ""
        for _, _, call, _, base in row:
            own, least = (seconds_of(each, device, args.seconds) for each in (call, base))
            cells += f" {milliseconds(own)} | {own / least:.2f} |"
        print(f"| {name} | {order} | {base_name} |{cells}", flush=True)


if __name__ == "__main__":
    main()
