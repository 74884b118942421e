"""A trained network as the `Predictor` of a language model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array
from vsmcore.backend.parallel import slices_of
from vsmcore.lm.language_model import Predictor
from vsmcore.lm.neural.conditioning import Condition
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.short_list import ShortListPredictor
from vsmcore.nn.recurrent import RecurrentContext, State
from vsmcore.text.streams import TokenStream

_BATCH_SIZE = 768
_MAX_SEQUENCES = 96


def predictor_of(network: LanguageNetwork, source_vectors: Array | None = None) -> Predictor:
    """A conditional network takes a source vector for each sentence, or one for all."""
    predictor = _NetworkPredictor(network, source_vectors)
    short_list = network.spec.short_list
    return ShortListPredictor(predictor, short_list) if short_list else predictor


class _NetworkPredictor:
    def __init__(self, network: LanguageNetwork, source_vectors: Array | None) -> None:
        self._network = network
        self._source_vectors = source_vectors
        self.lexicon = network.spec.lexicon

    def log_probabilities(self, stream: TokenStream) -> NDArray[np.float64]:
        network = self._network
        size = len(stream.tokens)
        if network.settings._is_recurrent:
            starts, lengths = _sequences(stream)
        else:
            starts, lengths = np.array([0]), np.array([size])
        scores = np.empty(size)
        done = 0
        sentences = np.cumsum(stream.positions == 0) - 1
        state: State = {}
        while n_sequences := int(np.count_nonzero(lengths > done)):
            steps = np.arange(
                done, min(done + _BATCH_SIZE // n_sequences, lengths[n_sequences - 1])
            )
            indices = steps[:, None] + starts[:n_sequences]
            state = {name: array[:n_sequences] for name, array in state.items()}
            condition = _condition(network, self._source_vectors, sentences[indices.ravel()])
            losses = network.losses(network.batch_at(stream, indices), state, None, condition)
            scores[indices.ravel()] = -network.parameters.device.to_host(losses)
            done += len(steps)
        return scores

    def cursor(self, prefix: NDArray[np.int32]) -> "_NetworkCursor":
        network = self._network
        end = self.lexicon.end
        size = len(prefix)
        tokens = np.append(prefix, np.int32(end))
        positions = np.arange(size + 1, dtype=np.int32)
        stream = TokenStream(tokens, positions, end)
        state: State = {}
        if network.settings._is_recurrent:
            for part in slices_of(size, _BATCH_SIZE):
                batch = network.batch_at(stream, positions[part, None])
                condition = _condition(network, self._source_vectors, np.zeros_like(batch.targets))
                context = RecurrentContext(batch.positions, state, None, condition)
                network.features(batch.history, context)
        history = stream.history(positions[-1:], network.history_length)
        return _NetworkCursor(network, self._source_vectors, history, size, state)


def _condition(
    network: LanguageNetwork, source_vectors: Array | None, sentences: NDArray[np.integer]
) -> Condition | None:
    if source_vectors is None:
        return None
    needed, owners = np.unique(sentences % len(source_vectors), return_inverse=True)
    return Condition(source_vectors[network.parameters.device.xp.asarray(needed)], owners)


def _sequences(stream: TokenStream) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    """The starts and lengths of runs of whole sentences, longest first, so none needs padding."""
    size = len(stream.tokens)
    sentences = stream.sentence_starts()
    even = np.arange(_MAX_SEQUENCES) * size // _MAX_SEQUENCES
    starts = np.unique(sentences[np.searchsorted(sentences, even, "right") - 1])
    lengths = np.diff(starts, append=size)
    order = np.argsort(-lengths, kind="stable")
    return starts[order], lengths[order]


@dataclass
class _NetworkCursor:
    network: LanguageNetwork
    source_vectors: Array | None
    history: NDArray[np.int32]
    position: int
    state: State  # From before the latest word, until `__post_init__` takes that word in.

    def __post_init__(self) -> None:
        positions = np.full((1, len(self.history)), self.position)
        condition = _condition(self.network, self.source_vectors, np.zeros_like(positions[0]))
        context = RecurrentContext(positions, self.state, None, condition)
        self._features, _ = self.network.features(self.history, context)

    def log_probabilities(self) -> NDArray[np.float64]:
        return self.network.output.log_probabilities(self._features)

    def extended(
        self, parents: NDArray[np.integer], words: NDArray[np.integer]
    ) -> "_NetworkCursor":
        history = np.column_stack([words, self.history[parents, :-1]]).astype(np.int32)
        chosen = self.network.parameters.device.xp.asarray(parents)
        state = {name: array[chosen] for name, array in self.state.items()}
        return _NetworkCursor(self.network, self.source_vectors, history, self.position + 1, state)
