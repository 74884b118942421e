"""How well a classifier's predictions match the labels."""

import dataclasses
import functools
from collections.abc import Hashable, Sequence, Sized

import numpy as np

from vsmcore._protocols import Classifier
from vsmcore.evaluation import statistics
from vsmcore.evaluation.confusion import confusion_of
from vsmcore.evaluation.result import Evaluation, ItemizedEvaluation
from vsmcore.text.labels import NO_CLASS, Classes


def evaluate_classifier(
    model: Classifier, texts: Sized, labels: Sequence[Hashable], name: str
) -> ItemizedEvaluation:
    """A text whose label the model has never seen is not covered."""
    model_classes = model._classes()
    covered = model_classes.numbers_of(labels) != NO_CLASS
    unseen = dict.fromkeys(labels[row] for row in np.flatnonzero(~covered).tolist())
    classes = Classes([*model_classes.labels, *unseen])
    targets = classes.numbers_of(labels)
    predicted = model._likeliest(texts, {})
    is_right = targets == predicted

    n_texts = np.bincount(targets, minlength=len(classes)).tolist()
    n_predicted = np.bincount(predicted, minlength=len(classes)).tolist()
    n_right = np.bincount(targets[is_right], minlength=len(classes)).tolist()
    estimate_f1 = functools.cache(_estimate_f1)  # Many small classes have the same counts.
    sections = {}
    for number, label in enumerate(classes.names):
        n_errors = n_texts[number] + n_predicted[number] - 2 * n_right[number]
        f1 = estimate_f1(n_right[number], n_errors, len(texts))
        sections[label] = Evaluation(
            name=label,
            task="classification",
            metric="f1",
            score=f1.score,
            interval=f1.interval,
            overall_score=f1.score,
            n_items=n_texts[number],
            n_covered=n_texts[number] if number < len(model_classes) else 0,
        )
    return dataclasses.replace(
        statistics.accuracy(name, "classification", is_right, covered),
        sections=sections,
        confusion=confusion_of(targets, predicted, len(classes)),
    )


def _estimate_f1(n_true_positives: int, n_errors: int, n_texts: int) -> statistics.Estimate:
    """F1 = 2 TP / (2 TP + FP + FN), where `n_errors` is FP + FN."""
    sizes = np.array([n_true_positives, n_errors, n_texts - n_true_positives - n_errors])
    return statistics.estimate(lambda n: 2 * n[:, 0] / (2 * n[:, 0] + n[:, 1]), sizes)
