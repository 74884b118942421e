"""A classifier's data: texts, and labels of any hashable kind."""

import itertools
import json
import os
import pathlib
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError, did_you_mean
from vsmcore._ragged import Ragged
from vsmcore.text.corpus import Corpus
from vsmcore.text.encoding import require_sentences
from vsmcore.text.label_checks import warn_of_listed_labels, warn_of_similar_labels
from vsmcore.text.labelled import (
    LabelledOptions,
    is_empty_label,
    read_labelled,
    read_texts,
    split_cell,
)
from vsmcore.text.reading import is_saved_corpus, source_of
from vsmcore.text.trees import Tree

NO_CLASS = -1
# The array's own name makes a release that knows only one label a text refuse the file.
_SEVERAL_LABELS = "several_labels"
_LIST_OF_LABELS = (list, set, np.ndarray)  # A tuple is one label.


class LabelledTexts(NamedTuple):
    """`labels` has a label for each text, or a list of them for each.

    It is None for a model that learns from the texts alone.
    """

    texts: list[Any] | Corpus
    labels: list[Any] | None

    @property
    def has_several_labels(self) -> bool:
        return are_lists(self.labels or [])


def are_lists(labels: Sequence[Any]) -> bool:
    """`listed_labels` and `read_labelled` give a list for every text or for none."""
    return bool(labels) and isinstance(labels[0], list)


def labelled_data(texts: Any, labels: Any, reading: Mapping[str, Any]) -> LabelledTexts:
    """From texts and labels, trees, or labelled files, which `reading` has the options for."""
    if labels is None:
        texts, names_text_files = source_of(texts)
        if names_text_files:
            return LabelledTexts(*read_labelled(texts, **reading))
        texts = listed_texts(texts, {})
        if isinstance(texts, Corpus) or not all(isinstance(text, Tree) for text in texts):
            raise SettingError("give a label for each text, or trees, or a labelled file's path")
        labels = [tree.label for tree in texts]
    texts = listed_texts(as_path(texts), reading)
    if not len(texts):
        raise DataError("there are no texts")
    labels = listed_labels(labels, len(texts))
    if separator := reading.get("label_separator"):
        labels = [split_cell(label, separator) for label in labels]
    distinct = dict.fromkeys(itertools.chain.from_iterable(labels) if are_lists(labels) else labels)
    places = {label: "in the labels" for label in distinct if isinstance(label, str)}
    warn_of_listed_labels(places)
    if any(label != label.strip() for label in places):
        warn_of_similar_labels(places)
    return LabelledTexts(texts, labels)


def as_path(data: Any) -> Any:
    """Where a method takes a data set, a string names a file."""
    return pathlib.Path(data) if isinstance(data, str) else data


def listed_texts(
    texts: Any, reading: Mapping[str, Any], classes: Container[str] | None = None
) -> list[Any] | Corpus:
    """A Path is a file of texts or trees. `classes` are as for `labelled.read_records`."""
    options = LabelledOptions(**reading)
    if isinstance(texts, os.PathLike):
        return Corpus.load(texts) if is_saved_corpus(texts) else read_texts(texts, options, classes)
    if isinstance(texts, Corpus):
        return texts
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise SettingError(f"expected a list of texts, not {type(texts).__name__}")
    require_sentences(texts)
    return [text if type(text) is str else with_items_named(text) for text in texts]


def with_items_named(text: Any) -> Any:
    """Items are known by their names, so 7 and "7" are one word."""
    if isinstance(text, np.ndarray) and text.ndim == 1:
        text = text.tolist()
    if isinstance(text, str | bytes | Mapping) or not isinstance(text, Iterable):
        return text
    return [str(token) if isinstance(token, int | np.integer) else token for token in text]


class Classes:
    """A label also goes by its name, `str(label)`, since files and trees hold only that.

    If `is_multilabel`, a text may be in any number of them.
    """

    def __init__(self, labels: Sequence[Any], is_multilabel: bool = False) -> None:
        self.labels = list(labels)
        self.is_multilabel = is_multilabel
        self.names = list(map(str, labels))
        self._numbers = {label: number for number, label in enumerate(labels)}
        self.by_name = {name: number for number, name in enumerate(self.names)}

    @classmethod
    def of(cls, labels: list[Any]) -> "Classes":
        """In order, as scikit-learn expects. Labels that have none go by their names."""
        is_multilabel = are_lists(labels)
        distinct = dict.fromkeys(itertools.chain.from_iterable(labels) if is_multilabel else labels)
        try:
            classes = cls(sorted(distinct), is_multilabel)
        except TypeError:
            classes = cls(sorted(distinct, key=str), is_multilabel)
        if not classes:
            raise DataError("no text has a label")
        if len(classes) < 2 and not (is_multilabel and [] in labels):
            only = classes.labels[0]
            raise DataError(f"every text has the label {only!r}; a classifier needs two")
        for label in classes.labels:
            if (twin := classes.labels[classes.by_name[str(label)]]) is not label:
                raise DataError(f"the labels {label!r} and {twin!r} look alike; make them one")
        return classes

    def __len__(self) -> int:
        return len(self.labels)

    def numbers_of(self, labels: Iterable[Any]) -> NDArray[np.int32]:
        return np.fromiter(map(self.number_of, labels), np.int32)

    def targets_of(self, labels: Sequence[Any]) -> Ragged:
        """The distinct numbers of each text's classes, ascending. An unknown label is NO_CLASS."""
        if not are_lists(labels):
            return Ragged(self.numbers_of(labels), np.arange(len(labels) + 1, dtype=np.int64))
        rows = [sorted(map(self.number_of, dict.fromkeys(own))) for own in labels]
        numbers = np.fromiter(itertools.chain.from_iterable(rows), np.int32)
        return Ragged.from_lengths(numbers, list(map(len, rows)))

    def number_of(self, label: Any) -> int:
        number = self._numbers.get(label)
        return self.by_name.get(str(label), NO_CLASS) if number is None else number

    def array(self) -> NDArray[Any]:
        kinds = set(map(type, self.labels))
        if len(kinds) == 1 and kinds <= {str, int, float, bool}:
            return np.array(self.labels)
        return np.fromiter(self.labels, object)

    def weights(
        self, class_weight: Mapping[str, float] | str | None, targets: NDArray[np.int32]
    ) -> NDArray[np.float32]:
        """Scaled so that the mean over `targets` is 1."""
        counts = np.bincount(targets[targets != NO_CLASS], minlength=len(self))
        weights = 1 / np.maximum(counts, 1) if class_weight == "balanced" else np.ones(len(self))
        if isinstance(class_weight, Mapping):
            for name, weight in class_weight.items():
                if name not in self.by_name:
                    hint = did_you_mean(name, self.names)
                    raise SettingError(f"class_weight names {name!r}, which no text has{hint}")
                weights[self.by_name[name]] = weight
        return (weights * counts.sum() / (weights @ counts)).astype(np.float32)  # type: ignore[no-any-return]

    def require_savable(self) -> None:
        for label in self.labels:
            if not _is_plain(label):
                raise DataError(
                    f"the label {label!r} cannot be saved; use strings, numbers or tuples of them"
                )

    def arrays(self) -> _storage.Arrays:
        plain = [label if _is_plain(label) else str(label) for label in self.labels]
        name = _SEVERAL_LABELS if self.is_multilabel else "labels"
        return {name: np.frombuffer(json.dumps(plain).encode(), np.uint8)}

    @classmethod
    def from_stored(cls, stored: _storage.Stored) -> "Classes":
        is_multilabel = _SEVERAL_LABELS in stored.arrays
        name = _SEVERAL_LABELS if is_multilabel else "labels"
        try:  # Not by `json_array`, which refuses the lone surrogates that stand for bad bytes.
            labels = _with_tuples(json.loads(stored.array(name, np.uint8, None).tobytes()))
            is_plain = type(labels) is tuple and _is_plain(labels)
        except (ValueError, RecursionError) as error:
            raise stored.damaged(f"its {name} record is wrong ({error})") from None
        if not is_plain:
            raise stored.damaged("a label is not a string, a number or a tuple")
        return cls(labels, is_multilabel)


def listed_labels(labels: object, n_texts: int) -> list[Any]:
    """A label for each text or, if any has a list of them, a list for each."""
    if isinstance(labels, str | Mapping) or not isinstance(labels, Iterable):
        raise SettingError(f"expected a label for each text, not a {type(labels).__name__}")
    if getattr(labels, "ndim", 1) != 1:
        raise SettingError("expected a label or a list of labels for each text, not a table")
    listed = list(labels)
    if len(listed) != n_texts:
        raise DataError(f"there are {n_texts:,} texts but {len(listed):,} labels")
    if not any(issubclass(kind, _LIST_OF_LABELS) for kind in set(map(type, listed))):
        return [_checked_label(label, number) for number, label in enumerate(listed, 1)]
    lists = (own if isinstance(own, _LIST_OF_LABELS) else [own] for own in listed)
    listed = [[_checked_label(one, number) for one in own] for number, own in enumerate(lists, 1)]
    width = len(listed[0])
    if width > 1 and all(len(own) == width and set(own) <= {0, 1} for own in listed):
        raise DataError(
            "the labels look like rows of 0 and 1, with a column for each class; give each text "
            "the list of its own labels, such as ['sport', 'news']"
        )
    return listed


def _checked_label(label: object, number: int) -> object:
    label = label.item() if isinstance(label, np.generic) else label
    try:
        hash(label)
    except TypeError:
        raise DataError(f"text {number}: a {type(label).__name__} cannot be a label") from None
    if is_empty_label(label):
        raise DataError(f"text {number}: the label is empty")
    return label


def first_targets(targets: Ragged) -> NDArray[np.int32]:
    """Each text's first class, or NO_CLASS if it has none."""
    firsts = np.full(len(targets), NO_CLASS, np.int32)
    has_any = targets.lengths > 0
    firsts[has_any] = targets.ids[targets.offsets[:-1][has_any]]
    return firsts


def held_out_of(targets: NDArray[np.int32], share: float, seed: int) -> NDArray[np.bool_]:
    """Chooses that share of each class, but never all of one."""
    order = np.random.default_rng(seed).permutation(len(targets))
    order = order[np.argsort(targets[order], kind="stable")]
    is_chosen: NDArray[np.bool_] = np.diff(np.floor(np.arange(len(order) + 1) * share)) > 0
    is_chosen[np.unique(targets[order], return_index=True)[1]] = False
    return is_chosen[np.argsort(order)]


def _is_plain(label: object) -> bool:
    if type(label) is tuple:
        return all(map(_is_plain, label))
    if type(label) is float:
        return bool(np.isfinite(label))
    return label is None or type(label) in (str, int, bool)


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
