"""How well a classifier's predictions match the labels."""

from typing import Any

import numpy as np

from vsmcore.evaluation.result import Evaluation
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.sentences.labels import Classes


def evaluate_classifier(
    model: SentenceClassifier[Any], texts: list[Any], labels: list[Any], name: str
) -> Evaluation:
    """A text whose label the model has never seen is not covered."""
    known = model._classes()
    strangers = dict.fromkeys(label for label in labels if known.numbers_of([label])[0] < 0)
    classes = Classes([*known.labels, *strangers])
    counts = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(counts, (classes.numbers_of(labels), model.predict_proba(texts).argmax(axis=1)), 1)
    right, wanted, predicted = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    n_covered = int(wanted[: len(known)].sum())
    with np.errstate(invalid="ignore"):
        f1, accuracy = (2 * right / (wanted + predicted)).tolist(), right.sum() / n_covered
    sections = {
        label: Evaluation(
            name=label,
            task="classification",
            metric="f1",
            score=f1[number],
            overall_score=f1[number],
            n_items=int(wanted[number]),
            n_covered=int(wanted[number]) * (number < len(known)),
        )
        for number, label in enumerate(classes.names)
    }
    return Evaluation(
        name=name,
        task="classification",
        metric="accuracy",
        score=float(accuracy),
        overall_score=float(right.sum() / len(texts)),
        n_items=len(texts),
        n_covered=n_covered,
        sections=sections,
        confusion=counts.tolist(),
    )
