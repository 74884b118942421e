"""SGD, AdaGrad and Adam, which visit only the rows of a table that a batch touched."""

import math
from typing import NamedTuple

import numpy as np

from vsmcore.backend import Array
from vsmcore.backend.memory import aligned_zeros
from vsmcore.backend.parallel import slices_of
from vsmcore.nn.parameters import Parameter, Parameters
from vsmcore.nn.settings import TrainingSettings

DEFAULT_RATES = {"adam": 0.005, "adagrad": 0.1, "sgd": 1.0, "lbfgs": 1.0}

_AVERAGES = {"adam": ("means", "squares"), "adagrad": ("squares",), "sgd": (), "lbfgs": ()}
_EPSILON = 1e-8
_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.999
_DENSE_WIDTH = 256
_PARAMETERS_PER_CALL = 32
_PENALIZED_PER_STEP = 1 << 16  # Floats of a parameter, on average.
_FEWEST_STEPS_PER_PENALTY = 8


class ParameterStep(NamedTuple):
    """As `Parameter` in csrc/nn/optimizer.h. The arrays are flat."""

    width: int
    values: Array
    gradient: Array
    touched: Array | None
    means: Array | None
    squares: Array | None
    scale: float
    rate: float
    epsilon: float
    is_clipped: bool
    keep: float
    shrinkage: float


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

    def step(
        self, n_examples: int, number: int, decay: float, batch: int = 0, is_last: bool = False
    ) -> None:
        """Step `number`, from 1, at `decay` times the rate. It clears the gradients.

        `batch` and `is_last` are its place in the epoch, from 0.
        """
        rate = self.rate * decay
        if self._settings.optimizer == "adam":
            rate *= math.sqrt(1 - _SQUARE_DECAY**number) / (1 - _MEAN_DECAY**number)
        steps = []
        for name, parameter in self._parameters.by_name.items():
            if not parameter.value.size:
                continue
            rule = (1 / n_examples, rate * parameter.rate_factor, _EPSILON, True)
            if parameter.adagrad_rate:
                rule = (1.0, parameter.adagrad_rate * decay, 1.0, False)
            penalty = _steps_to_penalize(parameter, batch, is_last) * self.rate * decay
            steps.append(
                ParameterStep(
                    parameter.row_size if parameter.is_sparse else _DENSE_WIDTH,
                    parameter.value.reshape(-1),
                    parameter.gradient.reshape(-1),
                    parameter.touched if parameter.is_sparse else None,
                    self.averages.get(f"means.{name}"),
                    self.averages.get(f"squares.{name}"),
                    *rule,
                    keep=math.exp(-penalty * self._settings.l2),
                    shrinkage=penalty * self._settings.l1,
                )
            )
        self._update(steps)

    def _update(self, steps: list[ParameterStep]) -> None:
        calls = [tuple(steps[part]) for part in slices_of(len(steps), _PARAMETERS_PER_CALL)]
        sum_of_squares = None
        if clip := self._settings.clip:
            sum_of_squares = self._device.xp.zeros(1, np.float64)
            for some in calls:
                self._device.run("sum_squares", some, sum_of_squares)
        for some in calls:
            self._device.run("update", some, sum_of_squares, clip, _MEAN_DECAY, _SQUARE_DECAY)


def _steps_to_penalize(parameter: Parameter, batch: int, is_last: bool) -> int:
    """Penalties must reach the rows that no batch touches.

    So they are applied to a whole parameter every few steps, for all those steps at once (Langford
    et al. 2009).
    """
    every = max(_FEWEST_STEPS_PER_PENALTY, parameter.value.size // _PENALIZED_PER_STEP)
    steps = batch % every + 1
    return steps if parameter.is_penalized and (steps == every or is_last) else 0
