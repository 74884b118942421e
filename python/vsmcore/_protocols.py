"""What a model can do. The command line, evaluation and Ray ask for these, never for a class.

The fourth protocol is `vsmcore.LanguageModel`.
"""

import abc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._model import Estimator
from vsmcore._settings import checked_as, checked_count
from vsmcore.text import Tree
from vsmcore.text.file_options import Reading, warn_if_file_was_meant
from vsmcore.text.keys import Key
from vsmcore.text.labels import Classes, first_targets, labelled_data
from vsmcore.text.streams import TokenStream
from vsmcore.text.top_labels import TopLabels
from vsmcore.text.word_index import WordIndex

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from typing_extensions import Unpack

    from vsmcore.vectors import Vectors

Probabilities = tuple[NDArray[np.intp], NDArray[np.float64]]  # Texts' indices, and their rows.
RetrievalMeasure = Literal["cosine", "csls"]
TextsAndReferences = tuple[list[Any], list[list[Any]]]


def is_one_text(texts: object) -> bool:
    return isinstance(texts, str | Tree)


class Encoder(Estimator[Any]):
    """Gives each text a vector."""

    _learns_from_texts_and_labels: ClassVar[bool] = False

    @abc.abstractmethod
    def encode(self, *texts: Any, **options: Any) -> NDArray[np.float32]:
        """A vector for one text, or a matrix with a row for each of several."""

    def transform(self, texts: Any) -> NDArray[np.float32]:
        """`encode`, under scikit-learn's name."""
        return self.encode(texts)

    def fit_transform(
        self, texts: Any, labels: Iterable[Any] | None = None, **options: Any
    ) -> NDArray[np.float32]:
        """Encodes texts as a step of a scikit-learn `Pipeline`.

        A model that can learn from the texts and labels is fitted first. One that needs other data
        must have been fitted already.
        """
        texts = list(texts) if isinstance(texts, Iterator) else texts
        if self._learns_from_texts_and_labels:
            self.fit(texts, labels, **options)  # type: ignore[attr-defined]
            return self._transform_fitted_on(texts, options)
        if self._fitted is None:
            raise SettingError(
                f"{type(self).__name__} cannot learn from texts and labels; fit it first, and "
                "wrap it in sklearn.frozen.FrozenEstimator if the pipeline will be cloned"
            )
        return self.transform(texts)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """A name for each column of `transform`, such as `dcnn0`. `input_features` is ignored."""
        prefix = type(self).__name__.lower()
        n_columns = self.transform([""]).shape[1]
        return np.array([f"{prefix}{column}" for column in range(n_columns)], object)

    def _transform_fitted_on(self, texts: Any, options: Mapping[str, Any]) -> NDArray[np.float32]:
        """`texts` and `options` are as `fit` took them, so a string names a file."""
        reading = {name: options[name] for name in Reading.__annotations__ if name in options}
        return self.encode(Path(texts) if isinstance(texts, str) else texts, **reading)

    def _covers(self, text: Any) -> bool:
        """Whether every word of the text counts toward its vector."""
        return True

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=[])
        return tags


class Classifier(Estimator[Any]):
    """Gives each text a label, or several. One string or tree gets one result."""

    _estimator_type = "classifier"

    @abc.abstractmethod
    def _classes(self) -> Classes: ...

    @abc.abstractmethod
    def _probabilities(self, texts: Any, reading: Reading) -> tuple[int, Iterator[Probabilities]]:
        """The number of texts, and their probabilities a batch at a time, in any order."""

    def _has_classes(self) -> bool:
        return True

    def _is_multilabel(self) -> bool:
        """Whether `predict` gives each text a list of labels."""
        return self._classes().is_multilabel

    def _usual_threshold(self) -> float:
        """The probability that a label needs to be in that list."""
        return 0.5

    def _top(self, texts: Any, k: int, threshold: float, reading: Reading) -> TopLabels:
        """Each text's `k` likeliest classes that reach `threshold`, for k up to their number.

        A model overrides this if it can find them without the probability of every class.
        """
        _, batches = self._probabilities(texts, reading)
        rows = [np.zeros(0, np.intp)]
        parts = []
        for own_rows, probabilities in batches:
            rows.append(own_rows)
            parts.append(TopLabels.of_probabilities(probabilities, k, threshold))
        return TopLabels.concatenate(parts).take(np.argsort(np.concatenate(rows)))

    def _top_of_one(
        self, text: Any, k: int, threshold: float, reading: Reading
    ) -> list[tuple[int, float]]:
        """The same for one text, as (number, probability). A model may have a quicker way."""
        found = self._top([text], k, threshold, reading)
        return list(zip(found.numbers.ids.tolist(), found.probabilities.tolist(), strict=True))

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, in the order of the columns of `predict_proba`."""
        return self._classes().array()

    def predict(
        self, texts: Any, *, threshold: float | None = None, **reading: "Unpack[Reading]"
    ) -> Any:
        """The most likely label of each text.

        A multi-label model gives each text a list of the labels whose probability is at least
        `threshold`, best first. The default threshold is 0.5.
        """
        warn_if_file_was_meant(texts, reading)
        classes = self._classes()
        if self._is_multilabel():
            least = self._usual_threshold() if threshold is None else threshold
            if is_one_text(texts):
                return [
                    label for label, _ in self.top_labels(texts, len(classes), least, **reading)
                ]
            found = self._top(texts, *self._checked_limits(len(classes), least), reading)
            return found.split(found.labels_among(classes.labels))
        if threshold is not None:
            raise SettingError(
                "this model predicts one label a text, so threshold does not apply; use top_labels"
            )
        if is_one_text(texts):
            best = self._top_of_one(texts, 1, 0.0, reading)
            return classes.labels[best[0][0] if best else 0]
        # If no class has any probability, a text gets the first.
        numbers = first_targets(self._top(texts, 1, 0.0, reading).numbers)
        return self.classes_[np.maximum(numbers, 0)]

    def predict_proba(self, texts: Any, **reading: "Unpack[Reading]") -> NDArray[np.float64]:
        """A row for each text, with the probability of each of `classes_`."""
        warn_if_file_was_meant(texts, reading)
        n_classes = len(self._classes())
        n_texts, batches = self._probabilities([texts] if is_one_text(texts) else texts, reading)
        matrix = np.empty((n_texts, n_classes))
        for rows, probabilities in batches:
            matrix[rows] = probabilities
        return matrix[0] if is_one_text(texts) else matrix

    def top_labels(
        self, texts: Any, k: int = 1, threshold: float = 0.0, **reading: "Unpack[Reading]"
    ) -> list[Any]:
        """For each text, its `k` likeliest labels as (label, probability), best first.

        Labels whose probability is below `threshold` are left out.
        """
        warn_if_file_was_meant(texts, reading)
        labels = self._classes().labels
        k, threshold = self._checked_limits(k, threshold)
        if is_one_text(texts):
            pairs = self._top_of_one(texts, k, threshold, reading)
            return [(labels[number], probability) for number, probability in pairs]
        found = self._top(texts, k, threshold, reading)
        probabilities = found.probabilities.tolist()
        return found.split(list(zip(found.labels_among(labels), probabilities, strict=True)))

    def score(
        self,
        texts: Any,
        labels: Iterable[Any] | None = None,
        sample_weight: Iterable[float] | None = None,
        **reading: Any,
    ) -> float:
        """The accuracy on labelled data, which is given as for `fit`.

        For multi-label data this is precision at 1, and texts with no labels are ignored.
        """
        data = labelled_data(texts, labels, reading)
        targets = self._classes().targets_of(data.labels or [])
        if not len(targets.ids):
            raise DataError("no text has a label")
        weights = np.ones(len(targets)) if sample_weight is None else np.array(list(sample_weight))
        if weights.shape != (len(targets),) or weights.dtype.kind not in "biuf":
            raise SettingError(f"sample_weight needs a number for each of {len(targets):,} texts")
        weights = weights * (targets.lengths > 0)
        if not weights.sum():
            raise SettingError("sample_weight gives the labelled texts no weight")
        found = self._top(data.texts, 1, 0.0, {})
        n_right = found.numbers.where(found.are_among(targets)).lengths
        return float(np.average(n_right, weights=weights))

    def _checked_limits(self, k: int, threshold: float) -> tuple[int, float]:
        """The full checks take longer than a short text does, so usual values skip them."""
        if not (type(k) is int and k >= 1 and type(threshold) is float and 0 <= threshold <= 1):
            k = checked_count("k", k)
            threshold = checked_as("threshold", threshold, float)
        return min(k, len(self._classes())), threshold

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier"
        tags.classifier_tags = ClassifierTags()
        tags.target_tags.required = True
        return tags


def class_names_of(model: object) -> set[str]:
    """Those that a line of text to be answered may carry as its label. Most models have none."""
    if isinstance(model, Classifier) and model._has_classes():
        return set(model._classes().names)
    return set()


class PairScorer(Encoder):
    """Says how well two things match. Each kind of pair has a protocol below."""

    @abc.abstractmethod
    def score(self, *sides: Any, **options: Any) -> Any: ...

    def _score_sides(self, sides: Mapping[Any, Any], **reading: "Unpack[Reading]") -> Any:
        """`sides` has two entries, in the order that `fit` takes them, or by language."""
        return self.score(*sides.values(), **reading)


class MultilingualModel(PairScorer):
    """Pairs are translations. `encode` takes the texts and then their language."""

    @property
    @abc.abstractmethod
    def languages(self) -> list[str]: ...

    @abc.abstractmethod
    def word_vectors(self, language: str) -> "Vectors": ...

    @abc.abstractmethod
    def translate(
        self,
        words: Key | Iterable[Key],
        source: str,
        target: str,
        k: int = 10,
        *,
        measure: RetrievalMeasure = "csls",
    ) -> list[Any]: ...

    @abc.abstractmethod
    def retrieve(
        self,
        queries: Any,
        candidates: Any,
        source: str,
        target: str,
        k: int = 10,
        *,
        measure: RetrievalMeasure = "cosine",
    ) -> list[Any]: ...

    @abc.abstractmethod
    def _encode_pairs(
        self, data: Any, languages: Sequence[str] | None, reading: Reading
    ) -> dict[str, NDArray[np.float32]]:
        """For two languages, the vectors of the lines that have text in both."""

    def _score_sides(self, sides: Mapping[Any, Any], **reading: "Unpack[Reading]") -> Any:
        return self.score(sides, **reading)


class ConditionalModel(PairScorer):
    """Pairs are a source and a target, and the score is the target's log probability."""

    @abc.abstractmethod
    def perplexity(self, sources: Any, targets: Any, **reading: "Unpack[Reading]") -> float: ...

    @abc.abstractmethod
    def generate(
        self, sources: Any, *, beams: int = 5, max_tokens: int = 100, **reading: "Unpack[Reading]"
    ) -> Any: ...

    @property
    @abc.abstractmethod
    def _lexicon(self) -> WordIndex:
        """The targets' words."""

    @abc.abstractmethod
    def _scored(
        self, sources: Any, targets: Any, reading: Reading
    ) -> Iterator[tuple[TokenStream, NDArray[np.float64]]]:
        """Blocks of the targets' tokens, with the log probability of each."""

    @abc.abstractmethod
    def _generated_and_references(
        self, sources: Any, targets: Any, reading: Reading
    ) -> TextsAndReferences:
        """What the model writes for each source, and the targets to compare that with."""


class ImageModel(PairScorer):
    """Pairs are an image and a caption. `encoding` is that of captions and of lists of names."""

    @abc.abstractmethod
    def encode_images(self, images: Any, *, encoding: str = "utf-8") -> NDArray[np.float32]: ...

    @abc.abstractmethod
    def find_images(
        self, query: Any, images: Any, k: int = 10, **reading: "Unpack[Reading]"
    ) -> list[Any]: ...

    @abc.abstractmethod
    def caption(
        self, images: Any, *, beams: int = 5, max_tokens: int = 30, encoding: str = "utf-8"
    ) -> Any: ...

    @abc.abstractmethod
    def _named_images(self, source: Any, encoding: str) -> tuple[list[Any], NDArray[np.float32]]:
        """The images' names, and a vector for each."""

    @abc.abstractmethod
    def _ranks(
        self, images: Any, captions: Any, encoding: str
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """From 1, the rank of each image's best caption, and that of each caption's image."""

    @abc.abstractmethod
    def _captions_and_references(
        self, images: Any, captions: Any, encoding: str
    ) -> TextsAndReferences:
        """What the model writes for each image, and the captions to compare that with."""
