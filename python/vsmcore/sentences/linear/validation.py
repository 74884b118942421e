"""How a linear classifier in training does on other texts."""

import numpy as np

from vsmcore._errors import DataError
from vsmcore.backend.cores import thread_count
from vsmcore.sentences.linear.fitted import FittedLinear
from vsmcore.text.labelled_corpus import LabelledCorpus

_LEAST_PROBABILITY = 1e-5


class Validation:
    def __init__(self, data: LabelledCorpus, fitted: FittedLinear, threads: int | None) -> None:
        if not len(data.targets.ids):
            raise DataError("no text of the validation data has a label")
        numbers = fitted.classes.numbers_of(data.classes.labels)
        if numbers.min() < 0 and fitted.settings["min_label_count"] == 1:
            label = data.classes.labels[int(numbers.argmin())]
            raise DataError(
                f"the validation data has the label {label!r}, which no training text has"
            )
        labels = np.where(numbers < 0, -1, np.argsort(fitted.class_numbers)[numbers])
        self._targets = data.targets.with_ids(labels[data.targets.ids])
        self._corpus = data.corpus
        self._threads = thread_count(threads)

    def of(self, fitted: FittedLinear) -> tuple[float, float]:
        """The mean loss of a text, and the share of texts whose likeliest label is right."""
        loss = 0.0
        n_right = 0
        for rows, texts in fitted.scorer.batches(self._corpus, len(fitted.classes)):
            probabilities = fitted.scorer.of_labels.probabilities(texts, self._threads)
            targets = self._targets[rows]
            targets = targets.where(targets.ids >= 0)
            is_target = np.zeros(probabilities.shape, bool)
            is_target[np.arange(len(targets)).repeat(targets.lengths), targets.ids] = True
            n_right += int(is_target[np.arange(len(targets)), probabilities.argmax(axis=1)].sum())
            if fitted.model.arguments.loss in ("ova", "ns"):
                outcomes = np.where(is_target, probabilities, 1 - probabilities)
            else:
                outcomes = probabilities[is_target]
            loss -= float(np.log(np.clip(outcomes, _LEAST_PROBABILITY, 1)).sum(dtype=np.float64))
        return loss / len(self._targets), n_right / int(np.count_nonzero(self._targets.lengths))
