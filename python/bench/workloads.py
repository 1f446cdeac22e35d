#!/usr/bin/env python3
"""Times eigentile beside torch.linalg, CuPy and NumPy on the same input, and prints a Markdown table.

Each cell runs in processes of its own. A time is the wall time over the calls that they finish together,
after one call to warm up; a first call that outlasts --seconds ten times over is itself the measurement.
Every result is checked on a sample, in double precision.
"""

import argparse
import json
import os
import select
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np

LIBRARIES = ("eigentile", "cuSOLVER", "MAGMA", "CuPy", "NumPy")
HEADINGS = {"cuSOLVER": "torch, cuSOLVER", "MAGMA": "torch, MAGMA"}
TOLERANCE = 1e-3
START_SECONDS = 120

Shapes = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Workload:
    title: str
    function: str
    shapes: Shapes
    small_shapes: Shapes
    processes: int = 1
    on_host: bool = False
    transposes_first: bool = False


WORKLOADS = {
    "shared": Workload("eigh in four processes", "eigh", ((1024, 1024),), ((96, 96),), processes=4),
    "batch": Workload("eigh", "eigh", ((10_000, 200, 200),), ((10, 40, 40),)),
    "broadcast": Workload(
        "matmul",
        "matmul",
        ((128, 1024, 1, 1, 27), (1, 1, 160, 27, 27)),
        ((4, 8, 1, 1, 27), (1, 1, 5, 27, 27)),
    ),
    "skinny": Workload(
        "AᵀB of host data",
        "matmul",
        ((1_000_000, 3),) * 2,
        ((9999, 3),) * 2,
        on_host=True,
        transposes_first=True,
    ),
    "loop": Workload("QR in a loop", "qr", ((8192, 8192),), ((200, 100),)),
}


@dataclass(frozen=True)
class Library:
    linalg: Any
    upload: Callable[[Any], Any] = np.asarray
    download: Callable[[Any], Any] = np.asarray
    wait: Callable[[], None] = lambda: None


def load_library(name: str, on_gpu: bool) -> Library:
    """Raises ImportError for one that cannot run here."""
    if name == "NumPy":
        return Library(np.linalg)
    if name == "eigentile" and not on_gpu:
        import eigentile

        return Library(eigentile)
    if not on_gpu:
        raise ImportError("no GPU")
    if name == "CuPy":
        import cupy

        namespace = argparse.Namespace(eigh=cupy.linalg.eigh, qr=cupy.linalg.qr, matmul=cupy.matmul)
        return Library(namespace, cupy.asarray, cupy.asnumpy, cupy.cuda.runtime.deviceSynchronize)

    import torch

    linalg: Any = torch.linalg
    if name == "eigentile":
        import eigentile.torch as linalg
    elif name == "MAGMA" and not torch.cuda.has_magma:
        raise ImportError("no MAGMA")
    else:
        torch.backends.cuda.preferred_linalg_library(name.lower())
    return Library(
        linalg, lambda x: torch.from_numpy(x).cuda(), lambda x: x.cpu().numpy(), torch.cuda.synchronize
    )


def make_inputs(workload: Workload, small: bool) -> list[Any]:
    rng = np.random.default_rng(0)
    shapes = workload.small_shapes if small else workload.shapes
    if workload.function == "eigh":
        # A long batch repeats its members, which would take longer to draw than to solve.
        drawn = rng.standard_normal(
            (*np.minimum(shapes[0][:-2], 100).astype(int), *shapes[0][-2:]), np.float32
        )
        return [np.resize(drawn + drawn.swapaxes(-1, -2), shapes[0])]
    inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
    if workload.transposes_first:
        inputs[0] = inputs[0].T
    return inputs


def residual(function: str, inputs: list[Any], result: Any, download: Callable[[Any], Any]) -> float:
    """Of the last member of a batch, relative to its norm."""

    def last(array: Any, rank: int = 2, fetch: Callable[[Any], Any] = download) -> Any:
        return fetch(array[(-1,) * (array.ndim - rank)]).astype(np.float64)

    a, *others = (last(x, fetch=np.asarray) for x in inputs)
    if function == "eigh":
        w, v = last(result[0], 1), last(result[1])
        expected, actual = a, (v * w) @ v.T
    elif function == "qr":
        expected, actual = a[:, -64:], last(result[0]) @ last(result[1])[:, -64:]
    else:
        expected, actual = a @ others[0], last(result)
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def wait_for_turn() -> None:
    print("{}", flush=True)
    sys.stdin.readline()


def work(workload: Workload, name: str, options: argparse.Namespace) -> dict[str, Any]:
    """The body of one process. It waits for its turn before the first call, and before the others."""
    library = load_library(name, options.gpu and not (workload.on_host and name == "eigentile"))
    function = getattr(library.linalg, workload.function)
    inputs = make_inputs(workload, options.small)
    resident = [] if workload.on_host else [library.upload(x) for x in inputs]

    def call() -> Any:
        result = function(*resident) if resident else library.download(function(*map(library.upload, inputs)))
        library.wait()
        return result

    library.wait()
    wait_for_turn()
    start = time.perf_counter()
    result = call()
    calls, seconds = 1, time.perf_counter() - start
    error = residual(workload.function, inputs, result, np.asarray if workload.on_host else library.download)
    del result
    if not error < TOLERANCE:
        return {"note": f"wrong by {error:.0e}"}
    wait_for_turn()
    if seconds < 10 * options.seconds or workload.processes > 1:
        calls, seconds, start = 0, 0.0, time.perf_counter()
        while seconds < options.seconds:
            call()
            calls, seconds = calls + 1, time.perf_counter() - start
    return {"rate": calls / seconds}


class Cell:
    """The processes of one library on one workload."""

    def __init__(self, key: str, name: str, options: argparse.Namespace) -> None:
        command = [sys.executable, __file__, key, "--worker", name, "--seconds", str(options.seconds)]
        command += ["--small"] * options.small + ["--gpu"] * options.gpu
        self.processes = [
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
            for _ in range(WORKLOADS[key].processes)
        ]
        self.messages: list[Any] = []

    def listen(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds

        def next_message(process: subprocess.Popen[bytes]) -> Any:
            assert process.stdout is not None
            while select.select([process.stdout], [], [], max(0.0, deadline - time.monotonic()))[0]:
                line = process.stdout.readline()
                if not line or line.startswith(b"{"):  # MAGMA prints advice.
                    return json.loads(line) if line else {"note": "failed"}
            return {"note": f"over {seconds:g} s"}

        self.messages = [next_message(process) for process in self.processes]

    def measure(self, timeout: float) -> float | str:
        """Milliseconds for one call, or why there is no figure."""
        while not any(self.messages):
            for process in self.processes:
                assert process.stdin is not None
                process.stdin.write(b"\n")
            self.listen(timeout)
        self.close()
        notes: list[str] = [message["note"] for message in self.messages if "note" in message]
        return notes[0] if notes else 1e3 / float(sum(message["rate"] for message in self.messages))

    def close(self) -> None:
        for process in self.processes:
            process.kill()
            process.wait()


def measure_row(key: str, options: argparse.Namespace) -> list[float | str]:
    """The cells start together, and then take turns."""
    with ExitStack() as stack:
        cells = [stack.enter_context(closing(Cell(key, name, options))) for name in LIBRARIES]
        for cell in cells:
            cell.listen(START_SECONDS)
        return [cell.measure(options.timeout) for cell in cells]


def describe_machine() -> tuple[bool, str]:
    import eigentile

    text = f"eigentile {eigentile.__version__}, NumPy {np.__version__}, {len(os.sched_getaffinity(0))} cores"
    try:
        import torch
    except ImportError:
        return False, f"{text}, no PyTorch"
    if not torch.cuda.is_available():
        return False, f"{text}, no GPU"
    return True, f"{text}, {torch.cuda.get_device_name()}, PyTorch {torch.__version__}"


def print_table(options: argparse.Namespace) -> None:
    options.gpu, machine = describe_machine()
    print(f"Milliseconds a call in fp32, and in brackets the ratio to eigentile's. {machine}.\n")
    print("| Workload | Shapes | " + " | ".join(HEADINGS.get(name, name) for name in LIBRARIES) + " |")
    print("|---|---|" + "--:|" * len(LIBRARIES))
    for key in options.workloads or WORKLOADS:
        workload = WORKLOADS[key]
        times = measure_row(key, options)
        ours = times[0]
        cells = [t if isinstance(t, str) else f"{t:.3g}" if t < 1000 else f"{t:,.0f}" for t in times]
        for i, theirs in enumerate(times):
            if i > 0 and isinstance(ours, float) and isinstance(theirs, float):
                cells[i] += f" ({theirs / ours:.2f})"
        shapes = workload.small_shapes if options.small else workload.shapes
        sizes = " and ".join("×".join(map(str, shape)) for shape in shapes)
        print(f"| {workload.title} | {sizes} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}; by default all")
    parser.add_argument("--small", action="store_true", help="tiny sizes, to try the script")
    parser.add_argument("--seconds", type=float, default=1, help="how long to repeat each call")
    parser.add_argument("--timeout", type=float, default=60, help="when to give up on a call")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    parser.add_argument("--gpu", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not set(options.workloads) <= set(WORKLOADS) or not options.seconds > 0:
        parser.error(f"the workloads are {', '.join(WORKLOADS)}, and --seconds must be positive")
    if options.worker is None:
        return print_table(options)
    try:
        message = work(WORKLOADS[options.workloads[0]], options.worker, options)
    except ImportError as error:
        message = {"note": "not installed" if isinstance(error, ModuleNotFoundError) else str(error)}
    except (MemoryError, RuntimeError) as error:
        if not isinstance(error, MemoryError) and "out of memory" not in str(error):
            raise
        message = {"note": "out of memory"}
    print(json.dumps(message), flush=True)


if __name__ == "__main__":
    main()
