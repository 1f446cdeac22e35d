"""Settings, reports, and living in someone's process."""

import json
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eigentile
from support import assert_close, hermitian, run_python

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


def test_importing_starts_no_thread_and_loads_no_framework_or_driver():
    run_python("""
        import os, sys
        import eigentile
        assert len(os.listdir("/proc/self/task")) == 1
        assert not {"numpy", "torch", "cupy", "jax"} & set(sys.modules)
        assert not any("/dev/nvidia" in os.path.realpath(entry.path) for entry in os.scandir("/proc/self/fd"))
        eigentile.eigh([[1]])
        assert not {"torch", "cupy", "jax"} & set(sys.modules)
    """)


@pytest.mark.parametrize("order", ["eigentile, torch", "torch, eigentile"])
def test_either_import_order_gives_pytorch_its_own_cuda_libraries(order):
    pytest.importorskip("torch")
    run_python(f"""
        import importlib.util, re
        import {order}
        pattern = r"/\\S*/lib(?:cudart|cublas|cublasLt|cusolver|cusparse|nvJitLink)\\.so\\S*"
        libraries = set(re.findall(pattern, open("/proc/self/maps").read()))
        major = eigentile._build.CUDA_MAJOR
        if (torch.version.cuda or "").startswith(f"{{major}}.") and importlib.util.find_spec("nvidia"):
            assert libraries and all("/nvidia/" in path for path in libraries), libraries
        a = 3 * torch.eye(4, device="cuda" if major and torch.cuda.is_available() else "cpu")
        assert torch.allclose(eigentile.eigvalsh(a @ a), torch.linalg.eigvalsh(a) ** 2)
    """)


@needs_two_cores
def test_budget_blocks_nest_and_end():
    eigentile.set_cpu_budget(2)
    with pytest.raises(KeyError), eigentile.cpu_budget(1):
        eigentile.eigh(np.eye(3))
        assert eigentile.last_report().cpu_budget == 1
        with eigentile.cpu_budget("2"):
            assert eigentile.get_cpu_budget() == 2
        assert eigentile.get_cpu_budget() == 1
        raise KeyError
    assert eigentile.get_cpu_budget() == 2


def test_bad_settings_name_their_variable():
    with pytest.raises(ValueError, match="EIGENTILE_CPU_BUDGET"), eigentile.cpu_budget(-1):
        pass
    with pytest.raises(eigentile.InvalidArgument, match="EIGENTILE_GPUS"):
        eigentile.set_gpus([-1])
    eigentile.set_gpus([])
    with eigentile.cpu_budget(0), pytest.raises(eigentile.ResourceError, match="needs a GPU"):
        eigentile.eigh(np.eye(2))


@needs_two_cores
def test_threadpoolctl_limits_the_budget_and_leaves_no_trace():
    threadpoolctl = pytest.importorskip("threadpoolctl")
    eigentile.set_cpu_budget(2)
    (ours,) = (pool for pool in threadpoolctl.threadpool_info() if pool["internal_api"] == "eigentile")
    assert (ours["num_threads"], ours["version"]) == (2, eigentile.__version__)
    with threadpoolctl.threadpool_limits(1):
        assert eigentile.get_cpu_budget() == 1
    assert eigentile.get_cpu_budget() == 2
    eigentile.set_cpu_budget(1)
    assert eigentile.get_cpu_budget() == 1


@needs_two_cores
def test_the_budget_changes_inside_threadpoolctls_limits():
    limits = pytest.importorskip("threadpoolctl").threadpool_limits
    eigentile.set_cpu_budget(2)
    with limits(1):
        eigentile.set_cpu_budget(0)
        assert eigentile.get_cpu_budget() == 0
    assert eigentile.get_cpu_budget() == 0
    eigentile.set_cpu_budget(1)
    assert eigentile.get_cpu_budget() == 1

    with limits(2):
        with limits(1):
            assert eigentile.get_cpu_budget() == 1
        assert eigentile.get_cpu_budget() == 2
    assert eigentile.get_cpu_budget() == 1

    # Blocks of different threads end in any order.
    with eigentile.cpu_budget(2):
        limit = limits(1)
    limit.restore_original_limits()
    assert eigentile.get_cpu_budget() == 1


@needs_two_cores
def test_set_cpu_budget_replaces_a_limit_that_never_ends():
    pytest.importorskip("threadpoolctl")
    run_python("""
        import eigentile, threadpoolctl
        threadpoolctl.threadpool_limits(1)
        eigentile.set_cpu_budget(2)
        assert eigentile.get_cpu_budget() == 2
    """)


@needs_two_cores
@pytest.mark.parametrize("first", ["import eigentile", "pass"])
def test_pytorchs_threads_cap_the_automatic_budget(first):
    pytest.importorskip("torch")
    run_python(
        f"""
        {first}
        import torch
        default = torch.get_num_threads()
        torch.set_num_threads(1)
        import eigentile.torch

        def budgets():
            found = set()
            for solve in (lambda: eigentile.eigh([[1]]), lambda: eigentile.torch.eigh(torch.eye(1))):
                solve()
                found.add(eigentile.last_report().cpu_budget)
            return found | {{eigentile.get_cpu_budget()}}

        with eigentile.cpu_budget("100%"):
            (whole,) = budgets()
        assert default == 1 or budgets() == {{1}}
        with eigentile.cpu_budget(2):
            assert budgets() == {{2}}
        torch.set_num_threads(default)
        assert budgets() == {{whole}}
    """,
        OMP_NUM_THREADS="",
        MKL_NUM_THREADS="",
    )


@needs_two_cores
@pytest.mark.parametrize(
    "environment", [{"OMP_NUM_THREADS": "1", "TORCHELASTIC_RUN_ID": "0"}, {"MKL_NUM_THREADS": "1"}]
)
def test_threads_that_pytorch_started_with_cap_nothing(environment):
    pytest.importorskip("torch")
    run_python(
        """
        import eigentile
        whole = eigentile.get_cpu_budget()
        import torch
        eigentile.eigh(torch.eye(2))
        assert eigentile.last_report().cpu_budget == whole
    """,
        **environment,
    )


def test_pytorchs_default_is_a_thread_for_each_physical_core(tmp_path, monkeypatch):
    from eigentile import _torch_threads

    for cpu in range(16):
        (topology := tmp_path / f"cpu{cpu}/topology").mkdir(parents=True)
        (topology / "thread_siblings_list").write_text(f"{cpu % 8},{cpu % 8 + 8}\n")
    monkeypatch.setattr(_torch_threads, "_CPUS", tmp_path)
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2, 8, 9, 10})

    def defaults(**environment):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", environment)
            return _torch_threads._default_threads.__wrapped__()

    assert defaults() == {3, 8}
    assert defaults(OMP_NUM_THREADS="6,2") == {3, 6}
    assert defaults(OMP_PROC_BIND="true") == {8}


def test_the_report_and_the_memory_figures():
    eigentile.set_gpus("none")
    eigentile.reset_peak_memory()
    eigentile.eigvalsh(hermitian((200, 200)))
    report = eigentile.last_report()
    assert report.cpu_tasks == sum(stage.cpu_tasks for stage in report.stages) > 0
    assert [device.gpu for device in report.devices] == [None]
    assert report.reason in str(report)
    usage = eigentile.memory_usage()
    assert usage.peak >= usage.in_use + 200 * 200 * 8
    assert usage.cached > 0
    eigentile.release_cached_memory()
    assert eigentile.memory_usage().cached == 0


def test_a_trace(tmp_path):
    eigentile.set_trace(tmp_path / "trace.json")
    try:
        eigentile.eigh(hermitian((50, 50)))
        with open(eigentile.write_trace()) as file:
            assert "eigh" in json.dumps(json.load(file))
    finally:
        eigentile.set_trace(None)


def solve(seed):
    a = hermitian((150, 150), seed=seed)
    assert_close(eigentile.eigh(a).eigenvalues, np.linalg.eigvalsh(a))
    return seed


def test_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, range(16))) == list(range(16))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method):
    solve(0)
    with multiprocessing.get_context(method).Pool(2) as pool:
        children = pool.map_async(solve, range(4))
        solve(5)
        assert children.get(timeout=120) == list(range(4))


def test_other_threads_run_during_a_call():
    """The library holds workspace only during a call, so a thread that sees some had the GIL then."""
    a = hermitian((500, 500))
    idle = eigentile.memory_usage().in_use
    seen = threading.Event()

    def work():
        for _ in range(200):
            if not seen.is_set():
                eigentile.eigvalsh(a)

    worker = threading.Thread(target=work)
    worker.start()
    while worker.is_alive() and not seen.wait(0.001):
        if eigentile.memory_usage().in_use >= idle + a.nbytes:
            seen.set()
    worker.join()
    assert seen.is_set()


# Its argument is a problem that takes minutes on the one core that it gets.
LONG_CALL = """
    import os, signal, threading, time
    import numpy as np
    import eigentile

    eigentile.set_gpus("none")
    eigentile.set_cpu_budget(1)
    rng = np.random.default_rng(0)
    problem = {}

    def wait_until_it_runs():
        while eigentile.memory_usage().in_use == 0:
            time.sleep(0.01)
        time.sleep(0.2)
"""


@pytest.mark.parametrize(
    "problem", ["rng.random((6000, 6000))", "np.broadcast_to(rng.random((200, 200)), (50000, 200, 200))"]
)
def test_ctrl_c_stops_a_call_and_the_next_one_works(problem):
    run_python(
        LONG_CALL.format(problem)
        + """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=lambda: (wait_until_it_runs(), os.kill(os.getpid(), signal.SIGINT))).start()
    try:
        eigentile.svdvals(problem)
    except KeyboardInterrupt:
        assert time.process_time() < 20, "it ran to its end"
    else:
        raise AssertionError("no KeyboardInterrupt")
    assert eigentile.memory_usage().in_use == 0
    assert eigentile.svdvals([[3]]) == 3
    """
    )


def test_python_exits_cleanly_while_a_daemon_thread_is_in_a_call():
    process = run_python(
        LONG_CALL.format("rng.random((6000, 6000))")
        + """
    threading.Thread(target=eigentile.svdvals, args=[problem], daemon=True).start()
    wait_until_it_runs()
    """
    )
    assert process.stderr == ""
