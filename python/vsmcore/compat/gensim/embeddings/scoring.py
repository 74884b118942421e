"""The log probability of sentences under a hierarchical softmax (Taddy 2015)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import slices_of

_BLOCK_FLOATS = 1 << 19


@dataclass(frozen=True)
class TreeScorer:
    """Each word is predicted from a full window: from each word, or from their sum or mean."""

    inputs: NDArray[np.float32]
    nodes: NDArray[np.float32]  # In the kernels' order, as are the steps of `paths`.
    paths: Ragged
    window: int
    is_skipgram: bool
    takes_mean: bool

    def scores(self, text: Ragged) -> NDArray[np.float32]:
        sentences = np.arange(len(text)).repeat(text.lengths)
        reach = min(self.window, int(text.lengths.max(initial=1)))
        shifts = np.delete(np.arange(-reach, reach + 1), reach)
        floats_per_word = self.inputs.shape[1] * (len(shifts) + int(self.paths.lengths.max()))
        totals = np.zeros(len(text))
        for part in slices_of(len(text.ids), max(_BLOCK_FLOATS // floats_per_word, 1)):
            own = sentences[part]
            places = np.arange(part.start, part.start + len(own))[:, None] + shifts
            is_inside = (places >= text.offsets[own, None]) & (places < text.offsets[own + 1, None])
            contexts = self.inputs[text.ids[places * is_inside]]
            np.add.at(totals, own, self._of_words(text.ids[part], contexts, is_inside))
        return totals.astype(np.float32)

    def _of_words(
        self, words: NDArray[np.int32], contexts: NDArray[np.float32], is_used: NDArray[np.bool_]
    ) -> NDArray[np.float32]:
        """`contexts` is [words, places, dim], and `is_used` is [words, places]."""
        if not self.is_skipgram:
            weights = is_used.astype(np.float32)
            if self.takes_mean:
                weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
            contexts = weights[:, None] @ contexts
            is_used = np.ones((len(words), 1), bool)
        lengths = self.paths.offsets[words + 1] - self.paths.offsets[words]
        depths = np.arange(lengths.max())
        is_on_path = depths < lengths[:, None]
        steps = self.paths.ids[(self.paths.offsets[words, None] + depths) * is_on_path]
        logits = self.nodes[steps >> 1] @ contexts.transpose(0, 2, 1)
        logits[(steps & 1) == 0] *= -1
        terms = np.minimum(logits, 0) - np.log1p(np.exp(-abs(logits)))
        terms *= is_on_path[:, :, None] & is_used[:, None]
        return terms.sum(axis=(1, 2))  # type: ignore[no-any-return]
