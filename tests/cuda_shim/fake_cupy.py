"""The part of CuPy that vsmcore uses, in host memory, and at least as strict as the real one.

Arrays never mix with NumPy's, and are usable only while their own device is current. Every
operation is work on the current stream: see streams.py. It tells counting.py of the launches and
waits that the real one would make, at the least.
"""

import types
import weakref

import numpy as np

from tests.cuda_shim import counting, streams

__version__ = "0 (emulated)"

free_bytes = 2**32
most_pinned_bytes = 1 << 26  # The real asarray pins as much as it uploads, and keeps it.


class OutOfMemoryError(MemoryError):
    __module__ = "cupy.cuda.memory"


class PinnedMemory(bytearray):
    pass


def _owner_of(host):
    while isinstance(host, np.ndarray) and host.base is not None:
        host = host.base
    return host.obj if isinstance(host, memoryview) else host


def _wrap(value, given):
    """A result that is a view of one of the arrays `given` shares its allocation."""
    if isinstance(value, tuple):
        return tuple(_wrap(item, given) for item in value)
    if not isinstance(value, np.ndarray | np.generic):
        return value
    host = np.asarray(value)
    for array in given:
        if _owner_of(host) is _owner_of(array._host):
            return ndarray(host, array._allocation)
    return ndarray(host, streams.Allocation())


def _unwrap(value, given):
    """Adds the device arrays in `value` to `given`."""
    if isinstance(value, np.ndarray):
        raise TypeError("a NumPy array was given where a device array is needed")
    if isinstance(value, list | tuple):
        return type(value)(_unwrap(item, given) for item in value)
    if not isinstance(value, ndarray):
        return value
    value._allocation.require_current_device()
    given.append(value)
    return value._host


def _queue(name, arrays, stream=None, when_finished=None):
    if any(array.size for array in arrays[-1:]):  # The last is the result, if there is one.
        counting.note_launch(name)
    stream = stream or streams.get_current_stream()
    stream.queue([(array._allocation, array._host) for array in arrays], when_finished)


def _wait_if_masked(index):
    """CuPy reads back how many elements a mask selects."""
    parts = index if isinstance(index, tuple) else (index,)
    if any(isinstance(part, ndarray) and part.dtype == bool for part in parts):
        counting.note_wait("boolean indexing")


def _on_device(function, may_be_view=False):
    name = function.__name__.strip("_")

    def call(*arguments, **options):
        given = []
        options = {name: _unwrap(value, given) for name, value in options.items()}
        result = _wrap(function(*_unwrap(arguments, given), **options), given)
        if not isinstance(result, ndarray):
            _queue(name, given)
        elif not (may_be_view and result._allocation is given[0]._allocation):
            _queue(name, [*given, result])
        return result

    return call


def _check_for_changes(host):
    """Returns a function that fails if `host` is pinned, and has since been changed or freed."""
    buffer = _owner_of(host)
    if not isinstance(buffer, PinnedMemory):
        return None  # CUDA has read pageable memory by the time a copy is queued.
    start = host.ctypes.data - np.frombuffer(buffer, np.uint8).ctypes.data
    place = slice(start, start + host.nbytes)
    before = buffer[place]
    reference = weakref.ref(buffer)

    def check():
        if reference() is None or reference()[place] != before:
            raise streams.CUDARuntimeError("pinned memory was changed or freed during a copy")

    return check


class ndarray:
    __array_ufunc__ = None

    def __init__(self, host, allocation):
        self._host = host
        self._allocation = allocation
        self.device = streams.Device(allocation.device_id)

    def __array__(self, *_, **__):
        raise TypeError("implicit conversion to a NumPy array is not allowed")

    @property
    def __cuda_array_interface__(self):
        self._allocation.export(self._host)
        interface = self._host.__array_interface__
        return interface if self._host.size else interface | {"data": (0, False)}

    def __dlpack_device__(self):
        return 2, self.device.id

    def __dlpack__(self, **_):
        return self

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index):
        _wait_if_masked(index)
        return _getitem(self, index)

    def __setitem__(self, index, value):
        _wait_if_masked(index)
        given = []
        host_index = _unwrap(index, given)
        host_value = _unwrap(value, given)
        target = _unwrap(self, [])
        target[host_index] = host_value
        _queue("setitem", [*given, self[index] if isinstance(index, slice) else self])

    def __bool__(self):
        return bool(self.get())

    def __int__(self):
        return int(self.get())

    def __float__(self):
        return float(self.get())

    def get(self, stream=None, order="C", out=None, blocking=True):
        """Without `blocking`, the values reach the host only when the stream is waited for."""
        values = self._host.copy(order)
        if out is None:
            out = _poisoned(self.shape, self.dtype, order)
        self._require_like(out)
        with self.device:
            stream = stream or streams.get_current_stream()
            _queue("download", [self], stream, lambda: np.copyto(out, values))
        if blocking:
            stream.synchronize()
        return out

    def set(self, arr, stream=None):
        self._require_like(arr)
        if not self._host.flags.forc:
            raise RuntimeError("cannot set a non-contiguous array")
        _queue("upload", [self], stream, _check_for_changes(arr))
        if not isinstance(_owner_of(arr), PinnedMemory):
            counting.note_wait("an upload from pageable memory")
        np.copyto(self._host, arr)

    def tolist(self):
        return self.get().tolist()

    def astype(self, dtype, order="K", *, copy=True):
        return _on_device(np.ndarray.astype, may_be_view=True)(self, dtype, order, copy=copy)

    T = property(_on_device(np.transpose, may_be_view=True))

    def _require_like(self, host):
        if not isinstance(host, np.ndarray) or host.dtype != self.dtype:
            raise TypeError(f"a copy needs a NumPy array of {self.dtype}")
        if host.shape != self.shape:
            raise ValueError(f"a copy needs the shape {self.shape}, not {host.shape}")


for _name in ["shape", "dtype", "ndim", "size", "nbytes"]:
    setattr(ndarray, _name, property(lambda self, name=_name: getattr(self._host, name)))
_getitem = _on_device(np.ndarray.__getitem__, may_be_view=True)
for _name in ["reshape", "transpose"]:
    setattr(ndarray, _name, _on_device(getattr(np.ndarray, _name), may_be_view=True))
_ARITHMETIC = ["add", "sub", "mul", "truediv", "matmul"]
_OPERATORS = ["abs", "neg", "lt", "gt"]
_OPERATORS += [form + name for name in _ARITHMETIC for form in ("", "r", "i")]
_METHODS = ["all", "argmin", "copy", "fill", "sum", "take"]
for _name in [*(f"__{name}__" for name in _OPERATORS), *_METHODS]:
    setattr(ndarray, _name, _on_device(getattr(np.ndarray, _name)))
_CREATORS = ["arange", "full", "ones", "zeros", "zeros_like"]
for _name in [*_CREATORS, "argsort", "clip", "exp", "maximum", "sqrt", "tanh"]:
    globals()[_name] = _on_device(getattr(np, _name))


def concatenate(tup, axis=0):
    """CuPy copies up to 8 arrays one by one. For more, it uploads their addresses for a kernel."""
    for _ in range(len(tup) - 1 if len(tup) <= 8 else 1):
        counting.note_launch("concatenate")
    return _on_device(np.concatenate)(tup, axis)


def flatnonzero(a):
    counting.note_wait("flatnonzero")  # For the size of the result.
    return _on_device(np.flatnonzero)(a)


def _poisoned(shape, dtype, order="C"):
    """NaN, or -1."""
    host = np.empty(shape, dtype, order)
    host.reshape(-1, order=order).view(np.uint8).fill(0xFF)
    return host


def empty(shape, dtype):
    return ndarray(_poisoned(shape, dtype), streams.Allocation())


def empty_like(prototype):
    return empty(prototype.shape, prototype.dtype)


def asarray(a, dtype=None):
    if isinstance(a, ndarray):
        return a if dtype is None else a.astype(dtype, copy=False)
    array = ndarray(np.array(a, dtype, order="K"), streams.Allocation())
    if array.nbytes > most_pinned_bytes:
        raise AssertionError(f"asarray would pin {array.nbytes:,} bytes; use Device.upload")
    _queue("upload", [array])
    return array


def from_dlpack(array):
    return array.__dlpack__()


def get_default_memory_pool():
    return types.SimpleNamespace(free_bytes=lambda: 0)


def _gemm(transa, transb, a, b, out, alpha=1.0, beta=0.0):
    assert transa == transb == "N"
    assert a.dtype == b.dtype == out.dtype == np.float32
    assert out.shape == (a.shape[0], b.shape[1])
    assert min(a.size, b.size) > 0, "cuBLAS refuses a leading dimension of 0"
    for matrix in (a, b, out):
        if not matrix.flags.forc:
            counting.note_launch("a contiguous copy for gemm")
    out[...] = alpha * (a @ b) + (beta * out if beta else 0)
    return out


cublas = types.SimpleNamespace(gemm=_on_device(_gemm))
cuda = types.SimpleNamespace(
    Device=streams.Device,
    Event=streams.Event,
    Stream=streams.Stream,
    alloc_pinned_memory=PinnedMemory,
    get_current_stream=streams.get_current_stream,
    get_elapsed_time=streams.get_elapsed_time,
    driver=types.SimpleNamespace(get_build_version=lambda: 13000),
    memory=types.SimpleNamespace(OutOfMemoryError=OutOfMemoryError),
    runtime=types.SimpleNamespace(
        CUDARuntimeError=streams.CUDARuntimeError,
        getDevice=streams.current_device,
        memGetInfo=lambda: (free_bytes, free_bytes),
    ),
)
