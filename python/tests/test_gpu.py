"""Streams, allocators and transfers. The other files run their `device` cases on a GPU too."""

import gc
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import eigentile
from support import assert_close, hermitian, random, run_python

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.gpu

ORDER = 512
VALUES = np.arange(1, ORDER + 1)


def from_torch(array):
    return torch.from_numpy(array).cuda()


def from_cupy(array):
    return pytest.importorskip("cupy").asarray(array)


def from_jax(array):
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU back end")
    return jax.device_put(array).block_until_ready()


@pytest.mark.parametrize("upload", [from_torch, from_cupy, from_jax])
@pytest.mark.parametrize("shape", [(300, 300), (50, 40, 40)])
def test_arrays_stay_on_the_gpu(upload, shape, tmp_path):
    host = hermitian(shape, np.float32)
    a = upload(host)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        w, v = eigentile.eigh(a)
        report = eigentile.last_report()
        others = [*eigentile.svd(a), *eigentile.qr(a), eigentile.matmul(a, a)]
    # The profiler sees every kernel and copy in the process. Little more than statuses may come down.
    profile.export_chrome_trace(str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert any(event.get("cat") == "kernel" for event in events)
    downloads = [event for event in events if event.get("cat") == "gpu_memcpy" and "DtoH" in event["name"]]
    assert sum(event["args"]["bytes"] for event in downloads) < host.nbytes / 100
    if upload is not from_jax:  # whose calls XLA makes
        assert report.cpu_tasks == 0
        assert all(device.bytes_received < host.nbytes / 100 for device in report.devices)
    assert all(type(result) is type(a) and result.device == a.device for result in (w, v, *others))
    assert_close(torch.from_dlpack(w).cpu(), np.linalg.eigvalsh(host))
    assert_close(torch.from_dlpack(others[-1]).cpu(), host @ host)


def test_the_first_call_with_an_empty_cache(tmp_path):
    run_python(
        """
        import torch, eigentile
        w = eigentile.eigvalsh(torch.diag(torch.arange(1024.0, device="cuda")))
        assert torch.allclose(w, torch.arange(1024.0, device="cuda"), atol=1e-2)
        assert eigentile.last_report().cpu_tasks == 0
        """,
        EIGENTILE_CACHE_DIR=str(tmp_path),
    )


def test_pytorchs_stream_is_followed():
    diagonal = from_torch(np.diag(VALUES).astype(np.float32))
    a = torch.empty_like(diagonal)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(100):
            a.fill_(torch.nan)
            torch.cuda._sleep(10_000_000)
            a.copy_(diagonal)
            assert_close(eigentile.torch.eigh(a).eigenvalues.cpu(), VALUES)


SOLVERS = {
    "eigh": lambda a: eigentile.torch.eigh(a),
    "eigh_ex": lambda a: eigentile.torch.eigh_ex(a, "U"),
    "eigvalsh": lambda a: [eigentile.torch.eigvalsh(a)],
    "eig": lambda a: eigentile.torch.eig(a[..., :40, :40]),
    "svd": lambda a: eigentile.torch.svd(a[..., 1:, :], full_matrices=False),
    "qr": lambda a: eigentile.torch.qr(a),
    "lstsq": lambda a: eigentile.torch.lstsq_ex(a[..., 1:], a[..., :1]),
    "matmul": lambda a: [eigentile.torch.matmul(a, a.mT)],
}


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("shape", [(4, 4), (2, 3, 3), (50, 40, 40), (300, 300)])
def test_results_are_ordinary_tensors_that_later_calls_leave_alone(name, dtype, shape):
    a, other = (from_torch(random(shape, dtype, seed)) for seed in (0, 1))
    first, second, _ = SOLVERS[name](a), SOLVERS[name](a), SOLVERS[name](other)
    torch.testing.assert_close(tuple(second), tuple(first), check_stride=True)
    assert all(x.untyped_storage().resizable() and not x._is_view() for x in second)


def test_a_result_waits_for_the_work_on_its_memory():
    a = from_torch(np.diag(VALUES[:32]).astype(np.float32))
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(10):
            freed = [torch.empty_like(a) for _ in range(4)]
            torch.cuda._sleep(10_000_000)
            torch._foreach_add_(freed, torch.nan)
            del freed
            assert_close(eigentile.torch.eigh(a).eigenvectors.cpu(), np.eye(32))


def test_a_repeated_result_is_not_reused_before_a_recorded_stream_has_ended():
    a = from_torch(hermitian((64, 64), np.float32))
    side = torch.cuda.Stream()
    eigentile.torch.eigh(a)
    v = eigentile.torch.eigh(a).eigenvectors
    address = v.data_ptr()
    with torch.cuda.stream(side):
        torch.cuda._sleep(200_000_000)
    v.record_stream(side)
    del v
    assert address not in [x.data_ptr() for x in [torch.empty_like(a) for _ in range(100)]]
    side.synchronize()


def test_repeated_calls_hold_no_memory_even_if_they_fail():
    a = from_torch(hermitian((3, 64, 64), np.float32))
    bad = a * torch.nan
    gc.collect()
    eigentile.release_cached_memory()
    before = torch.cuda.memory_allocated()
    for _ in range(3):
        eigentile.torch.eigh(a)
        with pytest.raises(torch.linalg.LinAlgError):
            eigentile.torch.eigh(bad)
    eigentile.release_cached_memory()
    assert torch.cuda.memory_allocated() == before


def test_a_repeated_problem_that_no_longer_fits_raises_our_error():
    run_python("""
        import pytest, torch, eigentile.torch
        a = torch.ones(8192, 1, device="cuda")
        eigentile.torch.matmul(a, a.T)
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(2**27 / torch.cuda.mem_get_info()[1])
        with pytest.raises(eigentile.OutOfMemory):
            eigentile.torch.matmul(a, a.T)
    """)


def test_cupys_stream_is_followed():
    cupy = pytest.importorskip("cupy")
    diagonal = cupy.asarray(np.diag(VALUES).astype(np.float32))
    a, large = cupy.empty_like(diagonal), cupy.ones((4096, 4096), np.float32)
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(100):
            a.fill(np.nan)
            large.dot(large)
            a[...] = diagonal
            assert_close(eigentile.eigh(a).eigenvalues.get(), VALUES)


def test_cupys_views_and_types():
    cupy = pytest.importorskip("cupy")
    host = random((3, 9, 5), np.int32)
    a = cupy.asarray(host)
    assert_close(eigentile.svdvals(a.astype(float)[::-1, ::-2]).get(), np.linalg.svdvals(host[::-1, ::-2]))
    assert_close(eigentile.lstsq(a[0], [1] * 9)[0].get(), np.linalg.lstsq(host[0], [1] * 9)[0])
    assert eigentile.svdvals_ex([a[0], a[1, :2]])[1].get().tolist() == [0, 0]
    assert eigentile.svd(a[:0]).U.shape == (0, 9, 9)


def test_a_managed_cupy_array_is_solved_on_its_own_gpu():
    cupy = pytest.importorskip("cupy")
    host = hermitian((40, 40))
    with cupy.cuda.Device(cupy.cuda.runtime.getDeviceCount() - 1) as device:
        a = cupy.ndarray(host.shape, host.dtype, cupy.cuda.malloc_managed(host.nbytes))
        a.set(host)
    w = eigentile.eigvalsh(a)
    assert [used.gpu for used in eigentile.last_report().devices if used.tasks] == [device.id]
    assert w.device == device
    assert_close(w.get(), np.linalg.eigvalsh(host))


@pytest.mark.parametrize("name", ["eigh", "svd"])
@pytest.mark.parametrize("order, dtype", [(1100, np.float64), (1536, np.float32), (2048, np.float32)])
def test_the_same_bits_while_another_stream_sorts(name, order, dtype):
    """Sorting keeps shared memory busy, which shows races that a quiet GPU hides."""
    solve, a = getattr(eigentile.torch, name), from_torch(hermitian((order, order), dtype))
    keys = from_torch(random((2048, 2048), np.float32))
    quiet = solve(a)
    sorting, solved = threading.Event(), threading.Event()

    def sort():
        try:
            with torch.cuda.stream(stream := torch.cuda.Stream()):
                while not solved.is_set():
                    for _ in range(4):
                        keys.sort()
                        keys.topk(256)
                    stream.synchronize()
                    sorting.set()
        finally:
            sorting.set()

    with ThreadPoolExecutor(1) as pool:
        neighbour = pool.submit(sort)
        try:
            sorting.wait()
            same = [all(map(torch.equal, solve(a), quiet)) for _ in range(8)]
        finally:
            solved.set()
        neighbour.result()
    assert all(same), same


def test_memory_comes_from_pytorch_and_goes_back():
    a = from_torch(hermitian((1024, 1024), np.float32))
    gc.collect()
    eigentile.release_cached_memory()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    w, v = eigentile.torch.eigh(a)
    assert v.untyped_storage().resizable()
    assert before + v.nbytes <= torch.cuda.memory_allocated() < torch.cuda.max_memory_allocated()
    assert eigentile.memory_usage(0).cached == 0
    del w, v
    assert torch.cuda.memory_allocated() == before


def test_memory_comes_from_cupy_and_goes_back():
    pool = pytest.importorskip("cupy").get_default_memory_pool()
    a = from_cupy(hermitian((1024, 1024), np.float32))
    gc.collect()
    eigentile.release_cached_memory()
    before = pool.used_bytes()
    w, v = eigentile.eigh(a)
    assert pool.used_bytes() >= before + v.nbytes
    del w, v
    assert pool.used_bytes() == before


def test_pytorch_has_reserved_95_percent_of_the_gpu():
    """The result alone is larger than what is left outside PyTorch's pool."""
    run_python("""
        import torch, eigentile.torch
        free, total = torch.cuda.mem_get_info()
        torch.empty(int(0.95 * free), dtype=torch.uint8, device="cuda")
        reserved = torch.cuda.memory_reserved()
        a = torch.diag(torch.arange(2048.0, device="cuda"))
        assert torch.allclose(eigentile.torch.eigh(a).eigenvalues, a.diagonal(), atol=0.05)
        rows = int(0.1 * total) // (4 * 2048)
        product = eigentile.torch.matmul(torch.ones(rows, 1, device="cuda"), a.diagonal()[None])
        assert torch.equal(product[-1], a.diagonal())
        assert torch.cuda.memory_reserved() >= reserved
    """)


def test_threads_with_their_own_streams_and_frameworks():
    host = hermitian((200, 200))
    expected = np.linalg.eigvalsh(host)

    def solve(number):
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(20):
                w = eigentile.eigvalsh(from_cupy(host) if number == 0 else from_torch(host))
                assert_close(w.get() if number == 0 else w.cpu(), expected)

    from_cupy(host)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(solve, range(3)))


def test_cpu_tensors_do_not_use_a_warm_gpu_unless_asked():
    a = torch.from_numpy(hermitian((1500, 1500), np.float32))
    eigentile.warm_up()
    eigentile.torch.eigvalsh(a)
    assert eigentile.last_report().gpu_tasks == 0
    with eigentile.cpu_budget(0):
        assert eigentile.torch.eigvalsh(a).device.type == "cpu"
    assert eigentile.last_report().gpu_tasks > 0


def test_operands_on_two_devices_are_an_error():
    with pytest.raises(RuntimeError):
        eigentile.torch.matmul(torch.eye(2), torch.eye(2, device="cuda"))
