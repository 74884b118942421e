"""A trained network as the `Predictor` of a language model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array
from vsmcore.lm.language_model import Predictor
from vsmcore.lm.neural.conditioning import Condition
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.short_list import ShortListPredictor
from vsmcore.nn.recurrent import RecurrentContext, State
from vsmcore.text.streams import TokenStream

_BATCH_SIZE = 768
_MOST_LANES = 96


def predictor_of(network: LanguageNetwork, given: Array | None = None) -> Predictor:
    """A conditional network is `given` a vector for each sentence, or one for all."""
    predictor = _NetworkPredictor(network, given)
    short_list = network.spec.short_list
    return ShortListPredictor(predictor, short_list) if short_list else predictor


class _NetworkPredictor:
    def __init__(self, network: LanguageNetwork, given: Array | None) -> None:
        self._network = network
        self._given = given
        self.lexicon = network.spec.lexicon

    def log_probabilities(self, stream: TokenStream) -> NDArray[np.float64]:
        network = self._network
        size = len(stream.tokens)
        starts, lengths = _lanes(stream) if network.settings._is_recurrent else ([0], [size])
        starts = np.asarray(starts)
        lengths = np.asarray(lengths)
        scores = np.empty(size)
        done = 0
        sentences = np.cumsum(stream.positions == 0) - 1
        state: State = {}
        while n_lanes := int(np.count_nonzero(lengths > done)):
            steps = np.arange(done, min(done + _BATCH_SIZE // n_lanes, lengths[n_lanes - 1]))
            places = steps[:, None] + starts[:n_lanes]
            state = {name: array[:n_lanes] for name, array in state.items()}
            condition = _condition(network, self._given, sentences[places.ravel()])
            losses = network.losses(network.batch_at(stream, places), state, None, condition)
            scores[places.ravel()] = -network.parameters.device.to_host(losses)
            done += len(steps)
        return scores

    def cursor(self, prefix: NDArray[np.int32]) -> "_Cursor":
        network = self._network
        end = self.lexicon.end
        size = len(prefix)
        tokens = np.append(prefix, np.int32(end))
        positions = np.arange(size + 1, dtype=np.int32)
        stream = TokenStream(tokens, positions, end)
        state: State = {}
        for start in range(0, size if network.settings._is_recurrent else 0, _BATCH_SIZE):
            batch = network.batch_at(
                stream, positions[start : min(start + _BATCH_SIZE, size), None]
            )
            condition = _condition(network, self._given, 0 * batch.targets)
            network.features(
                batch.history, RecurrentContext(batch.positions, state, None, condition)
            )
        return _Cursor(
            network,
            self._given,
            stream.history(positions[-1:], network.history_length),
            size,
            state,
        )


def _condition(
    network: LanguageNetwork, given: Array | None, sentences: NDArray[Any]
) -> Condition | None:
    if given is None:
        return None
    needed, owners = np.unique(sentences % len(given), return_inverse=True)
    return Condition(given[network.parameters.device.xp.asarray(needed)], owners)


def _lanes(stream: TokenStream) -> tuple[NDArray[Any], NDArray[Any]]:
    """The starts and lengths of runs of whole sentences, longest first, so none needs padding."""
    size = len(stream.tokens)
    sentences = stream.sentence_starts()
    even = np.arange(_MOST_LANES) * size // _MOST_LANES
    starts = np.unique(sentences[np.searchsorted(sentences, even, "right") - 1])
    lengths = np.diff(starts, append=size)
    order = np.argsort(-lengths, kind="stable")
    return starts[order], lengths[order]


@dataclass
class _Cursor:
    network: LanguageNetwork
    given: Array | None
    history: NDArray[np.int32]
    position: int
    state: State  # From before the latest word, until `__post_init__` takes that word in.

    def __post_init__(self) -> None:
        positions = np.full((1, len(self.history)), self.position)
        context = RecurrentContext(
            positions, self.state, None, _condition(self.network, self.given, 0 * positions[0])
        )
        self._features, _ = self.network.features(self.history, context)

    def log_probabilities(self) -> NDArray[np.float64]:
        return self.network.output.log_probabilities(self._features)

    def extended(self, parents: NDArray[Any], words: NDArray[Any]) -> "_Cursor":
        history = np.column_stack([words, self.history[parents, :-1]]).astype(np.int32)
        chosen = self.network.parameters.device.xp.asarray(parents)
        state = {name: array[chosen] for name, array in self.state.items()}
        return _Cursor(self.network, self.given, history, self.position + 1, state)
