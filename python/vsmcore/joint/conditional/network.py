"""A language model's network with a source, and its training data."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore.backend import Array
from vsmcore.joint.conditional.settings import ConditionalSettings
from vsmcore.joint.encoders import TextEncoder
from vsmcore.joint.texts import batches_of
from vsmcore.lm.language_model import Scored, perplexity_of
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.neural.batches import TokenBatch
from vsmcore.lm.neural.conditioning import Condition, conditioned
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.lm.neural.spec import NetworkSpec
from vsmcore.lm.neural.task import Learn, TokenBatchTask
from vsmcore.nn import layers
from vsmcore.nn.layers import Backward, Context, Layer
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Validation
from vsmcore.text.streams import BLOCK_TOKENS, TokenStream

Sources = Ragged | NDArray[np.float32]


class IdPairs(NamedTuple):
    """Only the pairs in `rows` are used."""

    sources: Sources
    targets: Ragged
    rows: NDArray[np.intp]


class ConditionalNetwork(LanguageNetwork):
    def __init__(
        self,
        spec: NetworkSpec,
        settings: ConditionalSettings,
        source: Lexicon | int,
        parameters: Parameters,
    ) -> None:
        """`source` is the sources' words, or the width of the vectors that are given instead."""
        self.source_settings = settings
        self.source = source
        self.encoder = None
        if isinstance(source, Lexicon):
            sizes = settings.dim, settings.source_dim
            self.encoder = TextEncoder(
                parameters, settings.encoder, source, *sizes, settings.dropout
            )
        super().__init__(spec, parameters)

    def rebuilt(self, parameters: Parameters) -> "ConditionalNetwork":
        return ConditionalNetwork(self.spec, self.source_settings, self.source, parameters)

    def contents(self) -> _storage.Contents:
        records, arrays = super().contents()
        if isinstance(self.source, int):
            return records | {"source_width": self.source}, arrays
        source_arrays = _storage.under("source.", self.source.vocabulary._arrays())
        records |= {"source_width": 0, "source.tokenizer": self.source.tokenizer}
        return records, arrays | source_arrays

    def vectors_of(
        self, sources: Sources, rows: NDArray[np.integer], context: Context
    ) -> tuple[Array, Backward]:
        if isinstance(sources, Ragged):
            assert self.encoder
            return self.encoder(sources.take(rows), context)
        drop = layers.dropout(self.parameters.device, self.settings.dropout)
        return drop(self._xp.asarray(sources[rows]), context)[0], lambda gradient: None

    def stream_of(self, targets: Ragged, rows: NDArray[np.integer]) -> TokenStream:
        return TokenStream.of(targets.take(rows), self.spec.lexicon.end)

    def scored(self, pairs: IdPairs) -> Iterator[Scored]:
        for batch in batches_of(pairs.targets.take(pairs.rows)):
            vectors = self.vectors_of(pairs.sources, pairs.rows[batch], Context())[0]
            stream = self.stream_of(pairs.targets, pairs.rows[batch])
            yield stream, predictor_of(self, vectors).log_probabilities(stream)

    def learn(
        self,
        sources: Sources,
        rows: NDArray[np.integer],
        batch: TokenBatch,
        indices: NDArray[np.int32],
        carried: State,
        key: int,
    ) -> Array:
        """`rows` has the source of each of the stream's tokens."""
        needed, owners = np.unique(rows[indices], return_inverse=True)
        vectors, backward = self.vectors_of(sources, needed, Context(~key % 2**64))
        condition = Condition(vectors, owners)
        losses = self.losses(batch, carried, key, condition)
        backward(condition.gradient)
        return losses

    def _conditioning_layers(self, name: str, size: int) -> list[Layer]:
        settings = self.source_settings
        width = self.source if isinstance(self.source, int) else settings.source_dim
        has_gate = settings.conditioning == "multiplicative"
        return [conditioned(self.parameters, f"source_to_{name}", width, size, has_gate)]


class ConditionalTask(TokenBatchTask):
    _network: ConditionalNetwork

    def __init__(
        self,
        network: ConditionalNetwork,
        data: IdPairs,
        validation: IdPairs | None,
        batch_size: int,
        seed: int,
    ) -> None:
        self._data = data
        self._validation = validation
        self._sizes = data.targets.lengths + 1
        super().__init__(network, int(self._sizes[data.rows].sum()), batch_size, seed)
        sides = [side for pairs in filter(None, (data, validation)) for side in pairs[:2]]
        self.fingerprint = _storage.fingerprint_of(
            array
            for side in sides
            for array in ((side.ids, side.offsets) if isinstance(side, Ragged) else (side,))
        )

    def validate(self) -> Validation | None:
        if self._validation is None:
            return None
        blocks = self._network.scored(self._validation)
        return Validation(math.log(perplexity_of(blocks, self._network.spec.lexicon)))

    def _blocks(self, random: np.random.Generator) -> Iterator[tuple[TokenStream, Learn]]:
        sources, targets, rows = self._data
        n_blocks = min(-(-self.n_examples // BLOCK_TOKENS), len(rows))
        for block in np.array_split(random.permutation(rows), n_blocks):
            stream = self._network.stream_of(targets, block)
            owners = block.repeat(self._sizes[block])
            yield stream, functools.partial(self._network.learn, sources, owners)
