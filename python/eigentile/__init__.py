"""Dense QR, symmetric eigen, SVD and least squares on CPUs and GPUs, with the interface of numpy.linalg.

The functions take NumPy, PyTorch, CuPy and JAX arrays, and return arrays of the same kind on the same device.
The other names of numpy.linalg are NumPy's own. `eigentile.torch` has the interface of torch.linalg.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import _cuda_libraries  # noqa: F401

# isort: split
from ._core import (
    DeviceReport,
    MemoryUsage,
    Report,
    StageReport,
    last_report,
    memory_usage,
    pinned_memory_usage,
    release_cached_memory,
    reset_peak_memory,
)
from ._core import version as __version__
from ._precision import set_single_precision, single_precision
from ._results import EighResult, EigResult, PolarResult, QRResult, Status, SVDResult
from ._settings import (
    cpu_budget,
    get_cpu_budget,
    set_cache_directory,
    set_cpu_budget,
    set_deterministic,
    set_gpu_memory_limit,
    set_gpus,
    set_ledger,
    set_trace,
    warm_up,
    write_trace,
)

if TYPE_CHECKING:
    from ._errors import (
        Error,
        InvalidArgument,
        LinAlgError,
        NonFiniteInput,
        NotPositiveDefinite,
        NumericalError,
        OutOfMemory,
        ResourceError,
    )
    from ._functions import (
        matrix_exph,
        matrix_exph_ex,
        matrix_logh,
        matrix_logh_ex,
        matrix_powerh,
        matrix_powerh_ex,
        matrix_sqrth,
        matrix_sqrth_ex,
        polar,
        polar_ex,
    )
    from ._linalg import (
        eig,
        eig_ex,
        eigh,
        eigh_ex,
        eigvals,
        eigvals_ex,
        eigvalsh,
        eigvalsh_ex,
        lstsq,
        lstsq_ex,
        matmul,
        qr,
        qr_ex,
        svd,
        svd_ex,
        svdvals,
        svdvals_ex,
    )
else:

    def __getattr__(name: str) -> object:
        # These need NumPy, whose import starts the threads of its BLAS.
        if name in __all__:
            solvers = "._functions" if name.startswith(("matrix_", "polar")) else "._linalg"
            module = import_module("._errors" if name[0].isupper() else solvers, __name__)
            return globals().setdefault(name, getattr(module, name))
        if name == "torch":
            return import_module(".torch", __name__)
        if not name.startswith("_") and name in (original := import_module("numpy.linalg")).__all__:
            return globals().setdefault(name, getattr(original, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list({*__all__, *import_module("numpy.linalg").__all__})


__all__ = [
    "matrix_exph",
    "matrix_exph_ex",
    "matrix_logh",
    "matrix_logh_ex",
    "matrix_powerh",
    "matrix_powerh_ex",
    "matrix_sqrth",
    "matrix_sqrth_ex",
    "polar",
    "polar_ex",
    "NotPositiveDefinite",
    "PolarResult",
    "DeviceReport",
    "EigResult",
    "EighResult",
    "Error",
    "InvalidArgument",
    "LinAlgError",
    "MemoryUsage",
    "NonFiniteInput",
    "NumericalError",
    "OutOfMemory",
    "QRResult",
    "Report",
    "ResourceError",
    "SVDResult",
    "StageReport",
    "Status",
    "__version__",
    "cpu_budget",
    "eig",
    "eig_ex",
    "eigh",
    "eigh_ex",
    "eigvals",
    "eigvals_ex",
    "eigvalsh",
    "eigvalsh_ex",
    "get_cpu_budget",
    "last_report",
    "lstsq",
    "lstsq_ex",
    "matmul",
    "memory_usage",
    "pinned_memory_usage",
    "qr",
    "qr_ex",
    "release_cached_memory",
    "reset_peak_memory",
    "set_cache_directory",
    "set_cpu_budget",
    "set_deterministic",
    "set_gpu_memory_limit",
    "set_gpus",
    "set_ledger",
    "set_single_precision",
    "set_trace",
    "single_precision",
    "svd",
    "svd_ex",
    "svdvals",
    "svdvals_ex",
    "warm_up",
    "write_trace",
]
