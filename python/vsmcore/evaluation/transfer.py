"""Label transfer: a classifier learned in one language and applied in another."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._protocols import MultilingualModel
from vsmcore.evaluation import statistics
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.text import read_labelled
from vsmcore.text.labelled import LabelledOptions
from vsmcore.vectors.measures import unit_rows

_EPOCHS = 10
_BIAS_INPUT = 0.3
_SEVERAL_LABELS = (list, set, frozenset)


def evaluate_transfer(
    model: MultilingualModel, data: Any, name: str, reading: LabelledOptions
) -> ItemizedEvaluation:
    """`data` has two pairs of a language and labelled texts: to learn from, and to be tested on.

    A label that is a list or a set is several, and the score is then micro-averaged F1.
    """
    sides = list(data.items() if isinstance(data, Mapping) else data)
    if len(sides) != 2:
        raise SettingError("expected labelled texts to learn from and to test on, by language")
    (train_language, train_data), (test_language, test_data) = sides
    train_inputs, train_labels = _encoded(model, train_language, train_data, reading)
    test_inputs, test_labels = _encoded(model, test_language, test_data, reading)

    labels = train_labels + test_labels
    is_multilabel = any(isinstance(label, _SEVERAL_LABELS) for label in labels)
    label_lists = list(map(_as_list, labels))
    classes = dict.fromkeys(label for of_text in label_lists for label in of_text)
    targets = np.array([[label in of_text for label in classes] for of_text in label_lists])
    train_targets, test_targets = np.split(targets, [len(train_labels)])

    scores = test_inputs @ _perceptron(train_inputs, train_targets, is_multilabel)
    majority_scores = np.tile(train_targets.mean(axis=0) - 0.5, (len(test_targets), 1))
    result = _micro_f1(name, scores, test_targets, is_multilabel)
    baseline = _micro_f1("majority class", majority_scores, test_targets, is_multilabel)
    return statistics.with_sections(result, [baseline])


def _encoded(
    model: MultilingualModel, language: str, data: Any, reading: LabelledOptions
) -> tuple[NDArray[np.float64], list[object]]:
    """Vectors of length 1, each followed by a constant for the bias; and the labels."""
    texts, labels = data if isinstance(data, tuple) else read_labelled(data, **reading.get_params())
    vectors = unit_rows(model.encode(list(texts), language))
    labels = list(labels)
    if not 0 < len(vectors) == len(labels):
        raise DataError(f"{language} has {len(vectors):,} texts and {len(labels):,} labels")
    return np.column_stack([vectors, np.full(len(vectors), _BIAS_INPUT)]), labels


def _as_list(label: object) -> list[Hashable]:
    return sorted(label, key=str) if isinstance(label, _SEVERAL_LABELS) else [label]


def _perceptron(
    inputs: NDArray[np.float64], targets: NDArray[np.bool_], is_multilabel: bool
) -> NDArray[np.float64]:
    """The averaged perceptron (Collins 2002): the sum of the weights after every step."""
    weights = np.zeros((inputs.shape[1], targets.shape[1]))
    total = np.zeros_like(weights)
    random = np.random.default_rng(0)
    for _ in range(_EPOCHS):
        for row in random.permutation(len(inputs)):
            predicted = _predicted(inputs[row] @ weights, is_multilabel)
            weights += np.outer(inputs[row], targets[row].astype(float) - predicted)
            total += weights
    return total


def _predicted(scores: NDArray[np.float64], is_multilabel: bool) -> NDArray[np.bool_]:
    if is_multilabel:
        return scores > 0
    return np.asarray(np.arange(scores.shape[-1]) == scores.argmax(axis=-1, keepdims=True))


def _micro_f1(
    name: str, scores: NDArray[np.float64], targets: NDArray[np.bool_], is_multilabel: bool
) -> ItemizedEvaluation:
    """With one label for each text, micro-averaged F1 is the accuracy."""
    predicted = _predicted(scores, is_multilabel)
    hits = (predicted & targets).sum(axis=1)
    sizes = predicted.sum(axis=1) + targets.sum(axis=1)
    tallies = np.column_stack([2 * hits, sizes])
    metric = "f1" if is_multilabel else "accuracy"
    return statistics.of_sums(name, "transfer", metric, tallies, lambda sums: np.divide(*sums.T))
