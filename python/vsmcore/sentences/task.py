"""Labelled texts as batches for the training loop."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore.backend import Array
from vsmcore.nn.layers import Context
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Batch, Task, Validation
from vsmcore.sentences.network import (
    ClassifierNetwork,
    ClassifierSpec,
    Targets,
    by_length,
    indicators_of,
    weights_of,
)
from vsmcore.sentences.words import EncodedTexts

LabelledIds = tuple[EncodedTexts, Targets]

_BATCH_SIZE = 32
_FEWEST_BATCHES = 20
_BRIER_SHARE = 0.1


class ClassificationTask(Task):
    uses_batch_scale = True

    def __init__(
        self,
        network: ClassifierNetwork[Any, Any],
        data: LabelledIds,
        validation: LabelledIds | None,
        seed: int,
    ) -> None:
        self._network = network
        self.parameters = network.parameters
        self._seed = seed
        self._examples = network.examples_of(*data)
        classes = network.spec.classes
        self.n_examples = len(self._examples.scored)
        n_texts = len(self._examples.lengths)
        self.words_per_example = int(self._examples.lengths.sum()) / self.n_examples
        usual_batch_size = min(max(n_texts // _FEWEST_BATCHES, 1), _BATCH_SIZE)
        usual_batch_size *= network.parameters.batch_scale
        self._n_batches = -(-n_texts // (network.settings.batch_size or usual_batch_size))
        self.examples_per_batch = self.n_examples / self._n_batches
        self.fingerprint = _fingerprint(network.spec, data, validation)
        self._weights = np.zeros(0, np.float32)
        if classes:
            scored = self._examples.scored
            numbers = scored.ids if isinstance(scored, Ragged) else scored
            self._weights = classes.weights(network.settings.class_weight, numbers)
            self.harmless_loss = float(self._weights.max()) * (1 + math.log(len(classes)))
        self._validation = validation and (network.examples_of(validation[0]), validation[1])

    def batches(self, epoch: int) -> Iterator[Batch]:
        order = np.random.default_rng([self._seed, epoch]).permutation(len(self._examples.lengths))
        size, n_larger = divmod(len(order), self._n_batches)
        bounds = [batch * size + min(batch, n_larger) for batch in range(self._n_batches + 1)]
        for losses in self._network.batches(self._examples, order, bounds, self._weights):
            yield functools.partial(_learn, losses)

    def validate(self) -> Validation | None:
        """The loss is mostly the error rate: cross-entropy rises while accuracy still does."""
        if not self._validation:
            return None
        network = self._network
        examples, targets = self._validation
        if not network.spec.classes:
            batches = by_length(examples)
            losses = (
                network.losses(examples, chosen, self._weights, Context()) for chosen in batches
            )
            return Validation(sum(float(batch.sum()) for batch in losses) / len(targets))
        errors = network.probabilities(examples)
        indicators = indicators_of(targets, errors.shape[1])
        has_label = indicators.any(axis=1)
        is_right = indicators[np.arange(len(targets)), errors.argmax(axis=1)]
        errors -= indicators
        losses_by_text = (has_label & ~is_right) + _BRIER_SHARE * (errors**2).sum(axis=1)
        loss = np.average(losses_by_text, weights=weights_of(targets, self._weights))
        return Validation(float(loss), float(is_right.sum() / max(has_label.sum(), 1)))

    def default_settings(self) -> dict[str, Any]:
        return self._network.default_settings(self._n_batches * self._network.settings.epochs)

    def multiply_adds_per_example(self) -> float:
        return super().multiply_adds_per_example() if self._network.gains_from_gpu else 0


def _learn(losses: Callable[[Context], Array], carried: State, key: int) -> Array:
    return losses(Context(key))


def _fingerprint(spec: ClassifierSpec[Any], *parts: LabelledIds | None) -> str:
    arrays = [*spec.words.vocabulary._arrays().values(), *spec.classes.arrays().values()]
    for texts, targets in filter(None, parts):
        arrays += [texts.words.ids, texts.words.offsets]
        arrays += [targets.ids, targets.offsets] if isinstance(targets, Ragged) else [targets]
    return _storage.fingerprint_of(arrays)
