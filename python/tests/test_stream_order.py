"""Calls that do not wait for the GPU, and CUDA graphs of them."""

import numpy as np
import pytest

import eigentile
from support import assert_close, hermitian, random

torch = pytest.importorskip("torch")
ours = eigentile.torch
pytestmark = pytest.mark.gpu

CALLS = {
    "eigh_ex": lambda a: eigentile.eigh_ex(a),
    "eigh": lambda a: eigentile.eigh(a),
    "eigvalsh_ex": lambda a: eigentile.eigvalsh_ex(a),
    "eig_ex": lambda a: eigentile.eig_ex(a[..., :40, :40]),
    "svd_ex": lambda a: eigentile.svd_ex(a),
    "qr_ex": lambda a: eigentile.qr_ex(a),
    "qr_raw": lambda a: eigentile.qr(a, "raw"),
    "lstsq_ex": lambda a: eigentile.lstsq_ex(a[..., 1:], a[..., :1]),
    "lstsq": lambda a: eigentile.lstsq(a[..., 1:], a[..., :1]),
    "matmul": lambda a: [eigentile.matmul(a, a)],
}
SHAPES = [(8, 8), (400, 400), (30, 50, 50)]


def on_gpu(shape, seed=0):
    return torch.from_numpy(hermitian(shape, np.float32) + random(shape, np.float32, seed)).cuda()


def same_bits(these, those):
    return all(torch.equal(x, y) for x, y in zip(these, those, strict=True))


def captured(function, *args):
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        function(*args)
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        results = function(*args)
    return graph, results


@pytest.mark.parametrize("name", [name for name in CALLS if name.endswith("_ex") or name == "matmul"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_call_returns_before_its_input_exists(name, shape):
    source = on_gpu(shape)
    expected, a = CALLS[name](source), torch.full_like(source, torch.nan)
    a.copy_(a.clone())  # The first launch of a kernel may wait for the GPU.
    torch.cuda.synchronize()
    torch.cuda._sleep(600_000_000)
    (slept := torch.cuda.Event()).record()
    a.copy_(source)
    results = CALLS[name](a)
    assert not slept.query()
    assert same_bits(results, expected)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("shape", SHAPES)
def test_pytorch_replays_a_call_with_new_input(name, shape):
    a = on_gpu(shape)
    graph, results = captured(CALLS[name], a)
    a.copy_(on_gpu(shape, seed=1))
    graph.replay()
    assert same_bits(results, CALLS[name](a))
    if name != "matmul":
        a.fill_(torch.nan)
        graph.replay()
        assert results[0].isnan().all()


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("shape", SHAPES)
def test_cupy_replays_a_call_with_new_input(name, shape):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = cupy.asarray(random(shape, np.float32))
        CALLS[name](a)
        stream.begin_capture()
        results = CALLS[name](a)
        graph = stream.end_capture()
        a.set(random(shape, np.float32, 1))
        expected = CALLS[name](a)
        graph.launch(stream)
        assert all(cupy.array_equal(x, y) for x, y in zip(results, expected, strict=True))


def training_step(a):
    w, v, eigh_info = ours.eigh_ex(a)
    u, s, vh, svd_info = ours.svd_ex(a, full_matrices=False)
    q, r, qr_info = ours.qr_ex(a)
    loss = sum((x * x.detach().roll(1, -1)).sum() for x in (w, v, u, s, vh, q, r))
    return loss.detach(), *torch.autograd.grad(loss, a), eigh_info, svd_info, qr_info


@pytest.mark.parametrize("shape", [(3000, 3000), (64, 100, 100)])
def test_a_training_step_replays_with_the_bits_of_the_eager_one(shape):
    a = torch.from_numpy(random(shape, np.float64)).cuda().requires_grad_()
    graph, results = captured(training_step, a)
    a.detach().copy_(torch.from_numpy(random(shape, np.float64, 1)))
    graph.replay()
    assert same_bits(results, training_step(a))

    a.detach().view(-1)[0] = torch.nan
    graph.replay()
    for info in results[2:]:
        assert info.view(-1).tolist() == [eigentile.Status.NON_FINITE] + [0] * (info.numel() - 1)


@pytest.mark.parametrize("shape", SHAPES[1:])
def test_reduce_overhead_puts_the_solvers_in_its_graph(shape, monkeypatch):
    def step(a):
        return ours.eigh_ex(2 * a)[0], ours.svdvals(a), ours.matmul(*ours.qr(a))

    compiled = torch.compile(step, mode="reduce-overhead", fullgraph=True)
    for _ in range(3):
        compiled(on_gpu(shape))
    a = on_gpu(shape, seed=1)
    expected = step(a)
    monkeypatch.setattr(eigentile._core, "solve", None)
    torch.testing.assert_close(compiled(a), expected)


def test_a_destroyed_stream_does_not_break_later_calls():
    runtime = pytest.importorskip("cupy").cuda.runtime
    a = on_gpu((300, 300))
    expected = ours.eigvalsh(a).cpu()
    for _ in range(3):
        handle = runtime.streamCreate()
        with torch.cuda.stream(torch.cuda.ExternalStream(handle)):
            assert_close(ours.eigvalsh_ex(a)[0].cpu(), expected)
        runtime.streamDestroy(handle)
        assert_close(ours.eigvalsh(a).cpu(), expected)
        eigentile.release_cached_memory()
