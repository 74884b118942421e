"""What every neural model does around the training loop: checkpoints, Ctrl-C, files and devices."""

import abc
import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Epoch, Model, Supervision, refuse_vector_suffix
from vsmcore.backend import Device, choose_device
from vsmcore.backend.cores import blas_threads
from vsmcore.nn.parameters import Parameters, Saved
from vsmcore.nn.settings import TrainingSettings
from vsmcore.nn.training import Run, Task, Trainer
from vsmcore.text import Corpus

_WEIGHTS = "weights."
_BATCH_SIZE, _FEWEST_BATCHES, _SMALLEST_BATCH = 512, 200, 16


class Network(Protocol):
    parameters: Parameters

    def rebuilt(self, parameters: Parameters) -> Any:
        """The same network from other parameters."""

    def contents(self) -> tuple[dict[str, object], _storage.Arrays]:
        """The records and arrays of its file, other than the settings and the parameters."""


AnyNetwork = TypeVar("AnyNetwork", bound=Network)


@dataclasses.dataclass
class Fitted(Generic[AnyNetwork]):
    settings: dict[str, Any]  # Those that it was trained with, whatever has been set since.
    network: AnyNetwork
    run: Run
    is_training: bool = False


class NeuralModel(TrainingSettings, Model, Generic[AnyNetwork]):
    _fitted: Fitted[AnyNetwork] | None = None

    @property
    def history(self) -> list[Epoch]:
        """The mean loss, the validation loss and the speed of each finished epoch."""
        return list(self._fitted.run.history) if self._fitted else []

    def save(self, path: PathLike) -> None:
        """Writes the model as a .vsm file, without the optimiser's state."""
        refuse_vector_suffix(path)
        self._write(path, {})

    def __getstate__(self) -> dict[str, Any]:
        """Layers are closures, so a pickle or a copy holds what a file would."""
        contents = self._contents() if self._fitted else None
        return {"settings": self.get_params(), "contents": contents}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["contents"]:
            stored = _storage.in_memory(self._kind, *state["contents"])
            self._fitted = self._from_stored(stored)._fitted
        self.set_params(**state["settings"])

    @abc.abstractmethod
    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> AnyNetwork: ...

    def _restore(self, stored: _storage.Stored) -> None:
        settings = self.get_params()
        if self.device != "cpu":
            self.device = "auto"  # The machine that opens it may have no GPU.
        parameters = Parameters(choose_device("cpu", self.threads), self.seed, _saved_in(stored))
        network = self._network_in(stored, parameters)
        self._fitted = Fitted(settings, network, stored.record("run", Run))

    def _require_fitted(self) -> Fitted[AnyNetwork]:
        if self._fitted is None:
            raise self._not_fitted()
        return self._fitted

    @contextlib.contextmanager
    def _working(self) -> Iterator[AnyNetwork]:
        """The network, moved to the device that is set now, which is active."""
        fitted, device = self._require_fitted(), choose_device(self.device, self.threads)
        old = fitted.network.parameters
        if old.device != device and not fitted.is_training:
            with old.device.active():
                values = old.on_host()
            with device.active():
                moved = Parameters(device, self.seed, lambda name, _: values[name])
                fitted.network = fitted.network.rebuilt(moved)
        with fitted.network.parameters.device.active(), blas_threads(self.threads):
            yield fitted.network

    def _device_for_fit(self) -> Device:
        if self.optimizer == "lbfgs" and self.l1:
            raise SettingError("lbfgs needs a smooth loss; leave l1 at 0, or use another optimizer")
        return choose_device(self.device, self.threads)

    def _batch_size_for(self, corpus: Corpus) -> int:
        fitting = min(max(corpus.n_tokens // _FEWEST_BATCHES, _SMALLEST_BATCH), _BATCH_SIZE)
        return self.batch_size or fitting

    def _checkpoint_for(self, supervision: Supervision) -> _storage.Stored | None:
        if (path := supervision.checkpoint_to_resume()) is None:
            return None
        stored = _storage.read(path)
        self._require_settings_of(path, self._from_stored(stored)._require_fitted().settings)
        if not stored.record("is_checkpoint", bool):
            raise DataError(f"{path} is a finished model, not a checkpoint; name another file")
        return stored

    def _resumed_network(self, stored: _storage.Stored, device: Device) -> AnyNetwork:
        saved = _saved_in(stored)
        copies = Parameters(device, self.seed, lambda name, shape: saved(name, shape).copy())
        return self._network_in(stored, copies)

    def _train(
        self,
        network: AnyNetwork,
        task: Task,
        fingerprint: str,
        resumed: _storage.Stored | None,
        supervision: Supervision,
    ) -> None:
        """After an error the model is as it was. After Ctrl-C it holds the weights so far."""
        run = resumed.record("run", Run) if resumed else Run(fingerprint)
        if run.data_fingerprint != fingerprint:
            raise DataError("the checkpoint was trained on other data; resume with the same data")
        chosen = {
            name: one
            for name, one in task.fitting_settings().items()
            if getattr(self, name) is None
        }
        trainer = Trainer(task, self._changed(**chosen), self.seed, run)
        if resumed:
            trainer.restore(resumed)

        def save() -> None:
            if supervision.checkpoint:
                self._write(supervision.checkpoint, trainer.state(), is_checkpoint=True)

        previous, fitted = self._fitted, Fitted(self.get_params(), network, run, is_training=True)
        self._fitted = fitted
        try:
            try:
                with blas_threads(self.threads):
                    trainer.train(
                        lambda epoch: supervision.call(self, epoch), save, supervision.progress
                    )
            except KeyboardInterrupt:
                trainer.require_finite()
                save()
                raise
        except Exception:
            self._fitted = previous
            raise
        finally:
            fitted.is_training = False
            for parameter in network.parameters:
                parameter.drop_gradient()

    def _contents(self) -> tuple[dict[str, object], _storage.Arrays]:
        fitted = self._require_fitted()
        with fitted.network.parameters.device.active():
            records, arrays = fitted.network.contents()
            weights = fitted.network.parameters.on_host()
        arrays |= {_WEIGHTS + name: value for name, value in weights.items()}
        return {"settings": fitted.settings, "run": fitted.run, **records}, arrays

    def _write(self, path: PathLike, more: _storage.Arrays, is_checkpoint: bool = False) -> None:
        records, arrays = self._contents()
        _storage.write(path, self._kind, records | {"is_checkpoint": is_checkpoint}, arrays | more)


def fingerprint_of(*corpora: Corpus | None) -> str:
    return " ".join(corpus._fingerprint() for corpus in corpora if corpus)


def _saved_in(stored: _storage.Stored) -> Saved:
    return lambda name, shape: stored.array(_WEIGHTS + name, np.float32, *shape)
