"""The part of CuPy that vsmcore uses, in host memory, and as strict as the real one.

Arrays never mix with NumPy's, and are usable only while their own device is current.
"""

import time
import types

import numpy as np

__version__ = "0 (emulated)"

free_bytes = 2**32
_current = [0]


def _wrap(value):
    if isinstance(value, np.ndarray | np.generic):
        return ndarray(np.asarray(value))
    return tuple(map(_wrap, value)) if isinstance(value, tuple) else value


def _unwrap(value):
    if isinstance(value, np.ndarray):
        raise TypeError("a NumPy array was given where a device array is needed")
    if isinstance(value, list | tuple):
        return type(value)(map(_unwrap, value))
    if not isinstance(value, ndarray):
        return value
    if value.device.id != _current[-1]:
        raise ValueError(f"the array is on device {value.device.id}, which is not current")
    return value._host


def _on_device(function):
    def call(*arguments, **options):
        options = {name: _unwrap(value) for name, value in options.items()}
        return _wrap(function(*_unwrap(arguments), **options))

    return call


class Device:
    def __init__(self, index):
        self.id = index

    def __enter__(self):
        _current.append(self.id)
        return self

    def __exit__(self, *_):
        _current.pop()


class Stream:
    """A copy that is given a stream lands only when the stream is waited for."""

    ptr = 0

    def __init__(self, non_blocking=False):
        self.pending = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def synchronize(self):
        while self.pending:
            np.copyto(*self.pending.pop(0))

    def record(self, event=None):
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event):
        event.synchronize()


class Event:
    def __init__(self, block=False, disable_timing=False, interprocess=False):
        self._stream = Stream()

    def record(self, stream=None):
        self._stream = stream or Stream()
        self.seconds = time.perf_counter()

    def synchronize(self):
        self._stream.synchronize()


def get_elapsed_time(start_event, end_event):
    return 1000 * (end_event.seconds - start_event.seconds)


class ndarray:
    __array_ufunc__ = None

    def __init__(self, host):
        self._host, self.device = host, Device(_current[-1])

    def __array__(self, *_, **__):
        raise TypeError("implicit conversion to a NumPy array is not allowed")

    @property
    def __cuda_array_interface__(self):
        return _unwrap(self).__array_interface__

    def __dlpack_device__(self):
        return 2, self.device.id

    def __dlpack__(self, **_):
        return self

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return (self[row] for row in range(len(self)))

    def get(self, out=None):
        if out is None:
            return self._host.copy()
        np.copyto(out, self._host, casting="no")
        return out

    def tolist(self):
        return self.get().tolist()

    def set(self, arr, stream=None):
        if stream is None:
            np.copyto(_unwrap(self), arr, "no")
        else:
            stream.pending.append((_unwrap(self), arr, "no"))

    def astype(self, dtype, order="K", copy=True):
        return _wrap(_unwrap(self).astype(dtype, order, copy=copy))

    T = property(_on_device(np.transpose))


for _name in ["shape", "dtype", "ndim", "size", "nbytes"]:
    setattr(ndarray, _name, property(lambda self, name=_name: getattr(self._host, name)))
_ARITHMETIC = ["add", "sub", "mul", "truediv", "matmul"]
_OPERATORS = ["getitem", "setitem", "abs", "neg", "lt", "gt", "bool", "int", "float"]
_OPERATORS += [form + name for name in _ARITHMETIC for form in ("", "r", "i")]
_METHODS = ["all", "argmin", "copy", "fill", "reshape", "sum", "take", "transpose"]
for _name in [*(f"__{name}__" for name in _OPERATORS), *_METHODS]:
    setattr(ndarray, _name, _on_device(getattr(np.ndarray, _name)))
_CREATORS = ["arange", "concatenate", "full", "ones", "zeros", "zeros_like"]
for _name in [*_CREATORS, "argsort", "clip", "flatnonzero", "maximum", "sqrt", "tanh"]:
    globals()[_name] = _on_device(getattr(np, _name))


def empty(shape, dtype):
    """Poisoned: NaN, or -1."""
    host = np.empty(shape, dtype)
    host.reshape(-1).view(np.uint8).fill(0xFF)
    return ndarray(host)


def empty_like(array):
    return empty(array.shape, array.dtype)


def asarray(values, dtype=None):
    if isinstance(values, ndarray):
        return values if dtype is None else values.astype(dtype, copy=False)
    return ndarray(np.array(values, dtype, order="K"))


def from_dlpack(source):
    return source.__dlpack__()


def get_default_memory_pool():
    return types.SimpleNamespace(free_bytes=lambda: 0)


cuda = types.SimpleNamespace(
    Device=Device,
    Event=Event,
    Stream=Stream,
    get_elapsed_time=get_elapsed_time,
    get_current_stream=Stream,
    alloc_pinned_memory=bytearray,
    runtime=types.SimpleNamespace(memGetInfo=lambda: (free_bytes, free_bytes)),
)
