"""Short runs on a sample, which choose the rate and calibrate the probabilities."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vsmcore.sentences.linear.descent import Descent
from vsmcore.sentences.linear.preconditioner import row_rates
from vsmcore.sentences.linear.rows import Tables, padded
from vsmcore.sentences.linear.settings import LinearSettings, epochs_for

USUAL_RATES = {"preconditioned": 1.6, "sgd": 0.1}

_RATES = (0.1, 0.25, 0.63, 1.6, 4.0, 10.0, 25.0)
_FIRST_RATE_TRIED = 2
_CALIBRATIONS = np.geomspace(0.1, 2, 25).tolist()
_FEWEST_TEXTS = 250
_SAMPLE_TEXTS = (2000, 12_000)  # The fewest if they are long, and the most.
_SAMPLE_TOKENS = 250_000
_HELD_OUT = 0.2


class Trial(NamedTuple):
    loss: float
    learning_rate: float
    calibration: float | None  # As in `Descent`.


def best_trial(descent: Descent, settings: LinearSettings, seed: int, with_margin: bool) -> Trial:
    """That which gives held-out texts the least loss. A rate that the settings give is kept.

    The rate is what regularises: noisy labels want a low one, and clean ones a high one.
    """
    examples = descent.examples
    can_search = descent.row_rates is not None and len(examples) >= _FEWEST_TEXTS
    if not can_search or (settings.learning_rate and not with_margin):
        return Trial(np.nan, settings.learning_rate or USUAL_RATES[settings.optimizer], None)
    sample = examples.sample(
        int(np.clip(_SAMPLE_TOKENS / examples.mean_length, *_SAMPLE_TEXTS)), seed
    )
    held_out, texts = np.split(sample, [int(_HELD_OUT * len(sample))])
    descent = replace(descent, row_rates=row_rates(examples, texts))
    # Many epochs at a low rate come to much the same as a few at a high one.
    n_wanted = epochs_for(settings, len(texts))
    n_epochs = min(n_wanted, epochs_for(LinearSettings(), len(texts)))

    @functools.cache
    def trial_at(rate: float) -> Trial:
        tables = Tables(*map(padded, descent.tables))
        trial = replace(descent, tables=tables, calibration=1.0 if with_margin else None)
        generator = np.random.default_rng(seed)
        rates = np.linspace(rate, 0, n_epochs + 1).tolist()
        for epoch in range(n_epochs):
            trial.train(generator.permutation(texts), epoch, rates[epoch], rates[epoch + 1])
        factors = _CALIBRATIONS if with_margin else [1.0]
        loss, factor = min((trial.loss_of(held_out, factor), factor) for factor in factors)
        return Trial(loss, rate * n_epochs / n_wanted, factor if with_margin else None)

    if rate := settings.learning_rate:
        return trial_at(rate * n_wanted / n_epochs)._replace(learning_rate=rate)

    def is_better(place: int, other: int) -> bool:
        is_rate = 0 <= place < len(_RATES)
        return is_rate and trial_at(_RATES[place]).loss < trial_at(_RATES[other]).loss

    place = _FIRST_RATE_TRIED
    step = 1 if is_better(place + 1, place) else -1
    while is_better(place + step, place):
        place += step
    return trial_at(_RATES[place])
