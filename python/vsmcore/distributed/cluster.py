"""Starting or joining Ray, and sharing out what it has."""

import contextlib
import logging
import os
import socket
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias
from unittest import mock

import ray

from vsmcore._errors import DeviceError, Error, SettingError
from vsmcore._model import Model
from vsmcore._settings import checked_count
from vsmcore.backend import allowed_cores

Ref: TypeAlias = Any  # An object in Ray's store.

# Without the first, Ray listens on every interface.
_LOCAL_ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@dataclass(frozen=True)
class WorkerPool:
    workers: int
    threads: int  # Of each worker.
    has_gpus: bool

    @property
    def resources(self) -> dict[str, int]:
        return {"num_cpus": self.threads, "num_gpus": int(self.has_gpus)}

    @property
    def device(self) -> str:
        return "cuda" if self.has_gpus else "cpu"

    def fits(self) -> bool:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        n_workers = 0
        for node in nodes:
            by_cpus = node.get("CPU", 0) // self.threads
            n_workers += min(by_cpus, node.get("GPU", 0)) if self.has_gpus else by_cpus
        return n_workers >= self.workers

    def shortage_error(self) -> DeviceError:
        available = ray.cluster_resources()
        needs = f"{self.threads:,} CPUs" if self.threads > 1 else "1 CPU"
        if self.has_gpus:
            needs += " and a GPU"
        return DeviceError(
            f"{self.workers:,} workers need {needs} each, but the cluster's nodes have "
            f"{available.get('CPU', 0):g} CPUs and {available.get('GPU', 0):g} GPUs in all; "
            "lower workers or threads"
        )

    def task(self, function: Callable[..., Any], **options: Any) -> Any:
        """As a Ray task that takes one worker's CPUs."""
        return ray.remote(num_cpus=self.threads, **options)(function).remote


def pool_for(
    model: object, workers: int, address: str | None
) -> contextlib.AbstractContextManager[WorkerPool]:
    """Workers with the model's `threads` and `device`, if it has those settings."""
    device = model._wanted_device if isinstance(model, Model) else getattr(model, "device", "cpu")
    return pool_of(workers, getattr(model, "threads", None), device, address)


@contextlib.contextmanager
def pool_of(
    workers: int, threads: int | None, device: str, address: str | None
) -> Iterator[WorkerPool]:
    """Without `threads`, each worker gets as many as fit. Their errors come out unwrapped."""
    workers = checked_count("workers", workers)
    if ":" in device:
        raise SettingError(f"Ray chooses each worker's GPU, so use 'cuda', not {device!r}")
    # Otherwise Ray prints an error for each call that a lost worker left undone.
    with mock.patch.dict(os.environ, RAY_IGNORE_UNHANDLED_ERRORS="1"), _connection(address):
        try:
            yield _largest_pool(workers, threads, device)
        except ray.exceptions.RayError as error:
            raise own_error_in(error) or DeviceError(
                f"the cluster failed: {str(error).strip().splitlines()[0]}"
            ) from error


def own_error_in(error: BaseException) -> BaseException | None:
    """What a worker raised on purpose, which no retry would cure."""
    while isinstance(error, ray.exceptions.RayTaskError):
        error = error.cause
    return error if isinstance(error, Error | MemoryError) else None


def _largest_pool(workers: int, threads: int | None, device: str) -> WorkerPool:
    most = int(max(node["Resources"].get("CPU", 0) for node in ray.nodes()))
    sizes = [threads] if threads else range(max(most, 1), 0, -1)
    gpus = {"cpu": [False], "cuda": [True], "auto": [True, False]}[device]
    candidates = [WorkerPool(workers, size, has_gpus) for has_gpus in gpus for size in sizes]
    if (pool := next(filter(WorkerPool.fits, candidates), None)) is None:
        raise candidates[-1].shortage_error()
    return pool


@contextlib.contextmanager
def _connection(address: str | None) -> Iterator[None]:
    """A connection that the program has made is used, and left open."""
    if ray.is_initialized():
        if address:
            raise SettingError("this program has joined a cluster already; leave out the address")
        yield
        return
    address = address or _address_in_environment()
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with contextlib.ExitStack() as stack:
        stack.enter_context(_settings_restored())
        stack.enter_context(_notices_on_standard_error())
        stack.callback(ray.shutdown)
        if address and address != "local":
            _join(address, quiet)
        else:
            stack.enter_context(_on_loopback())
            ray.init("local", num_cpus=allowed_cores(), include_dashboard=False, **quiet)
            _warn_unless_on_loopback()
        yield


def _address_in_environment() -> str | None:
    """Ray sets it for a submitted job. An HTTP address is where jobs are sent, not joined."""
    address = os.environ.get("RAY_ADDRESS")
    return None if not address or address.startswith(("http://", "https://")) else address


def _join(address: str, options: dict[str, Any]) -> None:
    host, _, port = address.rpartition(":")
    try:
        if port.isdecimal():  # Ray would go on trying for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, **options)
    except (OSError, ValueError, RuntimeError) as error:
        origin = " (from RAY_ADDRESS)" if address == _address_in_environment() else ""
        raise DeviceError(
            f"cannot join the Ray cluster at {address}{origin}: {error}; "
            "give its head's HOST:PORT, or auto, or local to start Ray here"
        ) from None


@contextlib.contextmanager
def _settings_restored() -> Iterator[None]:
    """Ray 2.60 turns on token authentication for a local start, and leaves it on in this process.

    A later job would then wait for ever on a cluster that has no tokens.
    """
    try:
        with mock.patch.dict(os.environ):
            yield
    finally:
        with contextlib.suppress(AttributeError):  # Any release may drop these private names.
            ray._raylet.Config.initialize("")  # Reads the environment again.
            ray._raylet.AuthenticationTokenLoader.instance().reset_cache()


def _notices_on_standard_error() -> contextlib.AbstractContextManager[object]:
    """Ray has no option for this, and would print that a worker died among a command's results."""

    def redirected(print_notice: Callable[..., None]) -> Callable[..., None]:
        def print_as_error(notice: dict[str, Any], *arguments: Any, **options: Any) -> None:
            print_notice(notice | {"is_err": True}, *arguments, **options)

        return print_as_error

    return _patched("ray._private.worker", "print_to_stdstream", redirected)


@contextlib.contextmanager
def _on_loopback() -> Iterator[None]:
    """Ray's processes read the environment, and this one has read it already."""
    with (
        mock.patch.dict(os.environ, _LOCAL_ENVIRONMENT),
        _patched("ray._private.ray_constants", "ENABLE_RAY_CLUSTER", lambda _: False),
    ):
        yield


def _warn_unless_on_loopback() -> None:
    host = ray.nodes()[0]["NodeManagerAddress"]
    if host not in ("127.0.0.1", "::1", "localhost"):
        warnings.warn(
            f"Ray {ray.__version__} listens at {host}, and runs code for whoever can reach it; "
            "set RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 before Python starts to keep it on loopback",
            stacklevel=2,
        )


def _patched(
    module_name: str, name: str, replacement_for: Callable[[Any], Any]
) -> contextlib.AbstractContextManager[object]:
    """Replaces one of Ray's private names. Any release may drop it, which must not stop a job."""
    module = sys.modules.get(module_name)
    if not hasattr(module, name):
        return contextlib.nullcontext()
    return mock.patch.object(module, name, replacement_for(getattr(module, name)))
