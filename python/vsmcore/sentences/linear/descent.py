"""Steps of gradient descent on a linear classifier's tables, and the search for their rate."""

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.sentences.linear.examples import Examples
from vsmcore.sentences.linear.preconditioner import row_rates
from vsmcore.sentences.linear.rows import Tables, padded
from vsmcore.sentences.linear.settings import LinearSettings, epochs_for

USUAL_RATES = {"preconditioned": 1.6, "sgd": 0.1}

_OUTPUT_RATE = 0.15  # As a share of the rate, where the preconditioned optimiser needs one.
_MOST_TOKENS_COUNTED = 1 << 23

_RATES = (0.1, 0.25, 0.63, 1.6, 4.0, 10.0)
_FIRST_RATE_TRIED = 2
_FEWEST_TEXTS_TO_SEARCH = 250
_TEXTS_SEARCHED = (2000, 12_000)  # The fewest if they are long, and the most.
_TOKENS_SEARCHED = 250_000
_HELD_OUT = 0.2


class _Stretch(NamedTuple):
    """As in csrc/linear/trainer.h."""

    texts: NDArray[np.int64]
    key: int
    first_rate: float
    last_rate: float
    input_scale: float
    output_scale: float
    row_rates: NDArray[np.float32] | None


@dataclass(frozen=True)
class Descent:
    examples: Examples
    tables: Tables
    output_scale: float  # The output's rate, as a share of the input's.
    row_rates: NDArray[np.float32] | None = None

    @classmethod
    def of(
        cls,
        examples: Examples,
        tables: Tables,
        settings: LinearSettings,
        seed: int,
        keeps_output: bool,
    ) -> "Descent":
        """Plain SGD trains the output whatever `keeps_output` says."""
        if settings.optimizer == "sgd":
            return cls(examples, tables, 1.0)
        n_counted = int(_MOST_TOKENS_COUNTED / examples.mean_length) + 1
        rates = row_rates(examples, np.sort(_sample(examples, n_counted, seed)))
        return cls(examples, tables, 0.0 if keeps_output else _OUTPUT_RATE, rates)

    def train(
        self, texts: NDArray[np.int64], key: int, first_rate: float, last_rate: float
    ) -> tuple[float, int]:
        """The sum of the losses, and the number of texts that had one."""
        output = self.tables.output
        input_scale = 1.0
        if self.row_rates is not None:
            input_scale = len(output) / float(np.square(output, dtype=np.float64).sum())
        scales = input_scale, self.output_scale
        stretch = _Stretch(texts, key, first_rate, last_rate, *scales, self.row_rates)
        return self.examples.trainer.train(stretch, *self.tables)


def best_rate(descent: Descent, settings: LinearSettings, seed: int) -> float:
    """That which gives held-out texts the least loss, after training on a sample.

    The rate is what regularises: noisy labels want a low one, and clean ones a high one.
    """
    examples = descent.examples
    if descent.row_rates is None or len(examples) < _FEWEST_TEXTS_TO_SEARCH:
        return USUAL_RATES[settings.optimizer]
    n_texts = int(np.clip(_TOKENS_SEARCHED / examples.mean_length, *_TEXTS_SEARCHED))
    sample = _sample(examples, n_texts, seed)
    held_out, texts = np.split(sample, [int(_HELD_OUT * len(sample))])
    rates_of_rows = row_rates(examples, texts)
    n_epochs = min(epochs_for(settings, len(texts)), epochs_for(LinearSettings(), len(texts)))

    @functools.cache
    def loss_at(place: int) -> float:
        if not 0 <= place < len(_RATES):
            return np.inf
        tables = Tables(*map(padded, descent.tables))
        trial = replace(descent, tables=tables, row_rates=rates_of_rows)
        generator = np.random.default_rng(seed)
        rates = np.linspace(_RATES[place], 0, n_epochs + 1).tolist()
        for epoch in range(n_epochs):
            trial.train(generator.permutation(texts), epoch, rates[epoch], rates[epoch + 1])
        return trial.train(held_out, 0, 0.0, 0.0)[0]

    place = _FIRST_RATE_TRIED
    step = 1 if loss_at(place + 1) < loss_at(place) else -1
    while loss_at(place + step) < loss_at(place):
        place += step
    return _RATES[place] * n_epochs / max(n_epochs, settings.epochs or 0)


def _sample(examples: Examples, n_texts: int, seed: int) -> NDArray[np.int64]:
    generator = np.random.default_rng(seed)
    return generator.choice(len(examples), min(n_texts, len(examples)), replace=False)
