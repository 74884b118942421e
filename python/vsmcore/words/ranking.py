"""Ranking embeddings (Collobert and Weston 2008)."""

import functools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._files import PathLike
from vsmcore._settings import setting
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.backend import Array
from vsmcore.nn import layers
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.tables import EmbeddingTable, embedding
from vsmcore.nn.training import Batch, Task, Validation
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.corpus import fingerprint_of
from vsmcore.text.file_options import FileOptions, Reading
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.text.streams import TokenStream, TrainingText
from vsmcore.text.word_index import WordIndex
from vsmcore.vectors import Vectors
from vsmcore.words.start import USUAL_MIN_COUNT

if TYPE_CHECKING:
    from typing_extensions import Unpack

_NOISE_POWER = 0.75

# A block of text, the indices of the windows' centres, and a false centre for each.
_Windows = tuple[TokenStream, NDArray[np.integer], NDArray[np.integer]]


class Ranker:
    """Scores a window of words. The two rows after the vocabulary's are padding and rare words."""

    def __init__(
        self, vocabulary: Vocabulary, sizes: tuple[int, int, int], parameters: Parameters
    ) -> None:
        self.vocabulary = vocabulary
        self._sizes = sizes
        self.parameters = parameters
        dim, self.window, hidden = sizes
        self._words = EmbeddingTable(parameters, "input", len(vocabulary) + 2, dim, uniform(0.1))
        # The real window and the false one differ only in the centre, so they share the rest.
        self._around = self._projection("around", 2 * self.window * dim, hidden, bias=0.0)
        self._centre = self._projection("centre", dim, hidden, bias=None)
        score = layers.linear(parameters, "score", hidden, 1, bias=None)
        self._score = layers.chain([layers.activation(parameters.device, "tanh"), score])

    def _projection(self, name: str, size: int, hidden: int, bias: float | None) -> layers.Layer:
        linear = layers.linear(self.parameters, name, size, hidden, bias)
        return layers.chain([embedding(self._words), layers.reshape(size), linear])

    def rebuilt(self, parameters: Parameters) -> "Ranker":
        return Ranker(self.vocabulary, self._sizes, parameters)

    def contents(self) -> _storage.Contents:
        arrays = {"vectors": self.word_vectors(), **self.vocabulary._arrays()}
        return {"tokenizer": self.vocabulary.tokenizer}, arrays

    def word_vectors(self) -> NDArray[np.float32]:
        return self.parameters.device.to_host(self._words.rows.value)[:-2]

    def losses(
        self, around: NDArray[np.integer], centres: NDArray[np.integer], is_training: bool
    ) -> Array:
        """`centres` has a row of real words and a row of false ones."""
        xp = self.parameters.device.xp
        context = layers.Context()
        count = len(around)
        context_inputs, around_backward = self._around(xp.asarray(around, np.int32), context)
        centre_inputs, centre_backward = self._centre(xp.asarray(centres, np.int32), context)
        sums = centre_inputs.reshape(2, count, -1) + context_inputs
        scores, backward = self._score(sums.reshape(centre_inputs.shape), context)
        losses = xp.maximum(1 - scores[:count] + scores[count:], 0)
        if is_training:
            is_violated = (losses > 0).astype(scores.dtype)
            gradient = backward(xp.concatenate([-is_violated, is_violated]))
            around_backward(gradient[:count] + gradient[count:])
            centre_backward(gradient)
        return losses.reshape(-1)


class RankingTask(Task):
    def __init__(
        self, ranker: Ranker, corpus: Corpus, validation: Corpus | None, batch_size: int, seed: int
    ) -> None:
        self._ranker = ranker
        self._batch_size = batch_size
        self._seed = seed
        self.parameters = ranker.parameters
        self.n_examples = corpus.n_tokens
        self.examples_per_batch = batch_size
        self.fingerprint = fingerprint_of(corpus, validation)
        self._text = self._sentences_of(corpus)
        self._validation = None if validation is None else self._sentences_of(validation)
        weights = ranker.vocabulary.counts**_NOISE_POWER
        self._noise_edges = np.cumsum(weights)[:-1] / weights.sum()

    def batches(self, epoch: int) -> Iterator[Batch]:
        for batch in self._windows(self._text, np.random.default_rng([self._seed, epoch])):
            yield functools.partial(self._losses, batch, True)

    def validate(self) -> Validation | None:
        if self._validation is None:
            return None
        batches = self._windows(self._validation, np.random.default_rng(0))
        total = sum(float(self._losses(batch, False).sum()) for batch in batches)
        return Validation(total / len(self._validation.text.ids))

    def _sentences_of(self, corpus: Corpus) -> TrainingText:
        vocabulary = self._ranker.vocabulary
        index = WordIndex(vocabulary._keys, unknown=len(vocabulary) + 1)
        return TrainingText(corpus._text, index.ids_of(corpus._all_words), len(vocabulary))

    def _windows(self, text: TrainingText, random: np.random.Generator) -> Iterator[_Windows]:
        for stream in text.shuffled(random):
            indices = random.permutation(np.flatnonzero(stream.tokens != text.end))
            for part in np.array_split(indices, -(-len(indices) // self._batch_size)):
                yield stream, part, np.searchsorted(self._noise_edges, random.random(len(part)))

    def _losses(self, batch: _Windows, is_training: bool, *_: object) -> Array:
        stream, indices, noise = batch
        window = self._ranker.window
        around = np.hstack([stream.history(indices, window), stream.future(indices, window)])
        return self._ranker.losses(around, np.stack([stream.tokens[indices], noise]), is_training)


class RankingEmbeddings(TokenizerSettings, NeuralModel[Ranker]):
    """Word vectors by the method of Collobert and Weston (2008).

    A small network learns to score a real window of words above the same window with a random word
    in the centre.
    """

    dim: int = setting(50, "The dimension of the vectors.", at_least=1, at_most=65536)
    window: int = setting(
        2, "Number of context words on each side of the centre word.", at_least=1, at_most=1000
    )
    hidden: int = setting(100, "The size of the hidden layer.", at_least=1, at_most=65536)
    min_count: int | None = setting(
        None,
        "Words that occur fewer times than this share one vector. Default: 5, or a corpus's "
        "own vocabulary.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(
        None, "Keep only this many of the most frequent words.", at_least=1
    )

    _kind = "ranking-embeddings"

    def fit(
        self,
        data: TextData,
        *,
        validation: TextData | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "RankingEmbeddings":
        """Trains from scratch. The arguments are as for `NeuralLM.fit`."""
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        options = FileOptions().set_params(**reading)
        text = as_corpus(
            data, self._make_tokenizer(), options, threads=self.threads, progress=progress
        )
        corpus = text._with_limits(self.min_count, self.max_vocabulary, USUAL_MIN_COUNT)
        held_out = None
        if validation is not None:
            held_out = as_corpus(validation, corpus._tokenizer, options)._require_tokens()
        batch_size = self._batch_size_for(corpus.n_tokens)
        self._train(
            supervisor,
            lambda parameters: self._ranker_for(corpus.vocabulary, parameters),
            lambda ranker: RankingTask(ranker, corpus, held_out, batch_size, self.seed),
        )
        return self

    @property
    def vectors(self) -> Vectors:
        """Each word's vector, most frequent word first."""
        with self._working() as ranker:
            return Vectors._of(ranker.vocabulary._keys, ranker.word_vectors().copy())

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that have vectors, with their counts."""
        return self._network.vocabulary

    def _summary(self) -> dict[str, object]:
        return {"n_words": len(self.vocabulary)} | super()._summary()

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> Ranker:
        return self._ranker_for(Vocabulary._from_stored(stored), parameters)

    def _ranker_for(self, vocabulary: Vocabulary, parameters: Parameters) -> Ranker:
        return Ranker(vocabulary, (self.dim, self.window, self.hidden), parameters)
