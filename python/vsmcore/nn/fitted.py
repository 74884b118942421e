"""What a neural model has learned so far, and its place in a .vsm file."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from vsmcore import _storage
from vsmcore._model import Epoch
from vsmcore.nn.parameters import Parameters

if TYPE_CHECKING:
    from typing_extensions import Self

WEIGHTS = "weights."


class Network(Protocol):
    parameters: Parameters

    def rebuilt(self, parameters: Parameters) -> "Self":
        """The same network from other parameters."""

    def contents(self) -> _storage.Contents:
        """The records and arrays of its file, other than the settings and the parameters."""


AnyNetwork = TypeVar("AnyNetwork", bound=Network)


@dataclass
class TrainerState:
    """How far training has got. `batches` to `seconds` are of the present epoch."""

    data_fingerprint: str
    history: list[Epoch] = field(default_factory=list)
    steps: int = 0
    batches: int = 0
    examples: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    untrained_loss: float | None = None
    n_averaged: int = 0  # The steps in the mean of the weights.
    batch_scale: int = 1  # Chosen for the device that the run started on, and kept on any other.

    def __post_init__(self) -> None:
        if self.batch_scale < 1 or self.n_averaged < 0:
            raise ValueError("a number is out of range")  # Only a damaged file has one.

    def epochs_without_gain(self) -> list[bool]:
        """Judged on the validation data if there is any."""
        best = math.inf
        is_no_better = []
        for epoch in self.history:
            loss = epoch.loss if epoch.validation_loss is None else epoch.validation_loss
            is_no_better.append(loss >= best)
            best = min(best, loss)
        return is_no_better


@dataclass
class FittedNetwork(Generic[AnyNetwork]):
    settings: dict[str, Any]
    network: AnyNetwork
    state: TrainerState
    is_training: bool = False

    def contents(self) -> _storage.Contents:
        parameters = self.network.parameters
        with parameters.device.active():
            records, arrays = self.network.contents()
            arrays |= _storage.under(WEIGHTS, parameters.on_host())
        common = {"settings": self.settings, "run": self.state, "is_checkpoint": False}
        return common | records, arrays
