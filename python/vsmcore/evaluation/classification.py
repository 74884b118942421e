"""How well a classifier's predictions match the labels."""

import dataclasses
from collections.abc import Sized
from typing import Any

import numpy as np

from vsmcore.evaluation import statistics
from vsmcore.evaluation.result import Evaluation, Tried
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.text.labels import Classes


def evaluate_classifier(
    model: SentenceClassifier[Any], texts: Sized, labels: list[Any], name: str
) -> Tried:
    """A text whose label the model has never seen is not covered."""
    known = model._classes()
    strangers = dict.fromkeys(label for label in labels if known.numbers_of([label])[0] < 0)
    classes = Classes([*known.labels, *strangers])
    counts = np.zeros((len(classes), len(classes)), np.int64)
    targets, found = classes.numbers_of(labels), model.predict_proba(texts).argmax(axis=1)
    np.add.at(counts, (targets, found), 1)
    right, wanted, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    sections = {}
    for number, label in enumerate(classes.names):
        n_wrong = wanted[number] + predicted[number] - 2 * right[number]
        sizes = np.array([right[number], n_wrong, len(texts) - right[number] - n_wrong])
        f1 = statistics.with_interval(lambda n: 2 * n[:, 0] / (2 * n[:, 0] + n[:, 1]), sizes)
        n_items, n_covered = int(wanted[number]), int(wanted[number]) * (number < len(known))
        sections[label] = Evaluation(
            name=label,
            task="classification",
            metric="f1",
            overall_score=f1["score"],
            n_items=n_items,
            n_covered=n_covered,
            **f1,
        )
    whole = statistics.accuracy(name, "classification", targets == found, targets < len(known))
    return dataclasses.replace(whole, sections=sections, confusion=counts.tolist())
