"""What every neural model does around its network: fitting, files and moves between devices."""

import abc
import contextlib
import dataclasses
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Generic

import numpy as np

from vsmcore import _storage
from vsmcore._errors import DataError, DeviceError
from vsmcore._model import Epoch, Model, history_summary
from vsmcore._supervisor import Supervisor
from vsmcore.backend import Device, choose_device
from vsmcore.nn.fitted import WEIGHTS, AnyNetwork, FittedNetwork, TrainerState
from vsmcore.nn.optimizers import DEFAULT_RATES
from vsmcore.nn.parameters import Parameters, SavedValues
from vsmcore.nn.settings import FEWEST_BATCHES, GPU_BATCH_SCALE, TrainingSettings
from vsmcore.nn.training import Task, Trainer


class _SavedDevice(str):
    """A device setting that came from a file, and so may name a GPU of another machine."""


class NeuralModel(TrainingSettings, Model[FittedNetwork[AnyNetwork]], Generic[AnyNetwork]):
    @abc.abstractmethod
    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> AnyNetwork: ...

    @property
    def history(self) -> list[Epoch]:
        """The mean loss, the validation loss and the speed of each finished epoch."""
        return list(self._fitted.state.history) if self._fitted else []

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every setting by name, as in scikit-learn."""
        params = super().get_params(deep)
        params["device"] = str(self.device)  # A file cannot hold a subclass of str.
        return params

    @property
    def _wanted_device(self) -> str:
        if isinstance(self.device, _SavedDevice) and self.device != "cpu":
            return "auto"
        return self.device

    @property
    def _network(self) -> AnyNetwork:
        return self._require_fitted().network

    def _train(
        self,
        supervisor: Supervisor,
        new_network: Callable[[Parameters], AnyNetwork],
        task_for: Callable[[AnyNetwork], Task],
    ) -> None:
        """The network is made on the CPU, where the size of the job decides whether it stays."""
        cpu = choose_device("cpu", self.threads)
        if stored := supervisor.resumed:
            if not stored.record("is_checkpoint", bool):
                raise DataError(
                    f"{stored.name} is a finished model, not a checkpoint; name another file"
                )
            saved = _saved_in(stored)
            copies = Parameters(cpu, self.seed, lambda name, shape: saved(name, shape).copy())
            network = self._network_in(stored, copies)
            network.parameters.batch_scale = stored.record("run", TrainerState).batch_scale
        else:
            network = new_network(Parameters(cpu, self.seed))
        task = task_for(network)
        state = _resumed_state(stored, task) if stored else TrainerState(task.fingerprint)
        gpu_scale = state.batch_scale if stored else self._gpu_batch_scale(task)
        if (device := self._device_for(task, gpu_scale // state.batch_scale)) != cpu:
            gpu_state = dataclasses.replace(state, batch_scale=gpu_scale)
            try:
                with device.active():
                    moved = self._moved(network, device)
                    moved.parameters.batch_scale = gpu_scale
                    return self._run(supervisor, moved, task_for(moved), gpu_state)
            except DeviceError as error:
                if self._wanted_device != "auto" or gpu_state.steps > state.steps:
                    raise
                warnings.warn(f"training on the CPU: {error}", stacklevel=3)
        return self._run(supervisor, network, task, state)

    def _gpu_batch_scale(self, task: Task) -> int:
        """A default batch grows to fill a card, as long as an epoch keeps enough steps."""
        n_batches = int(task.n_examples / task.examples_per_batch)
        most = n_batches // FEWEST_BATCHES if task.uses_batch_scale and not self.batch_size else 1
        return max(1, min(most, GPU_BATCH_SCALE))

    def _run(
        self, supervisor: Supervisor, network: AnyNetwork, task: Task, state: TrainerState
    ) -> None:
        defaults = task.default_settings()
        if self.optimizer == "adam":
            defaults.setdefault("learning_rate", DEFAULT_RATES["adam"] * task.adam_rate_factor)
        chosen = {name: defaults[name] for name in defaults if getattr(self, name) is None}
        fitted = FittedNetwork(self.get_params(), network, state, is_training=True)
        trainer = Trainer(task, self._changed(**chosen), self.seed, fitted)
        if supervisor.resumed:
            trainer.restore(supervisor.resumed)
        supervisor.run(trainer)

    def _device_for(self, task: Task, batch_scale: int) -> Device:
        # The backward pass costs twice the forward one.
        per_example = 3 * task.multiply_adds_per_example()
        work = per_example * task.n_examples * self.epochs
        step_work = per_example * task.examples_per_batch * batch_scale
        return choose_device(self._wanted_device, self.threads, work=work, step_work=step_work)

    def _moved(self, network: AnyNetwork, device: Device) -> AnyNetwork:
        with network.parameters.device.active():
            values = network.parameters.on_host()
        with device.active():
            return network.rebuilt(Parameters(device, self.seed, lambda name, _: values[name]))

    @contextlib.contextmanager
    def _working(self) -> Iterator[AnyNetwork]:
        """The network, on the device that is set now, which is active.

        With "auto" it stays where it was trained or loaded, since a query may be one sentence.
        """
        fitted = self._require_fitted()
        present = fitted.network.parameters.device
        wanted = self._wanted_device
        device = choose_device(present.name if wanted == "auto" else wanted, self.threads)
        if device != present and not fitted.is_training:
            fitted.network = self._moved(fitted.network, device)
        with fitted.network.parameters.device.active():
            yield fitted.network

    def _contents(self) -> _storage.Contents:
        return self._require_fitted().contents()

    def _restore(self, stored: _storage.Stored) -> FittedNetwork[AnyNetwork]:
        settings = self.get_params()
        vars(self)["device"] = _SavedDevice(self.device)
        parameters = Parameters(choose_device("cpu", self.threads), self.seed, _saved_in(stored))
        network = self._network_in(stored, parameters)
        return FittedNetwork(settings, network, stored.record("run", TrainerState))

    def _summary(self) -> dict[str, object]:
        n_parameters = sum(parameter.value.size for parameter in self._network.parameters)
        return {"n_parameters": n_parameters} | history_summary(self.history)


def _resumed_state(checkpoint: _storage.Stored, task: Task) -> TrainerState:
    state = checkpoint.record("run", TrainerState)
    saved = state.data_fingerprint.split()
    present = task.fingerprint.split()
    # Format version 1, which has no tokenizer setting, may have split the validation text its own
    # way. That text's fingerprint is the second, if it has one to itself.
    if "tokenizer" not in checkpoint.record("settings", dict[str, Any]) and len(saved) == 2:
        saved[1] = present[-1]
    if saved != present:
        raise DataError("the checkpoint was trained on other data; resume with the same data")
    state.data_fingerprint = task.fingerprint
    return state


def _saved_in(stored: _storage.Stored) -> SavedValues:
    return lambda name, shape: stored.array(WEIGHTS + name, np.float32, *shape)
