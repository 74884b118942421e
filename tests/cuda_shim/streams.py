"""The emulator's devices, streams and events, shared by fake_cupy.py and cuda_runtime.cpp.

All work runs at once, but counts as unfinished until something waits for it. Using memory that
another stream's unfinished work uses is an error, whether either reads or writes.
"""

import collections
import itertools
import threading
import time
import weakref

import numpy as np

from tests.cuda_shim import counting

N_DEVICES = 2


class CUDARuntimeError(RuntimeError):
    __module__ = "cupy_backends.cuda.api.runtime"


class _ThreadState(threading.local):
    def __init__(self):
        self.device = 0
        self.previous_devices = []
        self.entered_streams = [[] for _ in range(N_DEVICES)]


_thread = _ThreadState()
_stream_addresses = itertools.count(0x1000, 0x10)
_streams = weakref.WeakValueDictionary()  # By address.
_exported = {}  # From an address that a kernel may be given to (weak allocation, NumPy view).


def current_device():
    return _thread.device


def set_device(device):
    if not 0 <= device < N_DEVICES:
        raise CUDARuntimeError("invalid device ordinal")
    _thread.device = device


class Device:
    def __init__(self, device=None):
        self.id = current_device() if device is None else device

    def __enter__(self):
        previous = current_device()
        self.use()
        _thread.previous_devices.append(previous)
        return self

    def __exit__(self, *_):
        set_device(_thread.previous_devices.pop())

    def use(self):
        set_device(self.id)

    def synchronize(self):
        streams = [_default_streams[self.id], *_streams_on(self.id)]
        _wait_on_host(*(stream.clock for stream in streams))


class Stream:
    """Work is numbered from 1 in each stream. A clock maps streams to such numbers."""

    def __init__(self, null=False, non_blocking=False):
        self.device_id = current_device()
        self.is_non_blocking = non_blocking
        self.ptr = 0 if null else next(_stream_addresses)
        self.n_finished = 0  # As far as the host knows.
        self.clock = {self: 0}  # The work that comes before this stream's next.
        self.freed = {}  # The last work on the memory that went back to this stream's pool.
        self._when_finished = collections.deque()
        if not null:
            _streams[self.ptr] = self

    def __enter__(self):
        self._require_current_device()
        _thread.entered_streams[self.device_id].append(self)
        return self

    def __exit__(self, *_):
        _thread.entered_streams[self.device_id].pop()

    def synchronize(self):
        _wait_on_host(self.clock)

    def record(self, event=None):
        event = event or Event(disable_timing=True)
        event.record(self)
        return event

    def wait_event(self, event):
        _advance(self.clock, event.clock)

    def queue(self, uses, when_finished=None):
        """Adds work on `uses`, which are pairs of an allocation and a NumPy view of it."""
        self._require_current_device()
        for other in self._implicitly_awaited():
            _advance(self.clock, other.clock)
        for allocation, view in uses:
            allocation.require_usable(self, view)
        self.clock[self] += 1
        for allocation, view in uses:
            allocation.note_use(self, view)
        if when_finished:
            self._when_finished.append((self.clock[self], when_finished))

    def comes_after(self, other, number):
        return number <= max(other.n_finished, self.clock.get(other, 0))

    def finish(self, number):
        self.n_finished = max(self.n_finished, number)
        while self._when_finished and self._when_finished[0][0] <= number:
            self._when_finished.popleft()[1]()

    def _implicitly_awaited(self):
        """The default stream and the blocking streams wait for each other."""
        if self.ptr == 0:
            return [other for other in _streams_on(self.device_id) if not other.is_non_blocking]
        return [] if self.is_non_blocking else [_default_streams[self.device_id]]

    def _require_current_device(self):
        if self.device_id != current_device():
            raise CUDARuntimeError(
                f"the stream is on device {self.device_id}, which is not current"
            )


class Event:
    def __init__(self, block=False, disable_timing=False, interprocess=False):
        self.clock = {}
        self.seconds = None
        self._is_timed = not disable_timing

    def record(self, stream=None):
        stream = stream or get_current_stream()
        stream.queue([])
        self.clock = dict(stream.clock)
        if self._is_timed:
            self.seconds = time.perf_counter()

    def synchronize(self):
        _wait_on_host(self.clock)


class Allocation:
    """Memory from the current stream's pool, which all views of one array share."""

    def __init__(self):
        self.device_id = current_device()
        self._pool = get_current_stream()
        self._inherited = dict(self._pool.freed)
        self._uses = collections.defaultdict(collections.deque)  # By stream: (number, view).
        self._exported_addresses = set()

    def __del__(self):
        for address in self._exported_addresses:
            _exported.pop(address, None)
        _advance(self._pool.freed, {stream: uses[-1][0] for stream, uses in self._uses.items()})

    def export(self, view):
        """From now on, a kernel that is given the view's address is known to use it."""
        if view.size > 0:
            address = view.ctypes.data
            _exported[address] = weakref.ref(self), view
            self._exported_addresses.add(address)

    def require_current_device(self):
        if self.device_id != current_device():
            raise ValueError(f"the array is on device {self.device_id}, which is not current")

    def require_usable(self, stream, view):
        self.require_current_device()
        for other, number in self._inherited.items():
            if not stream.comes_after(other, number):
                raise CUDARuntimeError("the pool reused memory that another stream may be using")
        for other, uses in self._uses.items():
            if other is stream:
                continue
            for number, used in uses:
                if not stream.comes_after(other, number) and np.may_share_memory(view, used):
                    raise CUDARuntimeError("two streams use an array with no wait between them")

    def note_use(self, stream, view):
        uses = self._uses[stream]
        while uses and uses[0][0] <= stream.n_finished:
            uses.popleft()
        uses.append((stream.clock[stream], view))


def get_current_stream(device_id=-1):
    device = current_device() if device_id == -1 else device_id
    entered = _thread.entered_streams[device]
    return entered[-1] if entered else _default_streams[device]


def get_elapsed_time(start_event, end_event):
    """In milliseconds."""
    for event in (start_event, end_event):
        if event.seconds is None:
            raise CUDARuntimeError("the event was not recorded with timing")
        if any(number > stream.n_finished for stream, number in event.clock.items()):
            raise CUDARuntimeError("the event has not been waited for")
    return 1000 * (end_event.seconds - start_event.seconds)


def queue_kernel(stream_address, arguments):
    """The kernel uses each exported array whose address is one of the words of `arguments`."""
    if stream_address == 0:
        stream = _default_streams[current_device()]
    elif (stream := _streams.get(stream_address)) is None:
        raise CUDARuntimeError("there is no such stream")
    found = [_exported.get(word) for word in memoryview(arguments).cast("Q")]
    stream.queue([(allocation(), view) for allocation, view in filter(None, found)])


def _streams_on(device):
    return [stream for stream in _streams.values() if stream.device_id == device]


def _advance(clock, other_clock):
    for stream, number in list(other_clock.items()):
        if number > max(stream.n_finished, clock.get(stream, 0)):
            clock[stream] = number


def _wait_on_host(*clocks):
    counting.note_wait("synchronize")
    for clock in clocks:
        for stream, number in list(clock.items()):
            stream.finish(number)


def _new_default_stream(device):
    with Device(device):
        return Stream(null=True)


_default_streams = [_new_default_stream(device) for device in range(N_DEVICES)]
