"""The commands behind the published figures, and running them."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from string import Template

ROOT = Path(__file__).resolve().parents[2]

_BATCH_ORDERS = (2, 3, 4, 8, 16, 17, 24, 32, 33, 48, 64, 65, 96, 128, 129, 192, 256, 257, 384, 512)
_ON_GPU = "$bench --on gpu --repeats 1"
_NEWEST = "env LD_PRELOAD=$cusolver"
_RANKS = "mpirun --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 -x EIGENTILE_GPUS=none -n"

# A run's commands start in the folder of results. What they print goes to NAME.txt there.
RUNS = {
    "gpu": [
        f"{_NEWEST} {_ON_GPU} --seconds 0.15 --stages --save gpu.csv all",
        "grep -E '^(work|(eigh|qr|svd),f)' gpu.csv >orders.csv",
    ],
    "toolkit": [f"{_ON_GPU} --seconds 0 --save toolkit.csv eigh,qr,svd:f32,f64:1024,4096,8192"],
    "batches": [
        f"{_NEWEST} {_ON_GPU} --seconds 0.05 --save batches.csv batches",
        f"{_NEWEST} {_ON_GPU} --seconds 0.02 --save batch-orders.csv eigh:f32:"
        + ",".join(f"{order}@528" for order in _BATCH_ORDERS),
    ],
    "optimisers": ["$python/sweep.py --device cuda --workloads"],
    "sweep": ["$python/sweep.py --device cuda --seed 31 --count 300 --seconds 0.01"],
    "eig": ["$python/sweep.py --device cuda --solvers eig --orders 512 1024 2048"],
    "composed": ["$python/composed.py"],
    "libraries": ["$python/workloads.py shared broadcast skinny --seconds 0.4 --timeout 2.5"],
    "overhead": ["$python/overhead.py --rounds 12"],
    "unedited": ["$python/unedited.py"],
    "mkl": [
        "$python/sweep.py --device cpu --seconds 0.15 --solvers qr eigh svd lstsq "
        "--orders 128 256 512 1024 2048 4096"
    ],
    "openblas": ["$bench --repeats 1 --save openblas.csv qr,eigh,svd:f64:8,256,2048"],
    "numpy": [
        "taskset --cpu-list $cpu $python/sweep.py --device cpu --rival numpy --seed 31 --largest-order 512 "
        "--seconds 0.01"
    ],
    "placement": ["$bench --on both --seconds 0.3 --save placement.csv qr,eigh,svd:f64:8,32,64,128,256,1024"],
    "matmul": [
        "$bench matmul --on gpu broadcast inner inner-columns tall square",
        "$bench matmul --on gpu --lengths 100000000 --widths 1,3,8 inner",
        "$bench matmul --on both inner inner-columns",
    ],
    "sharing": ["$bench share throughput openblas lone gpu reaction --factors 1,2 --seconds 1.5"],
    "shares": ["$bench share timeline --seconds 1 --save shares.csv"],
    "streaming": ["$bench gpus qr --order 16384 --host-data --memory 512MiB"],
    "task-times": [
        "$bin/eigentile-time-tasks --order 24576 --save task-times.saved qr batch",
        "$bin/eigentile-time-tasks --order 24576 --save task-times.saved --append --gpus 1,4 eigh svd",
    ],
    "simulation": ["$bin/eigentile-simulate --order 24576 --times task-times.saved qr eigh svd batch"],
    "ranks": [
        f"{_RANKS} 1 $bin/eigentile-bench-mpi --order 8192 --sides ours",
        f"{_RANKS} 4 $bin/eigentile-bench-mpi --order 8192 --sides ours",
        f"{_RANKS} 4 $bin/eigentile-bench-mpi --order 4096 --sides ours",
    ],
    "scalapack": [
        f"{_RANKS} $cores $bin/eigentile-bench-mpi {options} --blocks 64"
        for options in (
            "qr eigh --order 8192 --sides scalapack --grid-rows 2,4",
            "svd --order 2560 --sides scalapack --grid-rows 4",
            "eigh --order 8192 --sides elpa --grid-rows 4 --elpa-stages 1",
        )
    ],
}


def describe_machine() -> str:
    with open("/proc/cpuinfo") as lines:
        cpu = next(line.partition(": ")[2].strip() for line in lines if line.startswith("model name"))
    query = "nvidia-smi --query-gpu=name --format=csv,noheader --id=0"
    status, gpu = subprocess.getstatusoutput(query)
    return f"{len(os.sched_getaffinity(0))} logical CPUs of {cpu}" + (
        f", and an {gpu}" if status == 0 else ""
    )


def measure(name: str, results: Path, programs: Path, cusolver: Path | None) -> bool:
    """Whether every command passed its checks. Only then is NAME.machine written, which publishing needs."""
    cpus = os.sched_getaffinity(0)
    words = {
        "bin": shlex.quote(str(programs)),
        "bench": shlex.quote(str(programs / "eigentile-bench")),
        "python": shlex.join([sys.executable, str(ROOT / "python/bench")]),
        "cusolver": shlex.quote(str(cusolver or "")),
        "cores": len(cpus),
        "cpu": max(cpus),
    }
    machine = results / f"{name}.machine"
    machine.unlink(missing_ok=True)
    start = time.monotonic()
    with (results / f"{name}.txt").open("w") as output:
        statuses = [
            subprocess.call(Template(command).substitute(words), shell=True, cwd=results, stdout=output)
            for command in RUNS[name]
        ]
    if not any(statuses):
        machine.write_text(describe_machine())
    print(f"{name}: {'FAILED' if any(statuses) else 'done'} in {time.monotonic() - start:.0f} s", flush=True)
    return not any(statuses)
