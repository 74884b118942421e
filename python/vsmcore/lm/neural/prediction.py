"""A trained network as the `Predictor` of a language model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array
from vsmcore.backend.parallel import slices_of
from vsmcore.lm.language_model import Predictor
from vsmcore.lm.neural.batches import DeviceText
from vsmcore.lm.neural.conditioning import Condition
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.short_list import ShortListPredictor
from vsmcore.nn.recurrent import RecurrentContext, State
from vsmcore.text.streams import TokenStream

_BATCH_SIZE = 768
_MAX_SEQUENCES = 96
_POSITION_CYCLE = 1024  # Layers ask only whether a position is 0, and for its last few bits.


def predictor_of(
    network: LanguageNetwork, source_vectors: Array | None = None, carries_state: bool = False
) -> Predictor:
    """A conditional network takes a source vector for each sentence, or one for all."""
    predictor = _NetworkPredictor(network, source_vectors, carries_state)
    short_list = network.spec.short_list
    return ShortListPredictor(predictor, short_list) if short_list else predictor


class _NetworkPredictor:
    def __init__(
        self, network: LanguageNetwork, source_vectors: Array | None, carries_state: bool
    ) -> None:
        self._network = network
        self._device = network.parameters.device
        self._source_vectors = source_vectors
        self._carries_state = carries_state
        self.lexicon = network.spec.lexicon
        # Of the last document of the latest stream, which the next one may go on with.
        self._last_state: State = {}
        self._last_length = 0

    def log_probabilities(self, stream: TokenStream) -> NDArray[np.float64]:
        size = len(stream.tokens)
        scores = np.empty(size)
        if self._carries_state and stream.document_starts is not None:
            self._score_documents(stream, stream.document_starts, scores)
            return scores
        is_recurrent = self._network.settings._is_recurrent
        starts = stream.sentence_starts() if is_recurrent else np.array([0])
        text = DeviceText(self._device, stream, self._network.history_length)
        self._score(stream, text, np.append(starts, size), {}, scores)
        return scores

    def cursor(self, prefix: NDArray[np.int32]) -> "_NetworkCursor":
        network = self._network
        end = self.lexicon.end
        size = len(prefix)
        positions = np.arange(size + 1, dtype=np.int32)
        stream = TokenStream(np.append(prefix, np.int32(end)), positions, end)
        state: State = {}
        if network.settings._is_recurrent:
            text = DeviceText(self._device, stream, network.history_length)
            for part in slices_of(size, _BATCH_SIZE):
                batch = text.batch_at(self._device.xp.asarray(positions[part, None]))
                condition = _condition(network, self._source_vectors, 0 * positions[part])
                context = RecurrentContext(batch.positions, state, None, condition)
                network.features(batch.history, context)
        history = stream.history(positions[-1:], network.history_length)
        return _NetworkCursor(network, self._source_vectors, history, size, state)

    def _score_documents(
        self, stream: TokenStream, starts: NDArray[np.intp], scores: NDArray[np.float64]
    ) -> None:
        """The first and the last, which may lie partly in other streams, go apart from the rest."""
        positions = stream.document_positions(self._last_length)
        text = DeviceText(self._device, stream, self._network.history_length, positions)
        edges = np.append(starts, len(scores))
        if edges[0] > 0:
            self._score(stream, text, np.array([0, edges[0]]), self._last_state, scores)
        if len(starts):
            self._score(stream, text, starts, {}, scores)
            self._last_state = {}
            self._score(stream, text, edges[-2:], self._last_state, scores)
        self._last_length = int(positions[-1]) % _POSITION_CYCLE + _POSITION_CYCLE + 1

    def _score(
        self,
        stream: TokenStream,
        text: DeviceText,
        edges: NDArray[np.integer],
        state: State,
        scores: NDArray[np.float64],
    ) -> None:
        """From the first edge to the last. The state starts anew at each edge between them."""
        network = self._network
        starts, lengths = _sequences(edges)
        sentence_starts = None if self._source_vectors is None else stream.sentence_starts()
        done = 0
        while n_sequences := int(np.count_nonzero(lengths > done)):
            end = min(done + _BATCH_SIZE // n_sequences, lengths[n_sequences - 1])
            indices = (np.arange(done, end)[:, None] + starts[:n_sequences]).astype(np.int32)
            state.update({name: array[:n_sequences] for name, array in state.items()})
            condition = None
            if sentence_starts is not None:
                sentences = np.searchsorted(sentence_starts, indices.ravel(), "right") - 1
                condition = _condition(network, self._source_vectors, sentences)
            batch = text.batch_at(self._device.xp.asarray(indices))
            losses = network.losses(batch, state, None, condition)
            scores[indices.ravel()] = -self._device.to_host(losses)
            done = end


def _condition(
    network: LanguageNetwork, source_vectors: Array | None, sentences: NDArray[np.integer]
) -> Condition | None:
    if source_vectors is None:
        return None
    needed, owners = np.unique(sentences % len(source_vectors), return_inverse=True)
    return Condition(source_vectors[network.parameters.device.xp.asarray(needed)], owners)


def _sequences(edges: NDArray[np.integer]) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    """The starts and lengths of runs from edge to edge, longest first, so none needs padding."""
    even = edges[0] + np.arange(_MAX_SEQUENCES) * (edges[-1] - edges[0]) // _MAX_SEQUENCES
    starts = np.unique(edges[np.searchsorted(edges, even, "right") - 1])
    lengths = np.diff(starts, append=edges[-1])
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
        xp = self.network.parameters.device.xp
        positions = np.full((1, len(self.history)), self.position, np.int32)
        condition = _condition(self.network, self.source_vectors, np.zeros_like(positions[0]))
        context = RecurrentContext(xp.asarray(positions), self.state, None, condition)
        self._features, _ = self.network.features(xp.asarray(self.history), context)

    def log_probabilities(self) -> NDArray[np.float64]:
        return self.network.output.log_probabilities(self._features)

    def extended(
        self, parents: NDArray[np.integer], words: NDArray[np.integer]
    ) -> "_NetworkCursor":
        history = np.column_stack([words, self.history[parents, :-1]]).astype(np.int32)
        chosen = self.network.parameters.device.xp.asarray(parents)
        state = {name: array[chosen] for name, array in self.state.items()}
        return _NetworkCursor(self.network, self.source_vectors, history, self.position + 1, state)
