"""Inputs, errors, statuses and lists, with NumPy's arrays."""

import array
import gc
import inspect
import pickle
import tracemalloc

import numpy as np
import pytest

import eigentile
from support import assert_close, hermitian, random

DECOMPOSITIONS = ["eig", "eigh", "eigvals", "eigvalsh", "qr", "svd", "svdvals"]


def parts(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("name", [*DECOMPOSITIONS, "lstsq", "matmul"])
def test_signatures_are_numpys(name):
    def parameters(function):
        return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]

    ours, numpys = parameters(getattr(eigentile, name)), parameters(getattr(np.linalg, name))
    assert ours[: len(numpys)] == numpys
    for _, kind, default in ours[len(numpys) :]:
        assert kind == inspect.Parameter.KEYWORD_ONLY
        assert default is not inspect.Parameter.empty


def test_every_public_name_has_a_docstring():
    undocumented = [name for name in eigentile.__all__ if not getattr(eigentile, name).__doc__]
    assert undocumented == []


class OnlyDLPack:
    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


def misaligned_field():
    records = np.zeros((2, 2), [("tag", "u1"), ("value", "f8")])
    records["value"] = [[2, 1], [1, 2]]
    return records["value"]


def aligned_field():
    records = np.zeros((2, 2), [("tag", "f8"), ("value", "c16")])
    records["value"] = [[2, 1], [1, 2]]
    return records["value"]


@pytest.mark.parametrize(
    "a",
    [
        [[2, 1], [1, 2]],
        ((2.0, True), (True, 2)),
        [np.array([2, 1]), np.array([1, 2])],
        np.array([[2, 1], [1, 2]], dtype=object),
        np.frombuffer(np.array([2.0, 1, 1, 2]).tobytes()).reshape(2, 2),
        memoryview(array.array("d", [2, 1, 1, 2])).cast("B").cast("d", (2, 2)),
        OnlyDLPack(np.array([[2.0, 1], [1, 2]])),
        misaligned_field(),
        aligned_field(),
    ],
    ids=["list", "tuple", "rows", "object", "read-only", "buffer", "dlpack", "misaligned", "odd-stride"],
)
def test_kinds_of_input(a):
    assert_close(eigentile.eigvalsh(a), [1, 3])


@pytest.mark.parametrize(
    "name, args",
    [
        ("eigh", [np.ones(3)]),
        ("eigh", [np.ones((2, 3))]),
        ("eigh", [np.eye(2), "X"]),
        ("eigh", [np.eye(2, dtype=np.float16)]),
        ("eigvals", [np.eye(2, dtype=np.clongdouble)]),
        ("eig", [[[np.nan]]]),
        ("svd", [3.0]),
        ("svd", [[[np.nan, 1], [1, 1]]]),
        ("svd", [[[1, 2], [3]]]),
        ("svd", [None]),
        ("qr", [np.eye(2), "thin"]),
        ("qr", [[]]),
        ("lstsq", [np.eye(2), np.ones(3)]),
        ("lstsq", [np.ones(2), np.ones(2)]),
        ("lstsq", [np.eye(2), 1.0]),
        ("lstsq", [np.ones((3, 2, 2)), np.ones(2)]),
        ("matmul", [np.ones((2, 3)), np.ones((2, 3))]),
        ("matmul", [np.ones((2, 1, 1)), np.ones((3, 1, 1))]),
        ("matmul", [np.ones(2), 2.0]),
    ],
)
def test_errors_are_numpys(name, args):
    with pytest.raises((TypeError, ValueError)) as theirs:
        getattr(np.linalg, name)(*args)
    with pytest.raises(theirs.type):
        getattr(eigentile, name)(*args)


@pytest.mark.parametrize("name", DECOMPOSITIONS)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_member_that_is_not_finite(name, bad):
    a = hermitian((2, 3, 4, 4))
    good = parts(getattr(eigentile, f"{name}_ex")(a))
    a[1, 1, 2, 0] = bad
    with pytest.raises(np.linalg.LinAlgError) as caught:
        getattr(eigentile, name)(a)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.member) == (eigentile.NonFiniteInput, 4)

    *results, info = getattr(eigentile, f"{name}_ex")(a)
    assert info.tolist() == [[0, 0, 0], [0, eigentile.Status.NON_FINITE, 0]]
    for result, expected in zip(results, good[:-1], strict=True):
        assert_close(result[info == 0], expected[info == 0])
    assert np.isnan(results[0][1, 1]).all()


@pytest.mark.parametrize("name", DECOMPOSITIONS)
def test_the_status_of_one_matrix(name):
    assert getattr(eigentile, f"{name}_ex")([[1.0]])[-1] == eigentile.Status.OK
    assert getattr(eigentile, f"{name}_ex")([[np.nan]]).info == eigentile.Status.NON_FINITE


def test_the_status_of_r_alone():
    assert eigentile.qr_ex([[1.0]], "r")._fields == ("R", "info")


def test_the_unread_triangle_may_hold_nan():
    assert_close(eigentile.eigvalsh([[2, np.nan], [1, 2]]), [1, 3])


def test_a_result_too_large_is_a_memory_error():
    with pytest.raises(MemoryError):
        eigentile.matmul(np.broadcast_to(1.0, (1 << 25, 1)), np.broadcast_to(1.0, (1, 1 << 25)))


def test_stacked_least_squares():
    a, b = random((3, 6, 2)), random((3, 6), seed=1)
    results = eigentile.lstsq(a, b)
    for i in range(3):
        for ours, theirs in zip(results, np.linalg.lstsq(a[i], b[i]), strict=True):
            np.testing.assert_allclose(ours[i], theirs)
    a[1, :, 1] = a[1, :, 0]
    assert eigentile.lstsq(a, b)[1].shape == (3, 0)
    b[2, 0] = np.inf
    _, residuals, rank, _, info = eigentile.lstsq_ex(a, b)
    assert (residuals.shape, rank[:2].tolist(), info.tolist()) == ((3, 1), [2, 1], [0, 0, 1])


def test_an_rcond_of_zero_cuts_nothing_and_a_negative_one_roundoff():
    a = np.diag([1, 1e-20])
    assert [eigentile.lstsq(a, [1, 1], rcond)[2] for rcond in (0, -1, None)] == [2, 1, 2]


@pytest.mark.parametrize(
    "name, options",
    [*((name, {}) for name in DECOMPOSITIONS), ("qr", {"mode": "raw"}), ("svd", {"hermitian": True})],
)
def test_a_list_of_different_sizes_gives_lists(name, options):
    matrices = [hermitian((n, n), seed=n) for n in (3, 0, 40, 1, 3)]
    results = parts(getattr(eigentile, name)(matrices, **options))
    assert all(type(result) is list and len(result) == len(matrices) for result in results)
    for i, matrix in enumerate(matrices):
        for result, alone in zip(results, parts(getattr(eigentile, name)(matrix, **options)), strict=True):
            np.testing.assert_allclose(result[i], alone, atol=1e-10)


def test_a_list_of_one_shape_is_a_stack():
    assert eigentile.eigh([np.eye(2), np.eye(2)]).eigenvectors.shape == (2, 2, 2)


def test_a_list_takes_one_type_and_reports_its_members():
    matrices = [np.eye(2, dtype=np.float32), np.full((3, 3), np.nan), np.eye(1, dtype=np.complex64)]
    q, _, info = eigentile.qr_ex(matrices)
    assert (q[0].dtype, info.tolist()) == (np.complex128, [0, 1, 0])
    for mode in ("reduced", "raw"):
        with pytest.raises(eigentile.NonFiniteInput) as caught:
            eigentile.qr(matrices, mode)
        assert caught.value.member == 1


@pytest.mark.parametrize("second", [(2, 4), (5, 2)])
def test_least_squares_on_lists(second):
    a, b = [random((5, 2)), random(second, seed=1)], [random(5, seed=2), random((second[0], 3), seed=3)]
    results = eigentile.lstsq(a, b)
    for i in range(2):
        for ours, theirs in zip(results, np.linalg.lstsq(a[i], b[i]), strict=True):
            assert np.shape(ours[i]) == theirs.shape
            np.testing.assert_allclose(ours[i], theirs)
    with pytest.raises(np.linalg.LinAlgError):
        eigentile.lstsq(a, b[:1])


def test_neither_input_nor_result_is_copied():
    a = random((2000, 100))[::-1]
    eigentile.qr(a)
    tracemalloc.start()  # It sees NumPy's allocations, and not the library's.
    q, _ = eigentile.qr(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 20
    assert q.flags.writeable


def test_results_hold_their_memory_and_give_it_back():
    gc.collect()
    before = eigentile.memory_usage().in_use
    column = eigentile.eigh(hermitian((100, 100))).eigenvectors[:, 0]
    assert eigentile.memory_usage().in_use >= before + 80_000
    del column
    for _ in range(100):
        with pytest.raises(eigentile.NonFiniteInput):
            eigentile.svd([[np.nan]])
    assert eigentile.memory_usage().in_use == before


def test_every_name_of_numpys_module():
    assert set(np.linalg.__all__) <= set(dir(eigentile))
    for name in np.linalg.__all__:
        is_numpys = getattr(eigentile, name) is getattr(np.linalg, name)
        assert is_numpys == (name == "LinAlgError" or name not in eigentile.__all__)
    assert not hasattr(eigentile, "no_such_name")
