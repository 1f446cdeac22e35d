"""PyTorch's own sample inputs for each operator that reaches a patched kernel. Run by upstream.py."""

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves

from eigentile._patch import tally

LINALG = "cond eig eigh eigvals eigvalsh lstsq matrix_norm matrix_rank norm pinv qr svd svdvals"
NAMES = {f"linalg.{name}" for name in LINALG.split()} | {
    "norm",
    "pca_lowrank",
    "pinverse",
    "qr",
    "svd",
    "svd_lowrank",
}


def without_signs(name, parts):
    if name in ("linalg.eig", "linalg.eigvals"):
        return [parts[0].abs().sort().values]
    if name in ("linalg.svd", "svd") and parts[0].shape[-1] != parts[2].shape[-1 if name == "svd" else -2]:
        return [parts[1]]
    return [x.abs() for x in parts] if name.endswith(("eigh", "qr", "svd", "lowrank")) else parts


def strides(x):
    steps = [step for step, size in zip(x.stride(), x.shape, strict=True) if size > 1 and x.numel()]
    return sorted(range(len(steps)), key=steps.__getitem__)


@pytest.mark.parametrize("device", ["cpu", "cuda"][: 1 + torch.cuda.is_available()])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.complex64, torch.complex128])
@pytest.mark.parametrize("op", [op for op in op_db if op.name in NAMES], ids=lambda op: op.formatted_name)
def test_samples(op, dtype, device, monkeypatch):
    if not op.supports_dtype(dtype, device):
        pytest.skip("PyTorch has no such form")
    for sample in op.sample_inputs(device, dtype):
        results = []
        for is_on in (True, False):
            monkeypatch.setattr(tally, "is_on", is_on)
            results.append(tree_leaves(op(sample.input, *sample.args, **sample.kwargs)))
        ours, theirs = results
        assert [(x.shape, x.dtype, strides(x)) for x in ours] == [
            (x.shape, x.dtype, strides(x)) for x in theirs
        ]
        tolerance = torch.finfo(dtype).eps ** 0.5 * 10
        torch.testing.assert_close(
            without_signs(op.name, ours),
            without_signs(op.name, theirs),
            rtol=tolerance,
            atol=tolerance,
            equal_nan=True,
        )
