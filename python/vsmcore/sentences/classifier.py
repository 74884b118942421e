"""What the neural sentence classifiers do alike."""

import abc
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._protocols import Classifier, Encoder, Probabilities, is_one_text
from vsmcore._ragged import Ragged
from vsmcore._supervisor import Supervisor
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.sentences.network import ClassifierNetwork, by_length
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.sentences.subwords import SubwordIndex
from vsmcore.sentences.task import ClassificationTask, LabelledIds
from vsmcore.sentences.words import EncodedTexts, InputVocabulary, trees_among
from vsmcore.text import Corpus, Tokenizer, Tree, Vocabulary
from vsmcore.text.file_options import Reading, warn_if_file_was_meant
from vsmcore.text.labels import (
    NO_CLASS,
    Classes,
    LabelledTexts,
    first_targets,
    held_out_of,
    labelled_data,
    listed_texts,
)
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.retokenizing import joined
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained, pretrained_rows

if TYPE_CHECKING:
    from typing_extensions import Unpack

AnyNetwork = TypeVar("AnyNetwork", bound=ClassifierNetwork[Any, Any])

_DEFAULT_DIM = 48
_FIRST = np.zeros(1, np.intp)
_FEWEST_HELD_OUT = 50  # Fewer would stop training by chance.


class _Split(NamedTuple):
    """Some of the texts, with their trees and the numbers of their classes."""

    corpus: Corpus
    trees: list[Tree | None]
    targets: Ragged

    @classmethod
    def of(cls, data: LabelledTexts, classes: Classes, tokenizer: Tokenizer) -> "_Split":
        return cls(
            as_corpus(data.texts, tokenizer), trees_among(data.texts), _targets_of(data, classes)
        )

    @classmethod
    def joined(cls, *parts: tuple["_Split", NDArray[np.intp]]) -> "_Split":
        """The chosen rows of each."""
        tokenizer = parts[0][0].corpus._tokenizer
        corpus = joined([(split.corpus, rows) for split, rows in parts], tokenizer)
        trees = [split.trees[row] for split, rows in parts for row in rows]
        return cls(
            corpus, trees, Ragged.concatenate(split.targets.take(rows) for split, rows in parts)
        )

    def encoded(self, words: InputVocabulary, classes: Classes) -> LabelledIds:
        targets = self.targets if classes.is_multilabel else first_targets(self.targets)
        return words.encoded(self.corpus, self.trees), targets


class SentenceClassifier(ClassifierSettings, NeuralModel[AnyNetwork], Classifier, Encoder):
    """A text is a string, a list of tokens or a `Tree`."""

    _learns_from_texts_and_labels = True
    _takes_several_labels: ClassVar[bool] = False

    def encode(self, texts: Any, **reading: "Unpack[Reading]") -> NDArray[np.float32]:
        """Returns each text's vector, from which its label is predicted."""
        warn_if_file_was_meant(texts, reading)
        with self._working() as network:
            examples = self._examples_of([texts] if is_one_text(texts) else texts, reading)
            vectors = network.encode(examples)
        return vectors[0] if is_one_text(texts) else vectors

    @property
    def vocabulary(self) -> Vocabulary:
        """The words of the training texts."""
        return self._network.spec.words.vocabulary

    @property
    def vectors(self) -> Vectors:
        """The vector of each word of the vocabulary."""
        with self._working() as network:
            return Vectors._of(self.vocabulary._keys, network.words.vectors().copy())

    def save(self, path: PathLike) -> None:
        """Writes the model as a .vsm file."""
        self._network.spec.classes.require_savable()
        super().save(path)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle can hold labels that a file cannot."""
        classes = self._network.spec.classes if self._fitted else None
        return super().__getstate__() | {"classes": classes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        classes = state.pop("classes")
        super().__setstate__(state)
        if self._fitted:
            self._network.spec.classes = classes

    @abc.abstractmethod
    def _new_network(
        self, words: InputVocabulary, classes: Classes, texts: EncodedTexts, parameters: Parameters
    ) -> AnyNetwork: ...

    def _subword_lengths(self) -> tuple[int, int] | None:
        return None

    def _data_of(
        self, texts: TextData, labels: Iterable[Hashable] | None, reading: Mapping[str, Any]
    ) -> LabelledTexts:
        return labelled_data(texts, labels, reading)

    def _fit(
        self,
        supervisor: Supervisor,
        texts: TextData,
        labels: Iterable[Hashable] | None,
        validation: Any,
        vectors: Vectors | PathLike | None,
        reading: Mapping[str, Any],
        unlabelled: list[Any] | Corpus,
        initialize: Callable[[AnyNetwork], object] | None = None,
    ) -> None:
        """`initialize` may change the weights of a new network."""
        pretrained = None if vectors is None else as_pretrained(vectors, self.dim)
        data = self._data_of(texts, labels, reading)
        if data.has_several_labels and not self._takes_several_labels:
            raise DataError(
                f"{type(self).__name__} takes one label a text; for several, use DCNN or "
                "LinearClassifier"
            )
        classes = Classes([]) if data.labels is None else Classes.of(data.labels)
        if supervisor.checkpoint:
            classes.require_savable()
        training, held_out = self._splits(data, validation, classes, reading, unlabelled)
        vocabulary = training.corpus._with_limits(self.min_count, self.max_vocabulary).vocabulary
        words = InputVocabulary.of(vocabulary, pretrained, self.dim or _DEFAULT_DIM)
        if lengths := self._subword_lengths():
            words.subwords = SubwordIndex.of(vocabulary._keys, *lengths)
        examples = training.encoded(words, classes)
        validation_examples = held_out and held_out.encoded(words, classes)

        def new_network(parameters: Parameters) -> AnyNetwork:
            network = self._new_network(words, classes, examples[0], parameters)
            if pretrained is not None:
                network.words.table.start_from(*pretrained_rows(pretrained, vocabulary))
            if classes.is_multilabel:
                network.start_from_frequencies(training.targets)
            if initialize:
                initialize(network)
            return network

        self._train(
            supervisor,
            new_network,
            lambda network: ClassificationTask(network, examples, validation_examples, self.seed),
        )

    def _splits(
        self,
        data: LabelledTexts,
        validation: Any,
        classes: Classes,
        reading: Mapping[str, Any],
        unlabelled: list[Any] | Corpus,
    ) -> tuple[_Split, _Split | None]:
        """What to train on, and what to validate on."""
        whole = _Split.of(data, classes, self._make_tokenizer())
        tokenizer = whole.corpus._tokenizer
        is_held = held_out_of(first_targets(whole.targets), self.held_out, self.seed)
        held_out = None
        if validation is not None:
            is_pair = isinstance(validation, tuple) and len(validation) == 2 and bool(classes)
            texts, labels = validation if is_pair else (validation, None)
            held_out = _Split.of(self._data_of(texts, labels, reading), classes, tokenizer)
            is_held[:] = False
        elif is_held.sum() >= _FEWEST_HELD_OUT:
            held_out = _Split.joined((whole, np.flatnonzero(is_held)))
        else:
            is_held[:] = False
        extra = _Split.of(LabelledTexts(unlabelled, None), classes, tokenizer)
        parts = (whole, np.flatnonzero(~is_held)), (extra, np.arange(len(unlabelled)))
        return _Split.joined(*parts), held_out

    def _examples_of(self, texts: Any, reading: Mapping[str, Any]) -> Any:
        network = self._network
        listed = listed_texts(texts, reading, network.spec.classes.by_name)
        return network.examples_of(network.spec.words.encoded(listed))

    def _probabilities(self, texts: Any, reading: Reading) -> tuple[int, Iterator[Probabilities]]:
        with self._working():
            examples = self._examples_of(texts, reading)

        def batches() -> Iterator[Probabilities]:
            with self._working() as network:
                for chosen in by_length(examples):
                    yield chosen, network.probabilities_of(network.vectors(examples, chosen))

        return len(examples.lengths), batches()

    def _top_of_one(
        self, text: Any, k: int, threshold: float, reading: Reading
    ) -> list[tuple[int, float]]:
        if reading or type(text) is not str or k > 1:
            return super()._top_of_one(text, k, threshold, reading)
        with self._working() as network:
            examples = network.examples_of(network.spec.words.encoded([text]))
            probabilities = network.probabilities_of(network.vectors(examples, _FIRST))[0]
        best = int(probabilities.argmax())
        return [(best, float(probabilities[best]))] if probabilities[best] >= threshold else []

    def _has_classes(self) -> bool:
        return bool(self._network.spec.classes)

    def _classes(self) -> Classes:
        if not self._has_classes():
            raise SettingError("this model was trained with no labels, so it can only encode")
        return self._network.spec.classes

    def _covers(self, text: Any) -> bool:
        words = self._network.spec.words
        return words.unknown not in words.encoded([text]).words.ids

    def _summary(self) -> dict[str, object]:
        sizes = {"n_words": len(self.vocabulary), "n_classes": len(self._network.spec.classes)}
        return sizes | super()._summary()


def _targets_of(data: LabelledTexts, classes: Classes) -> Ragged:
    if data.labels is None:
        return Ragged.from_lengths(np.zeros(0, np.int32), [0] * len(data.texts))
    targets = classes.targets_of(data.labels)
    if (targets.ids == NO_CLASS).any():
        every = itertools.chain(*data.labels) if data.has_several_labels else data.labels
        label = next(label for label in every if classes.number_of(label) == NO_CLASS)
        raise DataError(f"the validation data has the label {label!r}, which no training text has")
    if not classes.is_multilabel and (targets.lengths != 1).any():
        raise DataError(
            "every training text has one label, but not every validation text; "
            "give the training labels as lists"
        )
    return targets
