"""Arrays that hold more than their type shows: masks, units, complex objects and managed memory."""

import ctypes
import importlib.util
import sys
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

import eigentile
from support import assert_close

A = np.array([[2.0, 1], [1, 2]])
SOLVERS = ["eig", "eigh", "eigvals", "eigvalsh", "lstsq", "qr", "svd", "svdvals", "svd_ex", "lstsq_ex"]


def solve(name, a):
    return getattr(eigentile, name)(*[a] * (2 if "lstsq" in name else 1))


class Metres(np.ndarray):
    """A subclass, as Astropy's and unyt's quantities are. `unit` is the power of the metre."""

    unit = 1

    def __array_ufunc__(self, ufunc, method, *inputs):
        product = ufunc(*map(np.asarray, inputs)).view(Metres)
        product.unit = sum(getattr(x, "unit", 0) for x in inputs)
        return product


class Seconds:
    """A wrapper, as Pint's quantities are."""

    def __init__(self, magnitude, units=1):
        self.magnitude, self.units = magnitude, units

    def __array__(self, dtype=None, copy=None):
        return self.magnitude

    def __array_function__(self, function, types, args, kwargs):
        return NotImplemented

    def __array_ufunc__(self, ufunc, method, *inputs):
        return Seconds(ufunc(*map(np.asarray, inputs)), sum(getattr(x, "units", 0) for x in inputs))


MASKED = np.ma.masked_array(A, [[False, False], [True, False]])


def test_a_product_keeps_its_units():
    metres, seconds = eigentile.matmul(A.view(Metres), A.view(Metres)), eigentile.matmul(A, Seconds(A))
    assert (metres.unit, seconds.units) == (2, 1)
    assert_close(metres, A @ A)
    assert_close(seconds, A @ A)


@pytest.mark.parametrize("operands", [(MASKED, A), (A, MASKED), (list(MASKED), A), (A, [1, np.ma.masked])])
def test_a_product_refuses_masked_entries(operands):
    with pytest.raises(TypeError, match="masked"):
        eigentile.matmul(*operands)


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize(
    "a, lost",
    [(MASKED, "masked"), (A.view(Metres), "units"), (Seconds(A), "units"), (A.astype("m8[s]"), "timedelta")],
)
def test_solvers_refuse_masked_entries_and_units(name, a, lost):
    for given in (a, [a, a]):
        with pytest.raises(TypeError, match=lost):
            solve(name, given)


def test_a_mask_is_refused_in_a_list_of_sizes_and_beside_a_tensor():
    with pytest.raises(TypeError, match="masked"):
        eigentile.eigh([np.eye(3), MASKED])
    with pytest.raises(TypeError, match="masked"):
        eigentile.lstsq(pytest.importorskip("torch").eye(2), MASKED)


def test_subclasses_that_lose_nothing_are_solved():
    unmasked = np.ma.masked_array(A, False)
    assert_close(eigentile.eigvalsh(unmasked), [1, 3])
    assert isinstance(eigentile.matmul(unmasked, A), np.ma.MaskedArray)
    assert type(eigentile.matmul(A.view(np.matrix), A)) is np.matrix


@pytest.mark.parametrize("number", [complex, np.complex64, np.complex128])
def test_objects_keep_their_imaginary_parts(number):
    a = np.array([[Fraction(2), number(1j)], [number(-1j), 2]], dtype=object)
    assert_close(eigentile.eigvalsh(a), [1, 3])
    assert_close(eigentile.svdvals([a, a[:1, 1:]])[1], [1])
    assert_close(eigentile.lstsq(np.eye(2), a)[0], a.astype(complex))
    assert_close(eigentile.matmul(a, A).astype(complex), a.astype(complex) @ A)


def managed_capsule(array):
    """What CuPy exports for managed memory on any GPU: DLPack's device type 13, with the ordinal 0."""
    capsule = array.__dlpack__()
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )(capsule, b"dltensor")
    ctypes.c_int32.from_address(address + ctypes.sizeof(ctypes.c_void_p)).value = 13
    return capsule


def test_managed_arrays_are_on_the_gpus_that_cupy_names(monkeypatch):
    """Operands on two GPUs are refused before any GPU is touched, so a mock of CuPy can show them."""
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace())
    specification = importlib.util.find_spec("eigentile._cupy")
    adapter = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(adapter)

    core = eigentile._core

    def exported(gpu):
        device = SimpleNamespace(id=gpu)
        array = SimpleNamespace(
            strides=A.strides, device=device, __dlpack__=lambda stream: managed_capsule(A)
        )
        return adapter._export(array)

    with pytest.raises(eigentile.InvalidArgument, match="same device"):
        core.solve(core.Routine("matmul", False), (exported(100), exported(101)), core.Call())
