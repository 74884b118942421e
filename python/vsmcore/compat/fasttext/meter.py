"""Precision and recall as fastText's `test` counts them, and their curves."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore._ragged import Ragged
from vsmcore.text.top_labels import TopLabels

_MISSED = -1.0  # The score of a true label that was not predicted.

Floats = NDArray[np.float64]


class Meter:
    """What `get_meter` returns. A method that is given no label answers for all together."""

    def __init__(self, label_ids: Mapping[str, int], keeps_scores: bool) -> None:
        """Private: use a model's `get_meter`."""
        self._label_ids = label_ids
        self._keeps_scores = keeps_scores
        self._n_examples = 0
        self._counts = np.zeros((3, len(label_ids)), np.int64)  # Right, predicted and true.
        self._outcomes = [np.zeros((3, 0), np.float64)]  # Label, score, and whether it is true.

    def score_vs_true(self, label: str) -> tuple[Floats, Floats]:
        """The label's scores in rising order, and 1 where it is true. A miss scores -1."""
        labels, scores, are_true = np.concatenate(self._outcomes, axis=1)
        rows = np.flatnonzero(np.isin(labels, self._ids_of(label)))
        rows = rows[np.lexsort((are_true[rows], scores[rows]))]
        return scores[rows], are_true[rows]

    def precision_recall_curve(self, label: str | None = None) -> tuple[Floats, Floats]:
        """At each threshold from the highest down, until recall is full, and then (1, 0)."""
        scores, are_true = (values[::-1] for values in self.score_vs_true(label or ""))
        scores = scores[scores != _MISSED]
        if not len(scores):
            return np.zeros(0), np.zeros(0)
        last_of_ties = np.flatnonzero(np.diff(scores, append=_MISSED))
        n_right = are_true.cumsum()[last_of_ties]
        n_true = self._totals(label)[2]
        end = np.searchsorted(n_right, n_true) + 1
        precision = n_right / (last_of_ties + 1)
        recall = n_right / (n_true or math.nan)
        return np.append(precision[:end], 1.0), np.append(recall[:end], 0.0)

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        """The best precision of a threshold that has at least this recall."""
        precisions, recalls = self.precision_recall_curve(label)
        return float(precisions[recalls >= recall].max(initial=0))

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        """The best recall of a threshold that has at least this precision."""
        precisions, recalls = self.precision_recall_curve(label)
        return float(np.fmax.reduce(recalls[precisions >= precision], initial=0))

    def _add(self, predicted: TopLabels, true: Ragged) -> None:
        labels = predicted.numbers.ids
        are_true = predicted.are_among(true)
        self._n_examples += len(true)
        for counts, ids in zip(self._counts, (labels[are_true], labels, true.ids), strict=True):
            counts += np.bincount(ids, minlength=len(counts))
        if self._keeps_scores:
            are_found = TopLabels(true, np.ones(len(true.ids))).are_among(predicted.numbers)
            missed = true.ids[~are_found]
            ones = np.ones(len(missed))
            scores = np.minimum(predicted.probabilities, 1)
            self._outcomes.append(np.stack([labels, scores, are_true]))
            self._outcomes.append(np.stack([missed, _MISSED * ones, ones]))

    def _figures(self, label: str | None = None) -> dict[str, float]:
        n_right, n_predicted, n_true = self._totals(label)
        return {
            "precision": n_right / (n_predicted or math.nan),
            "recall": n_right / (n_true or math.nan),
            "f1score": 2 * n_right / (n_predicted + n_true or math.nan),
        }

    def _totals(self, label: str | None) -> list[int]:
        return [int(total) for total in self._counts[:, self._ids_of(label)].sum(axis=1)]

    def _ids_of(self, label: str | None) -> list[int]:
        if not label:
            return list(self._label_ids.values())
        if label not in self._label_ids:
            raise SettingError(f"the model has no label {label!r}")
        return [self._label_ids[label]]
