"""eigentile.mpi. Each test runs this file on three ranks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import eigentile
from support import adjoint, assert_close, hermitian, random


def everywhere(a):
    return a.comm.bcast(a.gather())


def solvers(comm):
    mpi = eigentile.mpi
    for dtype in ("f8", "c8"):
        a, tall = hermitian((150, 150), dtype), random((200, 150), dtype)
        spread, x = (mpi.scatter(comm, whole if comm.rank == 1 else None, 1) for whole in (a, tall))
        assert (x.shape, x.H.shape, x.dtype) == ((200, 150), (150, 200), tall.dtype)
        w, v = mpi.eigh(spread, subset_by_index=(3, 99))
        assert_close(everywhere(spread @ v), everywhere(v) * w, scale=30)
        assert_close(
            mpi.eigvalsh(spread, b=x.H @ x), eigentile.eigvalsh(a, b=adjoint(tall) @ tall), scale=100
        )
        u, s, vh = mpi.svd(x, False)
        assert_close(everywhere(u) * s @ everywhere(vh), tall)
        assert_close(mpi.svdvals(x, k=3), s[:3])
        q, r = mpi.qr(x)
        assert_close(everywhere(q @ r), tall)
        assert_close(everywhere(mpi.solve_triangular(r, r)), np.eye(150))
        assert_close(abs(everywhere(mpi.cholesky(x.H @ x, upper=True))), abs(everywhere(r)))
        solution, residuals, rank, _ = mpi.lstsq(x, x)
        assert (rank, residuals.shape) == (150, (150,))
        assert_close(everywhere(solution), np.eye(150))


def layouts_and_failures(comm):
    mpi, a = eigentile.mpi, random((20, 17))
    own = np.ascontiguousarray(a[:, np.arange(17) // 4 % 3 == comm.rank])
    layout = [1, 0, 20, 17, 5, 4, 0, 0, 20], (1, 3, 0, comm.rank)
    spread = mpi.from_block_cyclic(comm, own, *layout)
    assert np.array_equal(everywhere(spread), a)
    back = np.zeros_like(own, order="CF"[comm.rank % 2])
    spread.to_block_cyclic(back, *layout)
    assert np.array_equal(back, own)

    with pytest.raises(eigentile.InvalidArgument, match="disagree"):
        mpi.svdvals(spread, k=comm.rank * 99)
    with pytest.raises(eigentile.InvalidArgument, match="on rank 0"):
        mpi.scatter(comm, "text")
    own[0, 0] = np.nan if comm.rank == 2 else 0
    with pytest.raises(eigentile.NonFiniteInput):
        mpi.qr(mpi.from_block_cyclic(comm, own, *layout))
    assert_close(mpi.svdvals(spread), np.linalg.svdvals(a))


def lists(comm):
    import torch

    members = [torch.tensor(hermitian((n, n)) + 99 * np.eye(n)) for n in (60, 5, 30, 30)]
    if comm.rank > 0:
        members[0] = members[0] * np.nan
    with eigentile.mpi.divided(comm):
        roots, info = eigentile.torch.matrix_sqrth_ex(members)
        w = eigentile.eigvalsh(hermitian((4, 2, 9, 9)))
    assert not info.any()
    assert_close(roots[0] @ roots[0], hermitian((60, 60)) + 99 * np.eye(60))
    assert_close(w, eigentile.eigvalsh(hermitian((4, 2, 9, 9))))


def mpirun(*arguments):
    if not shutil.which("mpirun") or not Path(eigentile.__file__).with_name("libeigentile_mpi.so").exists():
        pytest.skip("built without MPI")
    allowed = (
        "OMPI_ALLOW_RUN_AS_ROOT",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
        "OMPI_MCA_rmaps_base_oversubscribe",
    )
    environment = os.environ | dict.fromkeys(allowed, "1")
    return subprocess.run(
        ["mpirun", "-n", "3", *arguments], env=environment, capture_output=True, text=True, timeout=600
    )


@pytest.mark.parametrize("name", ["solvers", "layouts_and_failures", "lists"])
def test_on_three_ranks(name):
    pytest.importorskip("mpi4py")
    ended = mpirun(sys.executable, "-m", "mpi4py", __file__, name)
    assert ended.returncode == 0, ended.stderr


@pytest.fixture
def program():
    path = Path(__file__).parents[2] / "build/bin/eigentile-mpi"
    return path if path.exists() else pytest.skip("the command line has not been built")


@pytest.mark.parametrize(("dtype", "order"), [("f8", "C"), ("c8", "C"), (">c16", "F")])
def test_the_command_line(program, tmp_path, dtype, order):
    a = random((210, 140), dtype).copy(order)
    np.save(tmp_path / "a.npy", a)
    assert mpirun(program, "svd", tmp_path / "a.npy", "--out", tmp_path / "out").returncode == 0
    assert sorted(os.listdir(tmp_path / "out")) == ["s.npy", "u.npy", "vh.npy"]
    u, s, vh = (np.load(tmp_path / f"out/{name}.npy") for name in ("u", "s", "vh"))
    assert_close(u * s @ vh, a)


def test_the_command_lines_values_and_refusals(program, tmp_path):
    np.save(a := tmp_path / "a.npy", np.diag([3, 1, 2]))
    np.save(b := tmp_path / "b.npy", np.array([6.0, 1, 1]))
    assert mpirun(program, "eigh", a, "--values", "--subset", "1:3").stdout == "2\n3\n"
    assert_close(np.array(mpirun(program, "lstsq", a, b, "--values").stdout.split(), float), [2, 1, 0.5])
    b.write_bytes(b.read_bytes()[:-1])
    for arguments, cause in (
        (("qr", b), "follow the header"),
        (("qr", "absent.npy"), "No such file"),
        (("eig", a), "commands"),
    ):
        ended = mpirun(program, *arguments)
        assert (ended.returncode, ended.stderr.count(cause)) == (2, 1)


if __name__ == "__main__":
    from mpi4py import MPI

    globals()[sys.argv[1]](MPI.COMM_WORLD)
