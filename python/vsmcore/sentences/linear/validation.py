"""How a linear classifier in training does on other texts."""

import warnings

import numpy as np

from vsmcore._errors import DataError
from vsmcore.backend.cores import useful_threads
from vsmcore.sentences.linear.examples import outputs_of
from vsmcore.sentences.linear.fitted import FittedLinear
from vsmcore.sentences.network import indicators_of
from vsmcore.text.labelled_corpus import LabelledCorpus
from vsmcore.text.labels import NO_CLASS

_LEAST_PROBABILITY = 1e-5


class HeldOutTexts:
    def __init__(self, data: LabelledCorpus, fitted: FittedLinear, threads: int | None) -> None:
        """A label that the model lacks is one that it fails to predict, and has no loss."""
        if not len(data.targets.ids):
            raise DataError("no text of the validation data has a label")
        # NO_CLASS indexes the last.
        outputs = np.append(outputs_of(data.classes, fitted), [NO_CLASS])
        self._targets = data.targets.with_ids(outputs[data.targets.ids])
        if (self._targets.ids == NO_CLASS).all():
            raise DataError("the validation data has none of the model's labels")
        if n_unseen := np.count_nonzero(data.targets.ids == NO_CLASS):
            warnings.warn(
                f"{n_unseen:,} of the validation data's {len(data.targets.ids):,} labels are on no "
                "training text, so they cannot be predicted",
                stacklevel=4,
            )
        self._corpus = data.corpus
        self._threads = useful_threads(threads)

    def of(self, fitted: FittedLinear) -> tuple[float, float]:
        """The mean loss of a text, and the share of texts whose likeliest label is right."""
        loss = 0.0
        n_right = 0
        for rows, texts in fitted.scorer.batches(self._corpus, len(fitted.classes)):
            probabilities = fitted.scorer.of_labels.probabilities(texts, self._threads)
            targets = self._targets[rows]
            targets = targets.where(targets.ids >= 0)
            is_target = indicators_of(targets, len(fitted.classes))
            # Unlike argmax, this breaks ties as `predict` does.
            likeliest = fitted.scorer.of_labels.top_of_each(texts, 1, 0.0, self._threads)[0]
            n_right += int(np.take_along_axis(is_target, likeliest, axis=1).sum())
            if fitted.model.arguments.loss in ("ova", "ns"):
                outcomes = np.where(is_target, probabilities, 1 - probabilities)
            else:
                outcomes = probabilities[is_target]
            loss -= float(np.log(np.clip(outcomes, _LEAST_PROBABILITY, 1)).sum(dtype=np.float64))
        return loss / len(self._targets), n_right / int(np.count_nonzero(self._targets.lengths))
