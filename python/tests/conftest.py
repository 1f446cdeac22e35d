import os

import pytest
from hypothesis import HealthCheck, settings

import eigentile
from eigentile._build import CUDA_MAJOR

# Or JAX would take three quarters of the GPU from the other frameworks.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") is None:
        return
    if CUDA_MAJOR is None:
        pytest.skip("built without CUDA")
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("no GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture(autouse=True)
def default_settings():
    yield
    eigentile.set_cpu_budget("auto")
    eigentile.set_gpus("auto")
    eigentile.set_single_precision(False)
