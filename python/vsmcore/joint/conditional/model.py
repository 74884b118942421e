"""ConditionalLM."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Callback, Supervision
from vsmcore.joint import features, texts
from vsmcore.joint.conditional.network import ConditionalNetwork, ConditionalTask, Pairs, Sources
from vsmcore.joint.conditional.settings import ConditionalSettings
from vsmcore.joint.texts import Lines
from vsmcore.lm.generation import GenerationSettings, beam_search
from vsmcore.lm.language_model import LanguageModel, Perplexity, Predictor, Sentence, perplexity_of
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.neural.model import min_count_for, prepare_output, spec_for
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.lm.neural.settings import NetworkSettings
from vsmcore.lm.neural.spec import NetworkSpec
from vsmcore.nn.layers import Context
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.encoding import Encoded


class ConditionalLM(ConditionalSettings, NeuralModel[ConditionalNetwork]):
    """A neural language model of a target, given a source: a sentence, or a vector of floats."""

    _kind = "conditional-lm"

    def fit(
        self,
        sources: Any,
        targets: Any,
        *,
        validation: tuple[Any, Any] | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
    ) -> "ConditionalLM":
        """Trains from scratch. Each side is a file, a `Corpus` or sentences, line for line.

        `sources` may also be a matrix of floats, or its .npy file. `validation` is another
        `(sources, targets)`. The other arguments are as for `Word2Vec.fit`.
        """
        self._check_network()
        texts.require_pair(validation, "sources, targets")
        device = self._device_for_fit()
        supervision = Supervision(callbacks, checkpoint, resume, progress)
        resumed, given = self._checkpoint_for(supervision), self._read_pairs(sources, targets, self)
        corpus = self._corpus_of(given[1])
        with device.active():
            if resumed:
                network = self._resumed_network(resumed, device)
            else:
                network = self._new_network(
                    given[0], corpus, Parameters(device, self.seed), progress
                )
            data = _pairs_of(network, *given)
            held_out = validation and self._pairs_in(network, *validation)
            task = ConditionalTask(
                network, data, held_out or None, self._batch_size_for(corpus), self.seed
            )
            sides = [side for pairs in (data, held_out) if pairs for side in pairs[:2]]
            arrays = (
                array for side in sides for array in (side if isinstance(side, Lines) else [side])
            )
            self._train(network, task, _storage.fingerprint_of(arrays), resumed, supervision)
        return self

    @property
    def vocabulary(self) -> Vocabulary:
        """The targets' words."""
        return self._require_fitted().network.spec.lexicon.vocabulary

    def given(self, source: Any) -> LanguageModel:
        """The model of one source's targets, which answers all that a language model does."""
        with self._working() as network:
            return _Given(self, _sources_of(network, _listed([source], network)))

    def encode(self, sources: Any) -> NDArray[np.float32]:
        """The vector that each source conditions with. A string gets one vector."""
        with self._working() as network:
            given = _sources_of(network, _listed(sources, network))
            vectors: NDArray[Any] = (
                network.encoder.on_host(given)
                if network.encoder and isinstance(given, Lines)
                else np.asarray(given)
            )
        return vectors[0] if _is_one(sources) else vectors

    def score(self, sources: Any, targets: Any) -> Any:
        """The log probability of each target, with its end. Two strings give one number."""
        with self._working() as network:
            lexicon = network.spec.lexicon
            given = _listed(sources, network)
            lines = Lines.of(texts.read_queries(targets, lexicon.tokenizer), lexicon)
            texts.require_aligned(
                {
                    texts.name_of(sources, "sources"): _count(given),
                    texts.name_of(targets, "targets"): lines.n_lines,
                }
            )
            blocks = network.scored(
                Pairs(_sources_of(network, given), lines, np.arange(lines.n_lines))
            )
            totals = [
                np.add.reduceat(scores, stream.sentence_starts()) for stream, scores in blocks
            ]
        return float(totals[0][0]) if isinstance(targets, str) else np.concatenate([[], *totals])

    def perplexity(self, sources: Any, targets: Any) -> Perplexity:
        """The data is as for `fit`."""
        with self._working() as network:
            pairs = self._pairs_in(network, sources, targets)
            return perplexity_of(network.scored(pairs), network.spec.lexicon)

    def rerank(self, source: Any, candidates: Iterable[Sentence]) -> list[tuple[Any, float]]:
        """The candidates with their log probabilities, best first."""
        if isinstance(candidates, str):
            raise SettingError("expected a list of candidates; for one, use score")
        listed = list(candidates)
        scores = self.given(source).score(listed).tolist()
        return sorted(zip(listed, scores, strict=True), key=lambda pair: -pair[1])

    def generate(self, sources: Any, *, beams: int = 5, max_tokens: int = 100) -> Any:
        """A target for each source, or for one: the beam search's likeliest per token."""
        found = [best[0][0] for best in self._candidates(sources, beams, max_tokens)]
        return found[0] if _is_one(sources) else found

    def _candidates(
        self, sources: Any, beams: int, max_tokens: int
    ) -> list[Sequence[tuple[Any, float]]]:
        """For each source, sentences with their mean log probabilities, best first."""
        search, found = GenerationSettings(beams=beams, max_tokens=max_tokens), []
        with self._working() as network:
            lexicon = network.spec.lexicon
            xp = network.parameters.device.xp
            width = search.beams or 1
            for vector in np.atleast_2d(self.encode(sources)):
                cursor = predictor_of(network, xp.asarray(vector[None])).cursor(
                    np.zeros(0, np.int32)
                )
                ended = beam_search(cursor, lexicon, width, search.max_tokens, width)
                own = [
                    (lexicon.continued("", words), total / (len(words) + 1))
                    for total, words in ended
                ]
                found.append(sorted(own, key=lambda pair: -pair[1]))
        return list(found)

    def _new_network(
        self, sources: Any, targets: Corpus, parameters: Parameters, progress: bool | None
    ) -> ConditionalNetwork:
        lexicon = Lexicon.of(targets)
        text = lexicon.sentences_of(targets)
        spec = spec_for(self, targets, lexicon, text)
        prepare_output(self, spec, targets, text, progress)
        is_text = isinstance(sources, Encoded)
        source = Lexicon.of(self._corpus_of(sources)) if is_text else sources.shape[1]
        return ConditionalNetwork(spec, self._part(ConditionalSettings), source, parameters)

    def _pairs_in(self, network: ConditionalNetwork, sources: Any, targets: Any) -> Pairs:
        return _pairs_of(network, *self._read_pairs(sources, targets, network.own_settings))

    @staticmethod
    def _read_pairs(
        sources: Any, targets: Any, settings: ConditionalSettings
    ) -> tuple[Any, Encoded, NDArray[np.intp]]:
        tokenizer = settings._tokenizer
        given = (
            features.read(sources)
            if features.are_features(sources)
            else texts.read(sources, tokenizer)
        )
        wanted = texts.read(targets, tokenizer)
        names = texts.name_of(sources, "sources"), texts.name_of(targets, "targets")
        texts.require_aligned(dict(zip(names, (_count(given), _count(wanted)), strict=True)))
        lengths = (np.diff(side.offsets) for side in (given, wanted) if isinstance(side, Encoded))
        return given, wanted, texts.whole_pairs(" and ".join(names), *lengths)

    def _corpus_of(self, text: Encoded) -> Corpus:
        corpus = Corpus(text, text.words)
        return corpus._with_limits(self.min_count or min_count_for(corpus), self.max_vocabulary)

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> ConditionalNetwork:
        source = stored.record("source_width", int) or Lexicon(
            Vocabulary._from_stored(stored.part("source."))
        )
        spec = NetworkSpec.from_stored(stored, self._part(NetworkSettings))
        return ConditionalNetwork(spec, self._part(ConditionalSettings), source, parameters)


class _Given(LanguageModel):
    def __init__(self, model: ConditionalLM, source: Sources) -> None:
        self._model, self._source, self._fitted = model, source, model._fitted

    @contextlib.contextmanager
    def _predictor(self) -> Iterator[Predictor]:
        if self._model._fitted is not self._fitted:
            raise SettingError("the model has been fitted again; call given again")
        with self._model._working() as network:
            yield predictor_of(
                network, network.vectors_of(self._source, np.array([0]), Context())[0]
            )


def _is_one(sources: Any) -> bool:
    return isinstance(sources, str) or (features.are_features(sources) and np.ndim(sources) == 1)


def _count(side: Any) -> int:
    return len(side.offsets) - 1 if isinstance(side, Encoded) else len(side)


def _listed(sources: Any, network: ConditionalNetwork) -> Any:
    """A query's sources, in which a string is the text itself."""
    if not isinstance(sources, str) and features.are_features(sources):
        return features.read(
            sources if isinstance(sources, os.PathLike) else np.atleast_2d(sources)
        )
    tokenizer = (
        network.source.tokenizer
        if isinstance(network.source, Lexicon)
        else network.own_settings._tokenizer
    )
    return texts.read_queries(sources, tokenizer)


def _sources_of(network: ConditionalNetwork, given: Any) -> Sources:
    if isinstance(network.source, Lexicon) != isinstance(given, Encoded):
        wanted = "text" if isinstance(network.source, Lexicon) else "vectors of floats"
        raise DataError(f"this model's sources are {wanted}")
    if isinstance(network.source, Lexicon):
        return Lines.of(given, network.source)
    return features.of_width(given, network.source)


def _pairs_of(
    network: ConditionalNetwork, given: Any, targets: Encoded, rows: NDArray[np.intp]
) -> Pairs:
    return Pairs(_sources_of(network, given), Lines.of(targets, network.spec.lexicon), rows)
