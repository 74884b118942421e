"""The interface of every sentence classifier, which is scikit-learn's."""

import abc
import itertools
import os
import pathlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Supervision
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.sentences.labels import NO_CLASS, Classes, held_out_of, listed_labels
from vsmcore.sentences.network import ClassifierNetwork
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.sentences.task import ClassificationTask, Labelled
from vsmcore.sentences.words import Texts, Words, listed_texts
from vsmcore.text import Tree, Vocabulary, read_labelled
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained

AnyNetwork = TypeVar("AnyNetwork", bound=ClassifierNetwork[Any, Any])

_DEFAULT_DIM = 48
_FEWEST_HELD_OUT = 50  # Fewer would stop training by chance.


class Data(NamedTuple):
    """`labels` is None for a model that learns from the texts alone."""

    texts: list[Any]
    labels: list[Any] | None


def labelled_data(texts: Any, labels: Any) -> Data:
    is_file = isinstance(texts, str | os.PathLike)
    if labels is None:
        texts = texts if is_file or not isinstance(texts, Iterable) else list(texts)
        if is_file or (texts and all(isinstance(text, os.PathLike) for text in texts)):
            return Data(*read_labelled(texts))
        texts = listed_texts(texts)
        if not all(isinstance(text, Tree) for text in texts):
            raise SettingError("give a label for each text, or trees, or a labelled file's path")
        labels = [tree.label for tree in texts]
    texts = listed_texts(as_path(texts))
    if not texts:
        raise DataError("there are no texts")
    return Data(texts, listed_labels(labels, len(texts)))


def as_path(data: Any) -> Any:
    """Where a method takes a data set, a string names a file."""
    return pathlib.Path(data) if isinstance(data, str) else data


class SentenceClassifier(ClassifierSettings, NeuralModel[AnyNetwork]):
    """A text is a string, a list of tokens or a `Tree`. One string or tree gets one result."""

    _estimator_type = "classifier"

    def predict(self, texts: Any) -> Any:
        """The likeliest label of each text."""
        found = self.predict_proba(texts).argmax(axis=-1)
        return self.classes_[found] if found.ndim else self._classes().labels[found]

    def predict_proba(self, texts: Any) -> NDArray[np.float64]:
        """A row for each text, with the probability of each of `classes_`."""
        self._classes()
        return self._for_each(texts, ClassifierNetwork.probabilities)

    def encode(self, texts: Any) -> NDArray[np.float32]:
        """A vector for each text: the one that its label is predicted from."""
        return self._for_each(texts, ClassifierNetwork.encode)

    def score(self, texts: Any, labels: Iterable[Any] | None = None) -> float:
        """The share of the labels that are predicted. The data is as for `fit`."""
        data = labelled_data(texts, labels)
        targets = self._classes().numbers_of(data.labels or ())
        return float(np.mean(self.predict_proba(data.texts).argmax(axis=1) == targets))

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in order."""
        return self._classes().array()

    @property
    def vocabulary(self) -> Vocabulary:
        """The words of the training texts."""
        return self._require_fitted().network.spec.words.vocabulary

    @property
    def vectors(self) -> Vectors:
        """The vector of each word of the vocabulary."""
        with self._working() as network:
            return Vectors._of(self.vocabulary._keys, network.word_vectors().copy())

    def __sklearn_clone__(self) -> Any:
        return self._changed()

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(two_d_array=False, string=True),
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle can hold labels that a file cannot."""
        classes = self._fitted.network.spec.classes if self._fitted else None
        return super().__getstate__() | {"classes": classes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self._fitted:
            self._fitted.network.spec.classes = state["classes"]

    @abc.abstractmethod
    def _new_network(
        self, words: Words, classes: Classes, texts: Texts, parameters: Parameters
    ) -> AnyNetwork: ...

    def _data_of(self, texts: Any, labels: Any) -> Data:
        return labelled_data(texts, labels)

    def _fit(
        self,
        data: Data,
        validation: Any,
        vectors: Vectors | PathLike | None,
        supervision: Supervision,
        unlabelled: list[Any],
        start: Callable[[AnyNetwork], object] | None = None,
    ) -> None:
        device, resumed = self._device_for_fit(), self._checkpoint_for(supervision)
        pretrained = None if vectors is None else as_pretrained(vectors, self.dim)
        classes = Classes([]) if data.labels is None else Classes.of(data.labels)
        if supervision.checkpoint:
            classes.require_savable()
        (texts, targets), held_out = self._split(data, validation, classes)
        texts, targets = texts + unlabelled, np.append(targets, np.full(len(unlabelled), NO_CLASS))
        dim = pretrained.dim if pretrained else self.dim or _DEFAULT_DIM
        words, known = Words.of(texts, self, pretrained, dim)
        training = words.encoded(texts), targets.astype(np.int32)
        checking = held_out and (words.encoded(held_out[0]), held_out[1])
        with device.active():
            if resumed:
                network = self._resumed_network(resumed, device)
            else:
                parameters = Parameters(device, self.seed)
                network = self._new_network(words, classes, training[0], parameters)
                if known:
                    network.words.table.start_from(known)
                if start:
                    start(network)
            task = ClassificationTask(network, training, checking, self.seed)
            fingerprint = _fingerprint(words, classes, training, checking)
            self._train(network, task, fingerprint, resumed, supervision)

    def _split(self, data: Data, validation: Any, classes: Classes) -> tuple[Any, Any]:
        """The texts and their classes' numbers, to train on and to validate on."""
        targets = _targets_of(data, classes)
        if validation is not None:
            is_pair = isinstance(validation, tuple) and len(validation) == 2 and bool(classes)
            given = self._data_of(*(validation if is_pair else (validation, None)))
            return (data.texts, targets), (given.texts, _targets_of(given, classes))
        is_held = held_out_of(targets, self.held_out, self.seed)
        if is_held.sum() < _FEWEST_HELD_OUT:
            return (data.texts, targets), None
        kept, held = (
            (list(itertools.compress(data.texts, part)), targets[part])
            for part in (~is_held, is_held)
        )
        return kept, held

    def _has_classes(self) -> bool:
        return bool(self._require_fitted().network.spec.classes)

    def _covers(self, text: Any) -> bool:
        """Whether it has a vector for every word."""
        words = self._require_fitted().network.spec.words
        return all(words.id_of(word) != words.unknown for word in words.tokenizer.tokenize(text))

    def _classes(self) -> Classes:
        if not (classes := self._require_fitted().network.spec.classes):
            raise SettingError("this model was trained with no labels, so it can only encode")
        return classes

    def _for_each(
        self, texts: Any, find: Callable[[AnyNetwork, Any], NDArray[Any]]
    ) -> NDArray[Any]:
        if isinstance(texts, str | Tree):
            return self._for_each([texts], find)[0]  # type: ignore[no-any-return]
        with self._working() as network:
            encoded = network.spec.words.encoded(listed_texts(texts))
            return find(network, network.examples_of(encoded))

    def _write(self, path: PathLike, more: _storage.Arrays, is_checkpoint: bool = False) -> None:
        self._require_fitted().network.spec.classes.require_savable()
        super()._write(path, more, is_checkpoint)


def _targets_of(data: Data, classes: Classes) -> NDArray[np.int32]:
    if data.labels is None:
        return np.full(len(data.texts), NO_CLASS, np.int32)
    targets = classes.numbers_of(data.labels)
    if (targets == NO_CLASS).any():
        label = data.labels[int(targets.argmin())]
        raise DataError(f"the validation data has the label {label!r}, which no training text has")
    return targets


def _fingerprint(words: Words, classes: Classes, *parts: Labelled | None) -> str:
    arrays = [*words.vocabulary._arrays().values(), *classes.arrays().values()]
    for texts, targets in filter(None, parts):
        arrays += [texts.ids, texts.offsets, targets]
    return _storage.fingerprint_of(arrays)
