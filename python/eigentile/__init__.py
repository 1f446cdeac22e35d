"""Dense QR, symmetric eigen, SVD and least squares on CPUs and GPUs, with the interface of numpy.linalg.

The functions take NumPy, PyTorch, CuPy and JAX arrays, and return arrays of the same kind on the same device.
The other names of numpy.linalg are NumPy's own. `eigentile.torch` and `eigentile.scipy` have the interfaces
of torch.linalg and scipy.linalg, and `patch` routes those libraries' own calls to us.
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
from ._patch import patch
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
        SingularMatrix,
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
    from ._pinv import cond, cond_ex, matrix_rank, matrix_rank_ex, pinv, pinv_ex
    from ._triangular import cholesky, cholesky_ex, solve_triangular, solve_triangular_ex
else:

    def __getattr__(name: str) -> object:
        if name in ("mpi", "scipy", "torch"):
            return import_module(f".{name}", __name__)
        # These need NumPy, whose import starts the threads of its BLAS.
        for module in (
            ("._errors", "._linalg", "._functions", "._pinv", "._triangular") if name in __all__ else ()
        ):
            if name in (names := vars(import_module(module, __name__))):
                return globals().setdefault(name, names[name])
        if not name.startswith("_") and name in (original := import_module("numpy.linalg")).__all__:
            return globals().setdefault(name, getattr(original, name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list({*__all__, *import_module("numpy.linalg").__all__})


__all__ = [
    "DeviceReport",
    "EigResult",
    "EighResult",
    "Error",
    "InvalidArgument",
    "LinAlgError",
    "MemoryUsage",
    "NonFiniteInput",
    "NotPositiveDefinite",
    "NumericalError",
    "OutOfMemory",
    "PolarResult",
    "QRResult",
    "Report",
    "ResourceError",
    "SVDResult",
    "SingularMatrix",
    "StageReport",
    "Status",
    "__version__",
    "cholesky",
    "cholesky_ex",
    "cond",
    "cond_ex",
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
    "matrix_exph",
    "matrix_exph_ex",
    "matrix_logh",
    "matrix_logh_ex",
    "matrix_powerh",
    "matrix_powerh_ex",
    "matrix_rank",
    "matrix_rank_ex",
    "matrix_sqrth",
    "matrix_sqrth_ex",
    "memory_usage",
    "patch",
    "pinned_memory_usage",
    "pinv",
    "pinv_ex",
    "polar",
    "polar_ex",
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
    "solve_triangular",
    "solve_triangular_ex",
    "svd",
    "svd_ex",
    "svdvals",
    "svdvals_ex",
    "warm_up",
    "write_trace",
]
