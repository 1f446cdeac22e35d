"""One problem on the ranks of an mpi4py communicator. See docs/mpi.md.

Every function here is collective: all ranks call it, in the same order, with the same arguments. If it fails
on one, it raises the same error on all. A result that is a matrix stays distributed, and values come to every
rank as NumPy arrays.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import index
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._errors import InvalidArgument
from ._numpy import TYPES
from ._results import Array, EighResult, PolarResult, QRResult, SVDResult
from ._routines import routine
from ._subsets import Indices

Tile = tuple[int, int]


def _ranks(comm: Any) -> _core.Ranks:
    return _core.Ranks(str(Path(__file__).with_name("libeigentile_mpi.so")), comm.py2f())


def _layout(descriptor: Sequence[int], grid: Sequence[int]) -> list[int]:
    return [*map(index, descriptor[2:8]), *map(index, grid)]


class DistributedMatrix:
    """A matrix of which each rank holds only its own tiles. `scatter` and `from_block_cyclic` make one."""

    def __init__(self, tiles: _core.Distributed, comm: Any) -> None:
        self._tiles, self.comm = tiles, comm
        self.shape, _, dtype = tiles.layout()
        self.dtype = np.dtype(dtype)

    @property
    def H(self) -> "DistributedMatrix":
        """The conjugate transpose, which is no copy."""
        return DistributedMatrix(self._tiles.adjoint(), self.comm)

    def __matmul__(self, other: "DistributedMatrix") -> "DistributedMatrix":
        return matmul(self, other)

    def gather(self, root: int = 0) -> Array:
        """All of it on the root, and None on the other ranks."""
        whole = self._tiles.gather(root)
        return whole if self.comm.rank == root else None

    def to_block_cyclic(self, local: Array, descriptor: Sequence[int], grid: Sequence[int]) -> None:
        """Writes this rank's part of that layout into `local`. The arguments are `from_block_cyclic`'s."""
        with _on_every_rank(self.comm):
            if not (
                isinstance(local, np.ndarray)
                and local.ndim == 2
                and local.flags.writeable
                and local.dtype == self.dtype
            ):
                raise InvalidArgument(f"local must be a writable matrix of {self.dtype}")
        self._tiles.to_block_cyclic(local, _layout(descriptor, grid))


@contextmanager
def _on_every_rank(comm: Any) -> Iterator[None]:
    """For checks of what only one rank has, which must not leave the others waiting."""
    failure = None
    try:
        yield
    except (TypeError, ValueError, MemoryError) as error:
        failure = f"{error} (on rank {comm.rank})"
    if first := next(filter(None, comm.allgather(failure)), None):
        raise InvalidArgument(first)


def _matrix(value: Any) -> Array:
    """With contiguous rows or columns."""
    a = np.asanyarray(value)
    if isinstance(a, np.ma.MaskedArray) or a.ndim != 2 or not (a.dtype in TYPES or a.dtype.kind in "biu"):
        raise InvalidArgument(
            f"expected a plain matrix of a type that the solvers take, not {a.dtype} of shape {a.shape}"
        )
    plain = np.asarray(a, a.dtype if a.dtype in TYPES else float)
    return plain if plain.flags.forc and plain.flags.aligned else plain.copy("F")


def scatter(comm: Any, a: Array, root: int = 0, *, tile: Tile = (0, 0)) -> DistributedMatrix:
    """A copy of the root's matrix. The other ranks may pass None. Single precision stays single."""
    with _on_every_rank(comm):
        whole = _matrix(a if comm.rank == root else np.empty((0, 0)))
    return DistributedMatrix(_ranks(comm).scatter(whole, root, tile), comm)


def from_block_cyclic(
    comm: Any, local: Array, descriptor: Sequence[int], grid: Sequence[int], *, tile: Tile = (0, 0)
) -> DistributedMatrix:
    """A copy of a matrix in ScaLAPACK's layout, of which `local` is this rank's part, in either order.

    `descriptor` is ScaLAPACK's, whose context and leading dimension are not read. `grid` is what
    `blacs_gridinfo` gives: the rows and columns of processes, and this rank's row and column, or -1.
    """
    with _on_every_rank(comm):
        part = _matrix(local)
    return DistributedMatrix(_ranks(comm).from_block_cyclic(part, _layout(descriptor, grid), tile), comm)


@contextmanager
def divided(comm: Any) -> Iterator[None]:
    """In this block and thread, eigentile's solvers divide each stack or list among the ranks, by cost.

    Every rank passes the same matrices, such as a data-parallel optimiser has, and gets all the results.
    """
    outer = _core.divide_among(_ranks(comm))
    try:
        yield
    finally:
        _core.divide_among(outer)


def _solve(name: str, options: tuple[Any, ...], *operands: DistributedMatrix) -> list[Any]:
    if not all(isinstance(x, DistributedMatrix) for x in operands):
        raise TypeError("expected a DistributedMatrix; for stacks and lists, see eigentile.mpi.divided")
    results = _core.solve_distributed(routine(name, *options, False), [x._tiles for x in operands])
    return [
        DistributedMatrix(x, operands[0].comm) if isinstance(x, _core.Distributed) else x for x in results
    ]


def _eigh(
    a: DistributedMatrix, uplo: str, b: DistributedMatrix | None, kind: int, subset: Indices, vectors: bool
) -> list[Any]:
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    # The library checks the subset, once it knows that all ranks have the same.
    positions = (0, None) if subset is None else (index(subset[0]), index(subset[1]) + 1)
    if b is None:
        return _solve("eigh_subset", (uplo in "Uu", *positions, vectors), a)
    return _solve("eigh_pencil", (uplo in "Uu", kind, *positions, vectors), a, b)


def eigh(
    a: DistributedMatrix,
    UPLO: str = "L",
    *,
    b: DistributedMatrix | None = None,
    type: int = 1,
    subset_by_index: Indices = None,
) -> EighResult:
    """As `eigentile.eigh`."""
    return EighResult(*_eigh(a, UPLO, b, type, subset_by_index, True))


def eigvalsh(
    a: DistributedMatrix,
    UPLO: str = "L",
    *,
    b: DistributedMatrix | None = None,
    type: int = 1,
    subset_by_index: Indices = None,
) -> Array:
    """As `eigentile.eigvalsh`."""
    return _eigh(a, UPLO, b, type, subset_by_index, False)[0]


def svd(a: DistributedMatrix, full_matrices: bool = True, *, k: int | None = None) -> SVDResult:
    """As `eigentile.svd`."""
    return SVDResult(
        *(_solve("svd", (bool(full_matrices), True), a) if k is None else _solve("svd_top", (k, True), a))
    )


def svdvals(a: DistributedMatrix, *, k: int | None = None) -> Array:
    """As `eigentile.svdvals`."""
    return _solve("svd_top", (k, False), a)[0]


def qr(a: DistributedMatrix, mode: str = "reduced") -> Any:
    """As `eigentile.qr`, in the modes "reduced", "complete" and "r"."""
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"Unrecognized mode {mode!r}")
    results = _solve("qr", (mode == "complete", mode != "r"), a)
    return results[0] if mode == "r" else QRResult(*results)


def lstsq(
    a: DistributedMatrix, b: DistributedMatrix, rcond: float | None = None
) -> tuple[DistributedMatrix, Array, int, Array]:
    """As `eigentile.lstsq`, for a matrix `b`."""
    cutoff = rcond if rcond is None or rcond >= 0 else float(np.finfo(a.dtype).eps / 2)
    x, residuals, rank, s = _solve("lstsq", (cutoff, True), a, b)
    return x, residuals if rank == a.shape[1] else residuals[:0], int(rank), s


def polar(a: DistributedMatrix) -> PolarResult:
    """As `eigentile.polar`."""
    return PolarResult(*_solve("polar", (), a))


def cholesky(a: DistributedMatrix, *, upper: bool = False) -> DistributedMatrix:
    """As `eigentile.cholesky`."""
    factor: DistributedMatrix = _solve("cholesky", (bool(upper),), a)[0]
    return factor


def solve_triangular(
    a: DistributedMatrix, b: DistributedMatrix, *, lower: bool = False, unit_diagonal: bool = False
) -> DistributedMatrix:
    """The x with a x = b. For the adjoint system, pass `a.H` and name its triangle."""
    x: DistributedMatrix = _solve("solve_triangular", (not lower, bool(unit_diagonal)), a, b)[0]
    return x


def matmul(a: DistributedMatrix, b: DistributedMatrix) -> DistributedMatrix:
    """The matrix product."""
    product: DistributedMatrix = _solve("matmul", (), a, b)[0]
    return product
