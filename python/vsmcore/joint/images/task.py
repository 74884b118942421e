"""Images and their captions, as batches for the training loop."""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore.backend import Array
from vsmcore.joint.images.network import CaptionExamples, ImageTextNetwork
from vsmcore.joint.images.settings import USUAL_MARGIN
from vsmcore.nn.layers import Context
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Batch, Task, Validation


class ImageTextTask(Task):
    def __init__(
        self,
        network: ImageTextNetwork,
        data: CaptionExamples,
        validation: CaptionExamples | None,
        seed: int,
    ) -> None:
        self._network = network
        self._data = data
        self._validation = validation
        self._seed = seed
        self.parameters = network.parameters
        self.n_examples = len(data.owners)
        self.words_per_example = len(data.captions.ids) / self.n_examples
        self._batch_size = network.settings.batch_size or 256
        self.examples_per_batch = self._batch_size
        self.fingerprint = _storage.fingerprint_of(
            array
            for examples in filter(None, (data, validation))
            for array in (
                examples.features,
                examples.captions.ids,
                examples.captions.offsets,
                examples.owners,
            )
        )
        settings = network.settings
        margins = self._batch_size * (settings.margin or USUAL_MARGIN)
        self.harmless_loss = 2 * (margins if settings._uses_margin else settings.scale)

    def batches(self, epoch: int) -> Iterator[Batch]:
        order = np.random.default_rng([self._seed, epoch]).permutation(self.n_examples)
        for chosen in np.array_split(order, -(-len(order) // self._batch_size)):
            yield functools.partial(self._learn, chosen)

    def validate(self) -> Validation | None:
        if self._validation is None:
            return None
        both = self._network.ranks(self._validation)
        means = np.mean([[np.log(ranks).mean(), (ranks == 1).mean()] for ranks in both], axis=0)
        return Validation(*means.tolist())

    def multiply_adds_per_example(self) -> float:
        """The image is projected once, and the caption meets every image of its batch."""
        dim = self._network.settings.dim
        projection = self._data.features.shape[1] * dim
        words = super().multiply_adds_per_example() - projection * self.words_per_example
        return float(words + projection + self._batch_size * dim)

    def _learn(self, chosen: NDArray[np.integer], carried: State, key: int) -> Array:
        return self._network.losses(self._data, chosen, Context(key))
