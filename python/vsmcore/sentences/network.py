"""What a sentence network must do, and the parts that all have: words in, classes out."""

import abc
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore.backend import Array, Device
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn import layers
from vsmcore.nn.layers import Context
from vsmcore.nn.outputs.scorer import log_softmax
from vsmcore.nn.parameters import Parameters, constant
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.sentences.words import EncodedTexts, InputVocabulary, WordLayer
from vsmcore.text.labels import Classes

if TYPE_CHECKING:
    from typing_extensions import Self

_BATCH_TOKENS = 4096

Targets = NDArray[np.int32] | Ragged  # A class for each example, or any number for each.
AnySettings = TypeVar("AnySettings", bound=ClassifierSettings)


class Examples(Protocol):
    """Texts in the form that a network reads."""

    @property
    def lengths(self) -> NDArray[np.int64]:
        """Of each, in tokens."""

    @property
    def scored(self) -> Targets:
        """The class behind each loss of an epoch, or NO_CLASS for a text with no label."""


AnyExamples = TypeVar("AnyExamples", bound=Examples)


@dataclasses.dataclass
class ClassifierSpec(Generic[AnySettings]):
    """All that is fixed before training."""

    settings: AnySettings
    words: InputVocabulary
    classes: Classes


class ClassifierNetwork(abc.ABC, Generic[AnySettings, AnyExamples]):
    gains_from_gpu = True

    def __init__(self, spec: ClassifierSpec[AnySettings], parameters: Parameters) -> None:
        self.spec = spec
        self.parameters = parameters
        self.device = parameters.device
        self.settings = spec.settings
        self.dim = spec.words.others.dim
        if self.settings.optimizer == "lbfgs":  # It would drop the same units in every pass.
            self.settings.set_params(dropout=0, word_dropout=0)
        self.words = WordLayer(parameters, spec.words, spec.settings)
        self.size = self._make_encoder()
        n_classes = len(spec.classes)
        self._dropout = layers.dropout(self.device, self.settings.dropout)
        self._product = layers.linear(parameters, "output", self.size, n_classes, bias=None)
        self._bias = parameters.add("output.bias", (n_classes,), constant(0), penalized=False)

    @abc.abstractmethod
    def _make_encoder(self) -> int:
        """Adds the layers, and returns the size of a sentence's vector."""

    @abc.abstractmethod
    def examples_of(self, texts: EncodedTexts, targets: Targets | None = None) -> AnyExamples:
        """With `targets` they are for training, and else there is one for each text."""

    @abc.abstractmethod
    def vectors(self, examples: AnyExamples, chosen: NDArray[np.integer]) -> Array: ...

    @abc.abstractmethod
    def losses(
        self,
        examples: AnyExamples,
        chosen: NDArray[np.integer],
        weights: NDArray[np.float32],
        context: Context,
    ) -> Array:
        """`weights` has one for each class. In training, this adds to the gradients."""

    def batches(
        self,
        examples: AnyExamples,
        order: NDArray[np.integer],
        bounds: list[int],
        weights: NDArray[np.float32],
    ) -> Iterator[Callable[[Context], Array]]:
        """`losses` for each part of `order`. A network may prepare them all at once."""
        for first, end in itertools.pairwise(bounds):
            yield functools.partial(self.losses, examples, order[first:end], weights)

    def default_settings(self, n_steps: int) -> dict[str, Any]:
        """Values for training settings that are left as None."""
        return {}

    def rebuilt(self, parameters: Parameters) -> "Self":
        return type(self)(self.spec, parameters)

    def contents(self) -> _storage.Contents:
        records, arrays = self.spec.words.contents()
        return records, {"vectors": self.words.vectors()} | arrays | self.spec.classes.arrays()

    def encode(self, examples: AnyExamples) -> NDArray[np.float32]:
        vectors = np.empty((len(examples.lengths), self.size), np.float32)
        for chosen in by_length(examples):
            vectors[chosen] = self.device.to_host(self.vectors(examples, chosen))
        return vectors

    def probabilities(self, examples: AnyExamples) -> NDArray[np.float64]:
        probabilities = np.empty((len(examples.lengths), len(self.spec.classes)))
        for chosen in by_length(examples):
            probabilities[chosen] = self.probabilities_of(self.vectors(examples, chosen))
        return probabilities

    def probabilities_of(self, vectors: Array) -> NDArray[np.float64]:
        scores = self.device.to_host(self._product(vectors, Context())[0] + self._bias.value)
        if self.spec.classes.is_multilabel:
            return np.exp(-np.logaddexp(0, -scores.astype(np.float64)))
        return np.exp(log_softmax(scores.astype(np.float64)))

    def start_from_frequencies(self, targets: Ragged) -> None:
        """Most labels are rare. At even odds, the first epochs would go to learning only that."""
        counts = np.bincount(targets.ids, minlength=len(self.spec.classes))
        log_odds = np.log((counts + 1) / (len(targets) - counts + 1)).astype(np.float32)
        self._bias.value[...] = self.device.upload(log_odds)

    def class_losses(
        self, vectors: Array, targets: Bags, weights: Array, context: Context
    ) -> tuple[Array, Array | None]:
        """The weighted cross-entropies and, in training, the gradient of `vectors`."""
        thinned, dropout_backward = self._dropout(vectors, context)
        scores, backward = self._product(thinned, context)
        losses = self.device.xp.empty(targets.n, scores.dtype)
        to_bias = self._bias.gradient if context.is_training else None
        self.device.run("class_loss", targets, weights, self._bias.value, scores, losses, to_bias)
        return losses, dropout_backward(backward(scores)) if context.is_training else None


def target_bags(device: Device, targets: Targets, bounds: list[int]) -> Iterator[Bags]:
    """The targets of each batch, as `class_losses` takes them, after one copy to the device."""
    parts = itertools.starmap(slice, itertools.pairwise(bounds))
    if isinstance(targets, Ragged):
        bags = Bags.of_ragged(device, targets)
        numbers = device.xp.arange(len(targets), dtype=np.int32)
        return (bags.take(numbers[part]) for part in parts)
    column = device.upload(targets.reshape(-1, 1))
    return (Bags.of_matrix(column[part]) for part in parts)


def indicators_of(targets: Targets, n_classes: int) -> NDArray[np.bool_]:
    """A row for each example, which is true in the columns of its classes."""
    rows = np.arange(len(targets))
    indicators = np.zeros((len(targets), n_classes), bool)
    if isinstance(targets, Ragged):
        indicators[rows.repeat(targets.lengths), targets.ids] = True
    else:
        indicators[rows, targets] = True
    return indicators


def weights_of(targets: Targets, class_weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each example, the mean weight of its classes, or 1 if it has none."""
    if not isinstance(targets, Ragged):
        return class_weights[targets]
    lengths = targets.lengths
    rows = np.arange(len(targets)).repeat(lengths)
    totals = np.bincount(rows, class_weights[targets.ids], len(targets))
    return np.where(lengths, totals / np.maximum(lengths, 1), 1).astype(np.float32)


def by_length(examples: Examples) -> Iterator[NDArray[np.intp]]:
    """Batches of a few thousand tokens. A longer text is alone in its batch."""
    if len(examples.lengths) == 1:
        return iter([np.zeros(1, np.intp)])
    order = np.argsort(examples.lengths, kind="stable")
    batches = examples.lengths[order].cumsum() // _BATCH_TOKENS
    return filter(len, np.split(order, np.flatnonzero(np.diff(batches)) + 1))
