"""BilingualModel."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._protocols import MultilingualModel, RetrievalMeasure
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.joint import retrieval, texts
from vsmcore.joint.bilingual.network import BilingualNetwork, Language
from vsmcore.joint.bilingual.parallel import Aligned, Parallel, aligned_in, corpora_in
from vsmcore.joint.bilingual.settings import BilingualSettings
from vsmcore.joint.bilingual.task import TranslationTask
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.file_options import FileOptions, Reading, warn_if_file_was_meant
from vsmcore.text.keys import Key, Keys
from vsmcore.vectors import Vectors
from vsmcore.vectors.arguments import is_single
from vsmcore.vectors.pretrained import as_pretrained, pretrained_rows

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BilingualModel(BilingualSettings, NeuralModel[BilingualNetwork], MultilingualModel):
    """Word and sentence vectors for several languages in one space, learned from parallel text."""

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
        **reading: "Unpack[Reading]",
    ) -> "BilingualModel":
        """Trains from scratch on `{"en": english, "de": german}`, or on a list of such corpora.

        Each language's text is a file, a `Corpus` or sentences, aligned line by line. `data` may
        also be a table, with `languages` naming its columns. `vectors` maps languages to pretrained
        word vectors to start from.
        """
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        options = FileOptions().set_params(**reading)
        tokenizer = self._make_tokenizer()
        pretrained = {
            name: as_pretrained(source, self.dim) for name, source in (vectors or {}).items()
        }

        def pairs_in(parallel: Parallel, pivot: str | None) -> list[Aligned]:
            corpora = corpora_in(parallel, languages, options)
            return [
                pair
                for source in corpora
                for pair in aligned_in(source, lambda _: tokenizer, options, pivot)
            ]

        pairs = pairs_in(data, self.pivot)
        held_out = [] if validation is None else pairs_in(validation, None)

        def new_network(parameters: Parameters) -> BilingualNetwork:
            settings = self._part(BilingualSettings)
            network = BilingualNetwork(settings, self._languages_of(pairs), parameters)
            if self.frozen is not None:
                network.table_of(self.frozen)
            for language, start in pretrained.items():
                table = network.table_of(language)
                vocabulary = network.languages[language].lexicon.vocabulary
                table.words.learned.value[table.n_words :] = 0  # The vectors have no n-grams.
                table.words.start_from(*pretrained_rows(start, vocabulary))
            return network

        self._train(
            supervisor,
            new_network,
            lambda network: TranslationTask(network, pairs, held_out, self.seed),
        )
        return self

    @property
    def languages(self) -> list[str]:
        """The names of the model's languages."""
        return list(self._network.languages)

    def word_vectors(self, language: str) -> Vectors:
        """The word vectors of one language, most frequent word first."""
        with self._working() as network:
            table = network.table_of(language)
            return Vectors._of(table.index.keys, network.device.to_host(table.vectors()).copy())

    def encode(
        self, texts: Any, language: str, **reading: "Unpack[Reading]"
    ) -> NDArray[np.float32]:
        """Returns a vector for a string, or a matrix for many texts.

        A string with several lines is encoded as a document.
        """
        warn_if_file_was_meant(texts, reading)
        if isinstance(texts, str):
            return self.encode([texts], language)[0]  # type: ignore[no-any-return]
        sentences, sizes = _sentences_in(texts)
        with self._working() as network:
            blocks = network.table_of(language).read(sentences, FileOptions().set_params(**reading))
            return network.encode(blocks, language, sizes)

    def transform(self, texts: Any, language: str | None = None) -> NDArray[np.float32]:
        """The same as `encode`, for scikit-learn. `language` defaults to the first one."""
        return self.encode(texts, language or self.languages[0])

    def translate(
        self,
        words: Key | Iterable[Key],
        source: str,
        target: str,
        k: int = 10,
        *,
        measure: RetrievalMeasure = "csls",
    ) -> list[Any]:
        """The `k` nearest words in the `target` language, as (word, score).

        A list of words gives a list of such results.
        """
        sources = self.word_vectors(source)
        targets = self.word_vectors(target)
        listed: Any = [words] if is_single(words) else words
        queries = self._vectors_of_words(list(listed), sources, source)
        matches_by_word = retrieval.nearest(queries, targets.matrix, k, measure, sources.matrix)
        named = [
            [(targets.keys[row], score) for row, score in matches] for matches in matches_by_word
        ]
        return named[0] if is_single(words) else named

    def retrieve(
        self,
        queries: Any,
        candidates: Any,
        source: str,
        target: str,
        k: int = 10,
        *,
        measure: RetrievalMeasure = "cosine",
        **reading: "Unpack[Reading]",
    ) -> list[Any]:
        """The `k` candidates nearest to a query, as (index, score).

        Several queries give a list of such results.
        """
        if isinstance(queries, str) and measure == "csls":
            raise SettingError(
                "csls compares the queries with each other, so it needs a list of them"
            )
        left = np.atleast_2d(self.encode(queries, source, **reading))
        right = np.atleast_2d(self.encode(candidates, target, **reading))
        matches = retrieval.nearest(left, right, k, measure)
        return matches[0] if isinstance(queries, str) else matches

    def score(
        self,
        pairs: Mapping[str, Any],
        *,
        measure: RetrievalMeasure = "cosine",
        **reading: "Unpack[Reading]",
    ) -> Any:
        """The similarity of each line to its translation, given `{"en": ..., "de": ...}`."""
        if not isinstance(pairs, Mapping) or len(pairs) != 2:
            raise SettingError("expected the texts of two languages: {'en': english, 'de': german}")
        left, right = (
            np.atleast_2d(self.encode(side, language, **reading))
            for language, side in pairs.items()
        )
        texts.require_aligned(dict(zip(pairs, (len(left), len(right)), strict=True)))
        scores = retrieval.paired_scores(left, right, measure)
        return float(scores[0]) if all(isinstance(side, str) for side in pairs.values()) else scores

    def _vectors_of_words(
        self, words: list[Key], known: Vectors, language: str
    ) -> NDArray[np.float32]:
        """An unseen word is made from its n-grams. With none that are known, it is an error."""
        vectors = np.zeros((len(words), known.dim), np.float32)
        with self._working() as network:
            table = network.table_of(language)
            tokenizer = table.index.tokenizer
            for row, word in enumerate(words):
                if table.ngrams and isinstance(word, str) and word not in known:
                    unseen = table.vectors_of_unseen(Keys.of([tokenizer._fold(word)], tokenizer))
                    vectors[row] = network.device.to_host(unseen)[0]
                if not vectors[row].any():
                    vectors[row] = known[word]
        return vectors

    def _encode_pairs(
        self, data: Parallel, languages: Sequence[str] | None, reading: Reading
    ) -> dict[str, NDArray[np.float32]]:
        """By language, the vectors of the lines that have text in both of the first two."""
        options = FileOptions().set_params(**reading)
        corpus = corpora_in(data, languages, options)[0]
        with self._working() as network:
            pair = aligned_in(
                corpus, lambda name: network.table_of(name).index.tokenizer, options, None
            )[0]
            return {
                name: network.encode(network.table_of(name).read(side), name)[pair.rows]
                for name, side in zip(pair.languages, pair.sides, strict=True)
            }

    def _languages_of(self, pairs: list[Aligned]) -> dict[str, Language]:
        corpora: dict[str, list[Corpus]] = {}
        for pair in pairs:
            for language, side in zip(pair.languages, pair.sides, strict=True):
                if side not in corpora.setdefault(language, []):  # It may be in several pairs.
                    corpora[language].append(side)
        languages = {}
        for language, sides in corpora.items():
            if len({corpus._tokenizer for corpus in sides}) > 1:
                raise SettingError(f"the texts of {language} must all have the same tokeniser")
            words = Vocabulary._united([corpus._all_words for corpus in sides])
            lexicon = Lexicon.of(words._trimmed(self.min_count, self.max_vocabulary))
            languages[language] = Language(lexicon, self._ngrams_for(lexicon.vocabulary))
        return languages

    def _summary(self) -> dict[str, object]:
        n_words = sum(lexicon.end for lexicon, _ in self._network.languages.values())
        return {"n_words": n_words, "languages": self.languages} | super()._summary()

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> BilingualNetwork:
        languages = {}
        for number, name in enumerate(stored.record("languages", list[str])):
            part = stored.part(f"language{number}.")
            languages[name] = Language(Lexicon(Vocabulary._from_stored(part)), Ngrams.inside(part))
        return BilingualNetwork(self._part(BilingualSettings), languages, parameters)


def _sentences_in(data: Any) -> tuple[Any, NDArray[np.int64] | None]:
    """The sentences, and how many each text has."""
    is_table = isinstance(data, Mapping) or hasattr(data, "columns")
    if is_table or isinstance(data, os.PathLike | Corpus) or not isinstance(data, Iterable):
        return data, None
    sentences = []
    sizes = []
    for text in data:
        lines = [text]
        if isinstance(text, str):
            lines = [line for line in text.split("\n") if line.strip()] or [""]
        sentences += lines
        sizes.append(len(lines))
    return sentences, np.array(sizes, np.int64)
