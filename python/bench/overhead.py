#!/usr/bin/env python3
"""Measures what Python adds to a call, and vmap to a batched one, and prints Markdown tables.

The C++ call's time is taken as that of the bare binding, less the binding's time on an empty batch of
host data. That is too little if anything, so what Python adds is an upper bound.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import torch
from torch.utils.dlpack import to_dlpack

import eigentile.torch
from eigentile import _core, _gpu_memory


def best_times(calls: list[Callable[[], object]], repeats: int, rounds: int) -> list[float]:
    """Seconds a call. The calls take turns, so that a change in the machine's speed meets them all."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for i, call in enumerate(calls):
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            best[i] = min(best[i], (time.perf_counter() - start) / repeats)
    return best


def bare(a: torch.Tensor) -> Callable[[], object]:
    """With the library's own memory pool, as in C++."""
    call = _core.Call(False, stay_on_host=True)

    def run() -> object:
        _gpu_memory.use_allocator(None)
        return _core.eigh(to_dlpack(a), False, True, call)

    return run


def print_overheads(device: str, rounds: int) -> None:
    a = torch.randn(4, 4, device=device)
    calls: dict[str, Callable[[], object]] = {
        "`eigentile.torch.eigh`": partial(eigentile.torch.eigh, a),
        "`eigentile.torch.eigh`, with autograd": partial(eigentile.torch.eigh, a.clone().requires_grad_()),
        "`eigentile.eigh` of a tensor": partial(eigentile.eigh, a),
    }
    if device == "cpu":
        calls["`eigentile.eigh` of a NumPy array"] = partial(eigentile.eigh, a.numpy())
    binding, empty, *times = best_times(
        [bare(a), bare(torch.empty(0, 4, 4)), *calls.values()], 20, 10 * rounds
    )
    print(f"| Order 4 on {device} | µs | added to C++, at most |\n|---|--:|--:|")
    for name, seconds in zip(calls, times, strict=True):
        print(f"| {name} | {1e6 * seconds:.1f} | {1e6 * (seconds - binding + empty):.1f} |")


def print_vmap(device: str, rounds: int) -> None:
    print(f"| eigh on {device} | batched, ms | vmap, ms | ratio |\n|---|--:|--:|--:|")
    for shape in (
        [(1000, 8, 8), (1000, 64, 64)] if device == "cpu" else [(10_000, 32, 32), (10_000, 200, 200)]
    ):
        a = torch.randn(shape, device=device)
        functions = (eigentile.torch.eigh, torch.vmap(eigentile.torch.eigh))
        batched, mapped = best_times([partial(function, a) for function in functions], 1, rounds)
        sizes = "×".join(map(str, shape))
        print(f"| {sizes} | {1e3 * batched:.2f} | {1e3 * mapped:.2f} | {mapped / batched:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    rounds = parser.parse_args().rounds
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        for table in (print_overheads, print_vmap):
            table(device, rounds)
            print()


if __name__ == "__main__":
    main()
