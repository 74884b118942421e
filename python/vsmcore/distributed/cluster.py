"""Starting or joining Ray, and sharing out what it has."""

import contextlib
import logging
import os
import socket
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


@contextlib.contextmanager
def pool_for(model: object, workers: int, address: str | None) -> Iterator[WorkerPool]:
    """Workers with the model's `threads` and `device`. Their errors come out unwrapped."""
    workers = checked_count("workers", workers)
    device = model._wanted_device if isinstance(model, Model) else getattr(model, "device", "cpu")
    if ":" in device:
        raise SettingError(f"Ray chooses each worker's GPU, so use 'cuda', not {device!r}")
    # Otherwise Ray prints an error for each call that a lost worker left undone.
    with mock.patch.dict(os.environ, RAY_IGNORE_UNHANDLED_ERRORS="1"), _connection(address):
        try:
            yield _largest_pool(workers, getattr(model, "threads", None), device)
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
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    with contextlib.ExitStack() as stack:
        stack.enter_context(_notices_on_standard_error())
        stack.callback(ray.shutdown)
        if address:
            _join(address, quiet)
        else:
            stack.enter_context(_on_loopback())
            ray.init("local", num_cpus=allowed_cores(), include_dashboard=False, **quiet)
        yield


def _join(address: str, options: dict[str, Any]) -> None:
    host, _, port = address.rpartition(":")
    try:
        if port.isdecimal():  # Ray would go on trying for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise DeviceError(
            f"cannot join the Ray cluster at {address}: {error}; give its head's HOST:PORT, or auto"
        ) from None


def _notices_on_standard_error() -> contextlib.AbstractContextManager[object]:
    """Ray has no option for this, and would print that a worker died among a command's results."""
    from ray._private import worker

    print_notice = worker.print_to_stdstream

    def print_as_error(notice: dict[str, Any], *arguments: Any, **options: Any) -> None:
        print_notice(notice | {"is_err": True}, *arguments, **options)

    return mock.patch.object(worker, "print_to_stdstream", print_as_error)


@contextlib.contextmanager
def _on_loopback() -> Iterator[None]:
    """Ray's processes read the environment, and this one has read it already."""
    from ray._private import ray_constants

    with (
        mock.patch.dict(os.environ, _LOCAL_ENVIRONMENT),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        yield
