"""How well a classifier's predictions match the labels."""

import dataclasses
import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._protocols import Classifier
from vsmcore._ragged import Ragged
from vsmcore.evaluation import statistics
from vsmcore.evaluation.confusion import confusion_of
from vsmcore.evaluation.inputs import labelled_texts
from vsmcore.evaluation.result import Evaluation, ItemizedEvaluation
from vsmcore.text.fasttext_files import FastTextFiles, are_fasttext_files
from vsmcore.text.labelled import LabelledOptions
from vsmcore.text.labels import NO_CLASS, Classes, are_lists, first_targets
from vsmcore.text.sources import find_files
from vsmcore.text.top_labels import TopLabels

_TASK = "classification"


class _Answers(NamedTuple):
    classes: Classes  # The model's, and then those that only the test has.
    n_known: int  # How many are the model's.
    targets: Ragged
    found: TopLabels


def evaluate_classifier(
    model: Classifier,
    data: Any,
    reading: LabelledOptions,
    name: str,
    top: int | None = None,
    threshold: float | None = None,
) -> ItemizedEvaluation:
    """`data` is `(texts, labels)` or files. A text is covered if the model has one of its labels.

    The score is the accuracy if each text has one label and gets one.
    """
    is_unlimited = top is None and threshold is not None and model._is_multilabel()
    k = len(model._classes()) if is_unlimited else top or 1
    answers = _answers_of(model, data, reading, k, threshold or 0.0)
    has_one_each = (answers.targets.lengths == 1).all() and not model._is_multilabel()
    if has_one_each and top is None and threshold is None:
        return _accuracy(answers, name)
    return _precision_and_recall(answers, name, None if is_unlimited else k, bool(threshold))


def _answers_of(
    model: Classifier, data: Any, reading: LabelledOptions, k: int, threshold: float
) -> _Answers:
    known = model._classes()

    def top_of(texts: Any) -> TopLabels:
        return model._top(texts, min(k, len(known)), threshold, {})

    data = data if isinstance(data, tuple) else find_files(data)
    if isinstance(data, list) and are_fasttext_files(data, reading):
        files = FastTextFiles(data, reading)
        blocks = (block.decode().split("\n")[:-1] for block in files.texts())
        found = TopLabels.concatenate(map(top_of, filter(None, blocks)))
        classes = _with_unseen(known, files.label_names)
        targets = files.labels.with_ids(classes.numbers_of(files.label_names)[files.labels.ids])
        return _Answers(classes, len(known), targets, found)
    texts, labels = labelled_texts(data, reading)
    classes = _with_unseen(known, list(itertools.chain(*labels)) if are_lists(labels) else labels)
    return _Answers(classes, len(known), classes.targets_of(labels), top_of(texts))


def _with_unseen(known: Classes, labels: list[Any]) -> Classes:
    unseen = (label for label in dict.fromkeys(labels) if known.number_of(label) == NO_CLASS)
    return Classes([*known.labels, *unseen])


def _accuracy(answers: _Answers, name: str) -> ItemizedEvaluation:
    targets = answers.targets.ids
    predicted = np.maximum(first_targets(answers.found.numbers), 0)
    is_right = targets == predicted
    result = statistics.accuracy(name, _TASK, is_right, targets < answers.n_known)
    return dataclasses.replace(
        result,
        precision=result.score,
        recall=result.score,
        sections=_sections(answers, predicted, targets[is_right]),
        confusion=confusion_of(targets, predicted, len(answers.classes)),
    )


def _precision_and_recall(
    answers: _Answers, name: str, k: int | None, has_threshold: bool
) -> ItemizedEvaluation:
    """As fastText's `test`: sums over the covered texts, less the labels that the model lacks.

    With no `k` the score is micro-averaged F1.
    """
    targets = answers.targets
    predicted = answers.found.numbers
    right = predicted.where(answers.found.are_among(targets))
    n_known = targets.where(targets.ids < answers.n_known).lengths
    covered = n_known > 0
    if has_threshold:  # Then no label can be the right answer.
        covered |= targets.lengths == 0

    def fractions(n_labels: NDArray[np.int64]) -> NDArray[np.int64]:
        if k is None:
            return np.column_stack([2 * right.lengths, predicted.lengths + n_labels])
        return np.column_stack([right.lengths, predicted.lengths])

    metric = f"precision@{k}" if k else "f1"
    result = statistics.ratio(name, _TASK, metric, fractions(n_known), covered)
    counted = predicted.ids[covered.repeat(predicted.lengths)]
    return dataclasses.replace(
        result,
        overall_score=_share(*fractions(targets.lengths).sum(axis=0)),
        precision=_share(len(right.ids), len(counted)),
        recall=_share(len(right.ids), n_known.sum()),
        sections=_sections(answers, counted, right.ids),
    )


def _sections(
    answers: _Answers, predicted: NDArray[np.integer], right: NDArray[np.integer]
) -> dict[str, Evaluation]:
    """For each class, from the numbers of all that were predicted and of those that were right."""
    n_classes = len(answers.classes)
    n_texts, n_predicted, n_right = (
        np.bincount(numbers, minlength=n_classes).tolist()
        for numbers in (answers.targets.ids, predicted, right)
    )
    estimate_f1 = functools.cache(_estimate_f1)  # Many small classes have the same counts.
    sections = {}
    for number, label in enumerate(answers.classes.names):
        n_errors = n_texts[number] + n_predicted[number] - 2 * n_right[number]
        f1 = estimate_f1(n_right[number], n_errors, len(answers.targets))
        sections[label] = Evaluation(
            name=label,
            task=_TASK,
            metric="f1",
            score=f1.score,
            interval=f1.interval,
            overall_score=f1.score,
            n_items=n_texts[number],
            n_covered=n_texts[number] if number < answers.n_known else 0,
            precision=_share(n_right[number], n_predicted[number]),
            recall=_share(n_right[number], n_texts[number]),
        )
    return sections


def _share(part: int, whole: int) -> float:
    return float(part / whole) if whole else math.nan


def _estimate_f1(n_true_positives: int, n_errors: int, n_texts: int) -> statistics.Estimate:
    """F1 = 2 TP / (2 TP + FP + FN), where `n_errors` is FP + FN."""
    sizes = np.array([n_true_positives, n_errors, n_texts - n_true_positives - n_errors])
    return statistics.estimate(lambda n: 2 * n[:, 0] / (2 * n[:, 0] + n[:, 1]), sizes)
