#!/usr/bin/env python3
"""Measures what Python adds to a call, and vmap to a batched one, and prints Markdown tables.

The base is the binding's own call, with its operand exported and all its options prepared beforehand.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack

import eigentile.torch
from eigentile import _core
from eigentile.torch._memory import Allocator

# On a GPU the smaller is one task, and the larger a graph with its workspace.
ORDERS = {"cpu": [4], "cuda": [4, 32]}
VMAP_SHAPES = {
    "cpu": [(100, 32, 32), (1000, 8, 8), (1000, 64, 64)],
    "cuda": [(10_000, 32, 32), (1000, 200, 200), (10_000, 200, 200)],
}
IDLE_VMAP = torch.vmap(lambda a: torch.return_types.linalg_eigh((a, a)))  # type: ignore[attr-defined]

Loop = Callable[[int], None]


def take_turns(loops: list[Loop], repeats: int, rounds: int) -> list[list[float]]:
    """Seconds a call, for each loop and round. A change in the machine's speed meets them all."""
    times: list[list[float]] = [[] for _ in loops]
    for _ in range(rounds):
        for loop, own in zip(loops, times, strict=True):
            loop(1)  # to warm the caches
            start = time.perf_counter()
            loop(repeats)
            own.append((time.perf_counter() - start) / repeats)
    return times


def in_python(function: Callable[[Any], object], a: object, repeats: int) -> None:
    for _ in range(repeats):
        function(a)


def bare_call(a: torch.Tensor) -> Callable[[object], object]:
    memory = Allocator(on_gpu=True) if a.is_cuda else None
    call = _core.Call(stay_on_host=True, memory=memory, lends_workspace=a.is_cuda)
    routine, operands = _core.Routine("eigh", False), (_core.Operand.on_gpu(to_dlpack(a), a.get_device()),)
    return lambda _: _core.solve(routine, operands, call)


def print_overheads(device: str, order: int, rounds: int) -> None:
    a = torch.randn(order, order, device=device)
    calls: dict[str, tuple[Callable[[Any], object], object]] = {
        "`eigentile.torch.eigh`": (eigentile.torch.eigh, a),
        "`eigentile.torch.eigh`, with autograd": (eigentile.torch.eigh, a.clone().requires_grad_()),
        "`eigentile.eigh` of a tensor": (eigentile.eigh, a),
    }
    if device == "cpu":
        eigentile.set_single_precision(True)  # as the other calls are
        calls["`eigentile.eigh` of a NumPy array"] = (eigentile.eigh, a.numpy())
    loops: list[Loop] = [
        partial(in_python, bare_call(a), None),
        *(partial(in_python, *call) for call in calls.values()),
    ]
    bare, *times = take_turns(loops, 40, 10 * rounds)
    print(f"| Order {order} on {device} | best, µs | added, best | median |\n|---|--:|--:|--:|")
    print(f"| The binding alone | {1e6 * min(bare):.1f} | | |")
    for name, own in zip(calls, times, strict=True):
        usual = median(ours - theirs for ours, theirs in zip(own, bare, strict=True))
        print(f"| {name} | {1e6 * min(own):.1f} | {1e6 * (min(own) - min(bare)):.1f} | {1e6 * usual:.1f} |")


def beside_an_idle_vmap(a: torch.Tensor) -> object:
    """The batched call, and PyTorch's wrapper around a function that does nothing: no rule can cost less."""
    return eigentile.torch.eigh(a), IDLE_VMAP(a)


def print_vmap(device: str, rounds: int) -> None:
    print(f"| eigh on {device} | batched, ms | vmap, ms | ratio | least possible |\n|---|--:|--:|--:|--:|")
    for shape in VMAP_SHAPES[device]:
        a = torch.randn(shape, device=device)
        functions = (eigentile.torch.eigh, torch.vmap(eigentile.torch.eigh), beside_an_idle_vmap)
        times = take_turns([partial(in_python, function, a) for function in functions], 1, rounds)
        batched, mapped, least = map(min, times)
        sizes = "×".join(map(str, shape))
        both = f"{1e3 * batched:.2f} | {1e3 * mapped:.2f}"
        print(f"| {sizes} | {both} | {mapped / batched:.2f} | {least / batched:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    rounds = parser.parse_args().rounds
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        for order in ORDERS[device]:
            print_overheads(device, order, rounds)
            print()
        print_vmap(device, rounds)
        print()


if __name__ == "__main__":
    main()
