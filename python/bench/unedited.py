#!/usr/bin/env python3
"""Times programs that know nothing of eigentile, as they are and under `python -m eigentile`.

They are the optimisers of the package pytorch_optimizer, on a GPU if there is one, and four copies of a loop
over numpy.linalg.eigh. Each run prints its seconds and a result, which is compared between the two.
"""

import argparse
import os
import subprocess
import sys
from statistics import geometric_mean

COPIES = 4

# SOAP amplifies rounding errors. More examples than features, and new ones at each step, limit that.
TRAINING = """
import statistics, sys, time
import pytorch_optimizer, torch

name, width = sys.argv[1], int(sys.argv[2])
torch.manual_seed(0)
torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
model = torch.nn.Sequential(
    torch.nn.Linear(width, width), torch.nn.GELU(), torch.nn.Linear(width, width)
)
options = {"SOAP": {"precondition_frequency": 1}, "Shampoo": {"preconditioning_compute_steps": 1}}[name]
optimizer = getattr(pytorch_optimizer, name)(model.parameters(), lr=1e-3, **options)
times = []
for _ in range(6):
    optimizer.zero_grad()
    x = torch.randn(4 * width, width)
    loss = torch.nn.functional.mse_loss(model(x), torch.sin(x.roll(1, 1)))
    loss.backward()
    torch.cuda.is_available() and torch.cuda.synchronize()
    start = time.perf_counter()
    optimizer.step()
    torch.cuda.is_available() and torch.cuda.synchronize()
    times.append(time.perf_counter() - start)
print(statistics.median(times[2:]), loss.item())
"""

LOOP = """
import sys, time
import numpy as np

order, seconds = int(sys.argv[1]), float(sys.argv[2])
a = np.random.default_rng(0).standard_normal((order, order))
a += a.T
np.linalg.eigh(a)
calls, start = 0, time.perf_counter()
while time.perf_counter() - start < seconds:
    calls, largest = calls + 1, np.linalg.eigh(a).eigenvalues[-1]
print((time.perf_counter() - start) / calls, largest)
"""


def run(program: list[str], switch: list[str], copies: int, variables: dict[str, str]) -> tuple[float, float]:
    """The copies' mean seconds, and the first one's result."""
    command = [sys.executable, *switch, "-c", *program]
    started = [
        subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE) for _ in range(copies)
    ]
    outputs = [process.communicate()[0].split() for process in started]
    if any(process.returncode for process in started):
        sys.exit("a program has failed")
    return geometric_mean(float(seconds) for seconds, _ in outputs), float(outputs[0][1])


def compare(
    title: str, program: list[str], copies: int, as_it_is: dict[str, str], under_switch: dict[str, str]
) -> None:
    """The last two are each side's environment variables."""
    plain, expected = run(program, [], copies, as_it_is)
    switched, result = run(program, ["-m", "eigentile"], copies, under_switch)
    times = f"{1e3 * plain:,.1f} | {1e3 * switched:,.1f} | **{plain / switched:.2f}**"
    print(f"| {title} | {times} | {abs(result / expected - 1):.0e} |", flush=True)


def main() -> None:
    programs = ["SOAP", "Shampoo", "loop"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=programs, default=programs)
    parser.add_argument("--width", type=int, default=2048, help="of the network's two layers")
    parser.add_argument("--order", type=int, default=1024, help="of the loop's matrix")
    parser.add_argument("--seconds", type=float, default=3, help="of the loop")
    args = parser.parse_args()
    print(
        "| Program | As it is, ms | Under the switch | Ratio | Change of its result |\n|---|--:|--:|--:|--:|"
    )
    for name in args.programs:
        if name == "loop":
            threads = max(len(os.sched_getaffinity(0)) // COPIES, 1)
            title = f"`eigh` of order {args.order} in {COPIES} processes, against {threads} threads each"
            program = [LOOP, str(args.order), str(args.seconds)]
            # NumPy has no GPU, so its loop gets none from us either.
            compare(title, program, COPIES, {"OMP_NUM_THREADS": str(threads)}, {"EIGENTILE_GPUS": "none"})
        else:
            title = f"a step of {name} that refreshes, on layers of {args.width} × {args.width}"
            compare(title, [TRAINING, name, str(args.width)], 1, {}, {})


if __name__ == "__main__":
    main()
