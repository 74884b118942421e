"""SGD, AdaGrad and Adam, which visit only the rows of a table that a batch touched."""

import math
from typing import NamedTuple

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


class _Gradient(NamedTuple):
    """The first arguments of the kernels of csrc/nn/optimizer.h."""

    flat: Array
    width: int
    n_rows: int
    rows: Array | None  # The rows that a batch touched, or None for all.


class Optimizer:
    """Parameters follow the mean loss of each batch.

    One with an `adagrad_rate` follows the summed loss instead, by AdaGrad with an epsilon of 1.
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
            for kind in _AVERAGES["adagrad" if parameter.adagrad_rate else settings.optimizer]
        }

    def step(self, n_examples: int, number: int, decay: float) -> None:
        """Step `number`, from 1, at `decay` times the rate. It clears the gradients."""
        gradients = {
            name: self._gradient_of(parameter)
            for name, parameter in self._parameters.by_name.items()
            if parameter.value.size
        }
        scale = 1 / n_examples
        rate = self.rate * decay
        if clip := self._settings.clip:
            scale *= clip / max(self._norm(gradients) * scale, clip)
        if self._settings.optimizer == "adam":
            rate *= math.sqrt(1 - _SQUARE_DECAY**number) / (1 - _MEAN_DECAY**number)
        for name, gradient in gradients.items():
            parameter = self._parameters.by_name[name]
            rule = (scale, rate, _EPSILON)
            if parameter.adagrad_rate:
                rule = (1.0, parameter.adagrad_rate * decay, 1.0)
            means = self.averages.get(f"means.{name}")
            squares = self.averages.get(f"squares.{name}")
            arrays = parameter.value.reshape(-1), means, squares
            self._device.run("update", *gradient, *arrays, *rule, _MEAN_DECAY, _SQUARE_DECAY)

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
                if shrinkage := steps * self.rate * decay * l1:
                    parameter.value -= xp.clip(parameter.value, -shrinkage, shrinkage)

    def _gradient_of(self, parameter: Parameter) -> _Gradient:
        flat = parameter.gradient.reshape(-1)
        if not parameter.is_sparse:
            return _Gradient(flat, _DENSE_WIDTH, -(-len(flat) // _DENSE_WIDTH), None)
        rows = self._device.xp.flatnonzero(parameter.touched)
        parameter.touched.fill(False)
        return _Gradient(flat, parameter.value.shape[1], len(rows), rows)

    def _norm(self, gradients: dict[str, _Gradient]) -> float:
        """Of the gradients that follow the mean loss."""
        total = 0.0
        for name, gradient in gradients.items():
            if not self._parameters.by_name[name].adagrad_rate:
                sums = self._device.xp.empty(gradient.n_rows, gradient.flat.dtype)
                self._device.run("sum_squares", *gradient, sums)
                total += float(sums.sum())
        return math.sqrt(total)
