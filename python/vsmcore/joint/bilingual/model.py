"""BilingualModel."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._model import Callback, Supervision
from vsmcore.joint import retrieval, texts
from vsmcore.joint.bilingual.network import BilingualNetwork
from vsmcore.joint.bilingual.parallel import Aligned, Parallel, aligned_in, corpora_in
from vsmcore.joint.bilingual.settings import BilingualSettings
from vsmcore.joint.bilingual.task import TranslationTask
from vsmcore.joint.retrieval import Measure
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.neural.model import pretrained_rows
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.keys import Key
from vsmcore.vectors import Vectors
from vsmcore.vectors.arguments import is_single


class BilingualModel(BilingualSettings, NeuralModel[BilingualNetwork]):
    """One space for the words and sentences of any number of languages, from translations."""

    _kind = "bilingual"

    def fit(
        self,
        data: Parallel,
        *,
        languages: Sequence[str] | None = None,
        validation: Parallel | None = None,
        vectors: Mapping[str, Vectors | PathLike] | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
    ) -> "BilingualModel":
        """Trains from scratch on `{"en": english, "de": german}`, or on a list of such corpora.

        Each text is a file, a `Corpus` or sentences. The data may also be a table, whose columns
        are `languages`. `vectors` gives some languages their first word vectors.
        """
        device = self._device_for_fit()
        supervision = Supervision(callbacks, checkpoint, resume, progress)
        resumed = self._checkpoint_for(supervision)
        pairs = self._pairs_in(data, languages, self.pivot)
        held_out = [] if validation is None else self._pairs_in(validation, languages, None)
        with device.active():
            if resumed:
                network = self._resumed_network(resumed, device)
            else:
                settings, parameters = self._part(BilingualSettings), Parameters(device, self.seed)
                network = BilingualNetwork(settings, self._lexicons_of(pairs), parameters)
                for language, known in (vectors or {}).items():
                    rows = pretrained_rows(known, self.dim, network.lexicon_of(language))
                    ids, values = map(device.xp.asarray, rows)
                    network.tables[language].value[ids] = values
            if self.frozen_language is not None:
                network.lexicon_of(self.frozen_language)
            task = TranslationTask(network, pairs, held_out, self.seed)
            self._train(network, task, task.fingerprint, resumed, supervision)
        return self

    @property
    def languages(self) -> list[str]:
        return list(self._require_fitted().network.lexicons)

    def word_vectors(self, language: str) -> Vectors:
        """Most frequent word first."""
        with self._working() as network:
            keys = network.lexicon_of(language).vocabulary._keys
            return Vectors._of(keys, network.device.to_host(network.tables[language].value).copy())

    def encode(self, texts: Any, language: str) -> NDArray[np.float32]:
        """A vector for a string, or a matrix. A string of several lines is a document."""
        if isinstance(texts, str):
            return self.encode([texts], language)[0]  # type: ignore[no-any-return]
        sentences, sizes = _sentences_in(texts)
        with self._working() as network:
            return network.encode(
                network.lines_of(_read(sentences, network), language), language, sizes
            )

    def translate(
        self,
        words: Key | Iterable[Key],
        source: str,
        target: str,
        k: int = 10,
        *,
        measure: Measure = "csls",
    ) -> list[Any]:
        """The `k` nearest words of `target`, as (word, score), or such a list for each word."""
        own, other = self.word_vectors(source), self.word_vectors(target)
        found = retrieval.nearest(np.atleast_2d(own[words]), other.matrix, k, measure, own.matrix)
        named = [[(other.keys[row], score) for row, score in matches] for matches in found]
        return named[0] if is_single(words) else named

    def retrieve(
        self,
        queries: Any,
        candidates: Any,
        source: str,
        target: str,
        k: int = 10,
        *,
        measure: Measure = "cosine",
    ) -> list[Any]:
        """The `k` nearest `candidates`, as (place, score), or such a list for each query."""
        if isinstance(queries, str) and measure == "csls":
            raise SettingError(
                "csls compares the queries with each other, so it needs a list of them"
            )
        left, right = (
            np.atleast_2d(self.encode(*side)) for side in [(queries, source), (candidates, target)]
        )
        found = retrieval.nearest(left, right, k, measure)
        return found[0] if isinstance(queries, str) else found

    def score(self, pairs: Mapping[str, Any], *, measure: Measure = "cosine") -> Any:
        """How well each line matches its counterpart, for filtering: `{"en": ..., "de": ...}`."""
        if not isinstance(pairs, Mapping) or len(pairs) != 2:
            raise SettingError("expected the texts of two languages: {'en': english, 'de': german}")
        left, right = (
            np.atleast_2d(self.encode(side, language)) for language, side in pairs.items()
        )
        texts.require_aligned(dict(zip(pairs, (len(left), len(right)), strict=True)))
        scores = retrieval.paired_scores(left, right, measure)
        return float(scores[0]) if all(isinstance(side, str) for side in pairs.values()) else scores

    def _pairs_in(
        self, data: Parallel, languages: Sequence[str] | None, pivot: str | None
    ) -> list[Aligned]:
        return [
            pair
            for corpus in corpora_in(data, languages)
            for pair in aligned_in(corpus, self._tokenizer, pivot)
        ]

    def _lexicons_of(self, pairs: list[Aligned]) -> dict[str, Lexicon]:
        sides: dict[str, dict[int, Any]] = {}  # One text may be in several pairs.
        for pair in pairs:
            for language, side in zip(pair.languages, pair.sides, strict=True):
                sides.setdefault(language, {})[id(side)] = side
        lexicons = {}
        for language, (first, *others) in ((name, own.values()) for name, own in sides.items()):
            if any(
                side.words._keys.tokenizer != self._tokenizer
                for side in (first, *others)
                if not side.words._keys.are_integers
            ):
                raise SettingError("a Corpus must have the model's lowercase and split_punctuation")
            words = Vocabulary._united([side.words for side in (first, *others)])
            lexicons[language] = Lexicon.of(
                Corpus(first, words._trimmed(self.min_count, self.max_vocabulary))
            )
        return lexicons

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> BilingualNetwork:
        lexicons = {
            language: Lexicon(Vocabulary._from_stored(stored.part(f"language{number}.")))
            for number, language in enumerate(stored.record("languages", list[str]))
        }
        return BilingualNetwork(self._part(BilingualSettings), lexicons, parameters)


def _read(sentences: Any, network: BilingualNetwork) -> Any:
    return texts.read(sentences, network.settings._tokenizer)


def _sentences_in(given: Any) -> tuple[Any, NDArray[np.int64] | None]:
    """The sentences, and how many each text has."""
    if (
        isinstance(given, os.PathLike | Corpus | Mapping)
        or not isinstance(given, Iterable)
        or hasattr(given, "columns")
    ):
        return given, None
    parts = [
        [*filter(str.strip, text.split("\n"))] or [""] if isinstance(text, str) else [text]
        for text in given
    ]
    sizes = np.array(list(map(len, parts)), np.int64)
    return [sentence for part in parts for sentence in part], sizes
