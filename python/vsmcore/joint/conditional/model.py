"""ConditionalLM."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._protocols import ConditionalModel
from vsmcore._ragged import Ragged
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.joint import features, texts
from vsmcore.joint.conditional.network import ConditionalNetwork, ConditionalTask, IdPairs, Sources
from vsmcore.joint.conditional.settings import ConditionalSettings
from vsmcore.lm.generation import GenerationSettings, beam_search
from vsmcore.lm.language_model import (
    LanguageModel,
    Perplexity,
    Predictor,
    Scored,
    Sentence,
    perplexity_of,
    totals_of,
)
from vsmcore.lm.lexicon import Lexicon, as_sentences
from vsmcore.lm.neural.model import limited, prepare_output, spec_for
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.lm.neural.settings import NetworkSettings
from vsmcore.lm.neural.spec import NetworkSpec
from vsmcore.nn.layers import Context
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus, Tokenizer, Vocabulary
from vsmcore.text.file_options import FileOptions, Reading, warn_if_file_was_meant
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.retokenizing import only_sentences

if TYPE_CHECKING:
    from typing_extensions import Unpack


class ConditionalLM(ConditionalSettings, NeuralModel[ConditionalNetwork], ConditionalModel):
    """A neural language model that is conditioned on a source sentence or a feature vector."""

    _kind = "conditional-lm"

    def fit(
        self,
        sources: Any,
        targets: TextData,
        *,
        validation: tuple[Any, Any] | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "ConditionalLM":
        """Trains from scratch on sources and targets that are aligned line by line.

        Each is a file, a `Corpus` or sentences. `sources` may also be a matrix of floats, or its
        .npy file. `validation` is another `(sources, targets)`. The other arguments are as for
        `Word2Vec.fit`.
        """
        texts.require_pair(validation, "sources, targets")
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        tokenizer = self._make_tokenizer()
        pairs = _read_pairs(sources, targets, tokenizer, tokenizer, reading)
        if not (supervisor.resumed and _was_trained_on_all(supervisor.resumed, pairs)):
            pairs = pairs.without_overlong()
        corpus = limited(pairs.targets, self)

        def new_network(parameters: Parameters) -> ConditionalNetwork:
            spec = spec_for(self, corpus)
            prepare_output(self, spec, corpus, progress)
            if isinstance(pairs.sources, Corpus):
                source: Lexicon | int = Lexicon.of(limited(pairs.sources, self).vocabulary)
            else:
                source = pairs.sources.shape[1]
            return ConditionalNetwork(spec, self._part(ConditionalSettings), source, parameters)

        validation_pairs = validation and _read_pairs(*validation, *pairs.tokenizers(), reading)

        def task_for(network: ConditionalNetwork) -> ConditionalTask:
            held_out = validation_pairs.in_ids_of(network) if validation_pairs else None
            batch_size = self._batch_size_for(corpus.n_tokens, network.parameters.batch_scale)
            return ConditionalTask(
                network, pairs.in_ids_of(network), held_out, batch_size, self.seed
            )

        self._train(supervisor, new_network, task_for)
        return self

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary of the target side."""
        return self._lexicon.vocabulary

    def given(self, source: Any) -> LanguageModel:
        """Returns an ordinary `LanguageModel` that is conditioned on one source."""
        with self._working() as network:
            return _ModelGivenSource(self, _sources_of(network, _queries_of([source])))

    def encode(self, sources: Any, **reading: "Unpack[Reading]") -> NDArray[np.float32]:
        """Returns the vector of one source string, or a matrix for many sources."""
        warn_if_file_was_meant(sources, reading)
        with self._working() as network:
            inputs = _sources_of(network, _queries_of(sources), FileOptions().set_params(**reading))
            if network.encoder and isinstance(inputs, Ragged):
                vectors = network.encoder.on_host(inputs)
            else:
                vectors = np.asarray(inputs)
        return vectors[0] if _is_one(sources) else vectors

    def score(self, sources: Any, targets: TextData, **reading: "Unpack[Reading]") -> Any:
        """The log probability of each target given its source, including `</s>`.

        Two strings give one number.
        """
        options = FileOptions().set_params(**reading)
        with self._working() as network:
            inputs = _sources_of(network, _queries_of(sources), options)
            lines = network.spec.lexicon.read(texts.as_queries(targets), options)
            texts.require_aligned(
                {
                    texts.name_of(sources, "sources"): len(inputs),
                    texts.name_of(targets, "targets"): len(lines),
                }
            )
            pairs = IdPairs(inputs, lines, np.arange(len(lines)))
            totals = [totals_of(block) for block in network.scored(pairs)]
        return float(totals[0][0]) if isinstance(targets, str) else np.concatenate([[], *totals])

    def perplexity(
        self, sources: Any, targets: TextData, **reading: "Unpack[Reading]"
    ) -> Perplexity:
        """The perplexity of the targets given their sources. The data is as for `fit`."""
        return perplexity_of(self._scored(sources, targets, reading), self._lexicon)

    def rerank(self, source: Any, candidates: Iterable[Sentence]) -> list[tuple[Any, float]]:
        """The candidates with their log probabilities, best first."""
        if isinstance(candidates, str):
            raise SettingError("expected a list of candidates; for one, use score")
        listed = list(candidates)
        scores = self.given(source).score(listed).tolist()
        return sorted(zip(listed, scores, strict=True), key=lambda pair: -pair[1])

    def generate(
        self, sources: Any, *, beams: int = 5, max_tokens: int = 100, **reading: "Unpack[Reading]"
    ) -> Any:
        """Generates a target for one source, or for each of many, by beam search.

        It picks the sentence with the highest log probability per token.
        """
        generated = [best[0][0] for best in self._candidates(sources, beams, max_tokens, **reading)]
        return generated[0] if _is_one(sources) else generated

    def _candidates(
        self, sources: Any, beams: int, max_tokens: int, **reading: "Unpack[Reading]"
    ) -> list[list[tuple[Any, float]]]:
        """For each source, sentences with their mean log probabilities, best first."""
        search = GenerationSettings(beams=beams, max_tokens=max_tokens)
        candidates = []
        with self._working() as network:
            lexicon = network.spec.lexicon
            xp = network.parameters.device.xp
            width = search.beams or 1
            for vector in np.atleast_2d(self.encode(sources, **reading)):
                predictor = predictor_of(network, xp.asarray(vector[None]))
                cursor = predictor.cursor(np.zeros(0, np.int32))
                ended = beam_search(cursor, lexicon, width, search.max_tokens, width)
                sentences = [
                    (lexicon.continued("", words), total / (len(words) + 1))
                    for total, words in ended
                ]
                candidates.append(sorted(sentences, key=lambda pair: -pair[1]))
        return candidates

    @property
    def _lexicon(self) -> Lexicon:
        return self._network.spec.lexicon

    def _read(self, sources: Any, targets: TextData, reading: Reading) -> "_TextPairs":
        source = self._network.source
        of_targets = self._lexicon.tokenizer
        of_sources = source.tokenizer if isinstance(source, Lexicon) else of_targets
        return _read_pairs(sources, targets, of_sources, of_targets, reading)

    def _scored(self, sources: Any, targets: TextData, reading: Reading) -> Iterator[Scored]:
        with self._working() as network:
            yield from network.scored(self._read(sources, targets, reading).in_ids_of(network))

    def _generated_and_references(
        self, sources: Any, targets: TextData, reading: Reading
    ) -> tuple[list[Any], list[list[Any]]]:
        """Both are strings, or lists of items."""
        pairs = self._read(sources, targets, reading)
        generated = self.generate(pairs.sources)
        references = list(pairs.targets)
        if not pairs.targets.vocabulary._keys.are_integers:
            references = list(map(self._lexicon.tokenizer.detokenize, references))  # type: ignore[arg-type]
        return [generated[row] for row in pairs.rows], [[references[row]] for row in pairs.rows]

    def _summary(self) -> dict[str, object]:
        return {"n_words": len(self.vocabulary)} | super()._summary()

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> ConditionalNetwork:
        source = stored.record("source_width", int) or Lexicon(
            Vocabulary._from_stored(stored.part("source."))
        )
        spec = NetworkSpec.from_stored(stored, self._part(NetworkSettings))
        return ConditionalNetwork(spec, self._part(ConditionalSettings), source, parameters)


class _ModelGivenSource(LanguageModel):
    def __init__(self, model: ConditionalLM, source: Sources) -> None:
        self._model = model
        self._source = source
        self._fitted = model._fitted

    @contextlib.contextmanager
    def _predictor(self) -> Iterator[Predictor]:
        if self._model._fitted is not self._fitted:
            raise SettingError("the model has been fitted again; call given again")
        with self._model._working() as network:
            vectors, _ = network.vectors_of(self._source, np.array([0]), Context())
            yield predictor_of(network, vectors)


def _is_one(sources: Any) -> bool:
    return isinstance(sources, str) or (features.are_features(sources) and np.ndim(sources) == 1)


def _queries_of(sources: Any) -> Any:
    """In a query, a string is the text itself, and a vector is one source."""
    if isinstance(sources, str) or not features.are_features(sources):
        return texts.as_queries(sources)
    return features.read(sources if isinstance(sources, os.PathLike) else np.atleast_2d(sources))


def _sources_of(
    network: ConditionalNetwork, data: Any, options: FileOptions | None = None
) -> Sources:
    """`data` is text, or a matrix of floats that has been read."""
    source = network.source
    is_matrix = isinstance(data, np.ndarray) and data.dtype.kind == "f"
    if isinstance(source, Lexicon) == is_matrix:
        wanted = "text" if is_matrix else "vectors of floats"
        raise DataError(f"this model's sources are {wanted}")
    if isinstance(source, Lexicon):
        return source.read(data, options)
    return features.of_width(data, source)


class _TextPairs(NamedTuple):
    """Only `rows` have text on both sides."""

    sources: Corpus | NDArray[np.float32]
    targets: Corpus
    rows: NDArray[np.intp]

    def tokenizers(self) -> tuple[Tokenizer, Tokenizer]:
        sources = self.sources if isinstance(self.sources, Corpus) else self.targets
        return sources._tokenizer, self.targets._tokenizer

    def in_ids_of(self, network: ConditionalNetwork) -> IdPairs:
        targets = network.spec.lexicon.read(self.targets)
        return IdPairs(_sources_of(network, self.sources), targets, self.rows)

    def without_overlong(self) -> "_TextPairs":
        """Their words are not counted either, so the model is as if they had never been there."""
        sides = [side for side in (self.sources, self.targets) if isinstance(side, Corpus)]
        is_kept = ~texts.overlong_pairs(self.rows, *(side._text.lengths for side in sides))
        if is_kept.all():
            return self
        rows = np.flatnonzero(np.isin(np.flatnonzero(is_kept), self.rows))
        sources = self.sources
        sources = (
            only_sentences(sources, is_kept) if isinstance(sources, Corpus) else sources[is_kept]
        )
        return _TextPairs(sources, only_sentences(self.targets, is_kept), rows)


def _was_trained_on_all(checkpoint: _storage.Stored, pairs: _TextPairs) -> bool:
    """Earlier releases kept overlong pairs. Each pair that was kept has added an end's count."""
    return bool(checkpoint.array("marker_counts", np.int64, 2)[0] >= len(pairs.rows))


def _read_pairs(
    sources: Any, targets: TextData, of_sources: Tokenizer, of_targets: Tokenizer, reading: Reading
) -> _TextPairs:
    options = FileOptions().set_params(**reading)
    source_side: Corpus | NDArray[np.float32]
    if features.are_features(sources):
        source_side = features.read(sources)
    else:
        source_side = as_sentences(as_corpus(sources, of_sources, options))
    target_side = as_sentences(as_corpus(targets, of_targets, options))
    names = texts.name_of(sources, "sources"), texts.name_of(targets, "targets")
    texts.require_aligned(dict(zip(names, (len(source_side), len(target_side)), strict=True)))
    lengths = (
        side._text.lengths for side in (source_side, target_side) if isinstance(side, Corpus)
    )
    return _TextPairs(source_side, target_side, texts.whole_pairs(" and ".join(names), *lengths))
