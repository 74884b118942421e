"""Label transfer: a classifier learned in one language and applied in another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore.evaluation import statistics
from vsmcore.evaluation.result import Tried
from vsmcore.joint import BilingualModel
from vsmcore.text import read_labelled
from vsmcore.vectors.measures import unit_rows

_EPOCHS = 10


def evaluate_transfer(model: BilingualModel, data: Any, name: str, encoding: str) -> Tried:
    """`data` has two pairs of a language and labelled texts: to learn from, and to be tested on.

    A label that is a list or a set is several, and the score is then micro-averaged F1.
    """
    sides = list(data.items() if isinstance(data, Mapping) else data)
    if len(sides) != 2:
        raise SettingError("expected labelled texts to learn from and to test on, by language")
    (learned, known), (tested, wanted) = (
        _encoded(model, name, own, encoding) for name, own in sides
    )
    has_several = any(isinstance(label, list | set | frozenset) for label in known + wanted)
    sets = [
        [one if isinstance(one, list | set | frozenset) else [one] for one in side]
        for side in (known, wanted)
    ]
    classes = list(
        dict.fromkeys(label for own in sets[0] + sets[1] for label in sorted(own, key=str))
    )
    targets, right = (
        np.array([[label in own for label in classes] for own in side]) for side in sets
    )
    scores = tested @ _perceptron(learned, targets, has_several)
    usual = np.tile(targets.mean(axis=0) - 0.5, (len(right), 1))
    result, baseline = (
        _scored(*one, right, has_several) for one in [(name, scores), ("majority class", usual)]
    )
    return statistics.with_sections(result, [baseline])


def _encoded(
    model: BilingualModel, language: str, data: Any, encoding: str
) -> tuple[NDArray[Any], list[Any]]:
    """Vectors of length 1, with a constant after each."""
    texts, labels = data if isinstance(data, tuple) else read_labelled(data, encoding=encoding)
    vectors, labels = unit_rows(model.encode(list(texts), language)), list(labels)
    if not 0 < len(vectors) == len(labels):
        raise DataError(f"{language} has {len(vectors):,} texts and {len(labels):,} labels")
    return np.column_stack([vectors, np.full(len(vectors), 0.3)]), labels


def _perceptron(inputs: NDArray[Any], targets: NDArray[np.bool_], has_several: bool) -> Any:
    """Averaged (Collins 2002): the sum of the weights after every step."""
    weights, total = np.zeros((2, inputs.shape[1], targets.shape[1]))
    random = np.random.default_rng(0)
    for row in np.concatenate([random.permutation(len(inputs)) for _ in range(_EPOCHS)]):
        weights += np.outer(
            inputs[row], 1.0 * targets[row] - _chosen(inputs[row] @ weights, has_several)
        )
        total += weights
    return total


def _chosen(scores: NDArray[Any], has_several: bool) -> Any:
    return (
        scores > 0
        if has_several
        else np.arange(scores.shape[-1]) == scores.argmax(axis=-1)[..., None]
    )


def _scored(name: str, scores: NDArray[Any], right: NDArray[np.bool_], has_several: bool) -> Tried:
    """With one label each, micro-averaged F1 is the accuracy."""
    found = _chosen(scores, has_several)
    hits, sizes = (found & right).sum(axis=1), found.sum(axis=1) + right.sum(axis=1)
    metric, tallies = "f1" if has_several else "accuracy", np.column_stack([2 * hits, sizes])
    return statistics.of_sums(name, "transfer", metric, tallies, lambda sums: np.divide(*sums.T))
