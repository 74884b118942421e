"""A softmax over classes, and then one over the words of a class."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn.layers import Context
from vsmcore.nn.outputs.scorer import Direct, Features, Losses, Scorer, log_softmax
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.tables import EmbeddingTable


class ClassOutput:
    """`classes` numbers each word's class from 0, and leaves none empty."""

    def __init__(
        self,
        parameters: Parameters,
        table: EmbeddingTable,
        counts: NDArray[np.int64],
        direct: Direct | None,
        classes: NDArray[np.int32],
    ) -> None:
        self._device = parameters.device
        class_counts = np.bincount(classes, counts)
        self._classes = classes
        self._order = np.argsort(classes, kind="stable")
        self._offsets = np.cumsum([0, *np.bincount(classes)])
        index_in_class = np.argsort(self._order) - self._offsets[classes]
        self._members = Bags.of_ragged(self._device, Ragged(self._order, self._offsets))
        self._class_of = self._device.upload(classes)
        self._index_in_class = self._device.upload(index_in_class.astype(np.int32))

        class_table = EmbeddingTable(
            parameters, "classes.table", len(class_counts), table.dim, uniform(0.05)
        )
        class_bias = np.log(class_counts / counts.sum())
        self._of_classes = Scorer(
            parameters, "classes", class_table, class_bias, direct, len(counts)
        )
        word_bias = np.log(counts / class_counts[classes])
        self._of_words = Scorer(parameters, "output", table, word_bias, direct)

    def losses(self, features: Features, targets: Array, context: Context) -> Losses:
        classes = self._class_of.take(targets)
        losses = self._of_classes.softmax_losses(features, classes, context)
        bags = self._members.take(classes)
        n_classes = len(self._offsets) - 1
        self._of_words.run(
            "class_output", features, losses, bags, n_classes, targets, self._index_in_class
        )
        return losses

    def log_probabilities(self, features: Features) -> NDArray[np.float64]:
        scores = self._of_words.all_on_host(features)
        totals = np.logaddexp.reduceat(scores[:, self._order], self._offsets[:-1], axis=1)
        scores += (log_softmax(self._of_classes.all_on_host(features)) - totals)[:, self._classes]
        return scores
