"""SGD, AdaGrad and Adam, which visit only the rows of a table that a batch touched."""

import math
from typing import Any

from vsmcore.backend import Array
from vsmcore.backend.memory import aligned_zeros
from vsmcore.nn.parameters import Parameter, Parameters
from vsmcore.nn.settings import TrainingSettings

DEFAULT_RATES = {"adam": 0.005, "adagrad": 0.1, "sgd": 1.0, "lbfgs": 1.0}

_AVERAGES = {"adam": ("means", "squares"), "adagrad": ("squares",), "sgd": (), "lbfgs": ()}
_EPSILON = 1e-8
_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.999
_DENSE_WIDTH = 1024
_PENALIZED_PER_STEP = 1 << 16  # Floats of a parameter, on average.
_FEWEST_STEPS_PER_PENALTY = 8


class Optimizer:
    """Follows the mean loss of each batch.

    A parameter with its own rate follows the summed loss instead, by AdaGrad with an epsilon of 1.
    That suits hashed features: Adam would turn each faint, stray gradient into a full step.
    """

    def __init__(self, parameters: Parameters, settings: TrainingSettings) -> None:
        self._parameters = parameters
        self._device = parameters.device
        self._settings = settings
        self.rate = settings.learning_rate or DEFAULT_RATES[settings.optimizer]
        self.averages: dict[str, Array] = {
            f"{kind}.{name}": aligned_zeros(self._device.xp, (parameter.value.size,))
            for name, parameter in parameters.by_name.items()
            for kind in _AVERAGES["adagrad" if parameter.own_rate else settings.optimizer]
        }

    def step(self, n_examples: int, number: int, decay: float) -> None:
        """Step `number`, from 1, at `decay` times the rate. It clears the gradients."""
        visits = {one: self._rows_of(one) for one in self._parameters if one.value.size}
        scale = 1 / n_examples
        rate = self.rate * decay
        if clip := self._settings.clip:
            norm = math.sqrt(sum(self._squares(visits[one]) for one in visits if not one.own_rate))
            scale *= clip / max(norm * scale, clip)
        if self._settings.optimizer == "adam":
            rate *= math.sqrt(1 - _SQUARE_DECAY**number) / (1 - _MEAN_DECAY**number)
        for name, parameter in self._parameters.by_name.items():
            if parameter in visits:
                own = parameter.own_rate
                rule = (1.0, own * decay, 1.0) if own else (scale, rate, _EPSILON)
                averages = (self.averages.get(f"{kind}.{name}") for kind in ("means", "squares"))
                arrays = *visits[parameter], parameter.value.reshape(-1), *averages
                self._device.run("update", *arrays, *rule, _MEAN_DECAY, _SQUARE_DECAY)

    def penalize(self, batch: int, is_last: bool, decay: float) -> None:
        """Call it after each batch of an epoch, numbered from 0.

        Penalties must reach the rows that no batch touches. So they are applied to a whole
        parameter every few steps, for all those steps at once (Langford et al. 2009).
        """
        l1 = self._settings.l1
        l2 = self._settings.l2
        xp = self._device.xp
        if not (l1 or l2):
            return
        for parameter in self._parameters:
            every = max(_FEWEST_STEPS_PER_PENALTY, parameter.value.size // _PENALIZED_PER_STEP)
            steps = batch % every + 1
            if parameter.is_penalized and (steps == every or is_last):
                if l2:
                    parameter.value *= math.exp(-steps * self.rate * decay * l2)
                if pull := steps * self.rate * decay * l1:
                    parameter.value -= xp.clip(parameter.value, -pull, pull)

    def _rows_of(self, parameter: Parameter) -> tuple[Any, ...]:
        """The first arguments of the kernels of csrc/nn/optimizer.h."""
        flat = parameter.gradient.reshape(-1)
        if not parameter.is_sparse:
            return flat, _DENSE_WIDTH, -(-len(flat) // _DENSE_WIDTH), None
        rows = self._device.xp.flatnonzero(parameter.touched)
        parameter.touched.fill(False)
        return flat, parameter.value.shape[1], len(rows), rows

    def _squares(self, rows: tuple[Any, ...]) -> float:
        sums = self._device.xp.empty(rows[2], rows[0].dtype)
        self._device.run("sum_squares", *rows, sums)
        return float(sums.sum())
