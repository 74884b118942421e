"""gensim's detection of phrases, which turns `new york` into `new_york`."""

import abc
import collections
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore.compat.gensim import phrase_files, pickles, utils
from vsmcore.compat.gensim.embeddings.saving import Saved
from vsmcore.compat.gensim.phrase_scorers import (
    NEGATIVE_INFINITY,
    Scorer,
    checked_scorer,
    npmi_scorer,
    original_scorer,
)

__all__ = [
    "ENGLISH_CONNECTOR_WORDS",
    "NEGATIVE_INFINITY",
    "FrozenPhrases",
    "Phraser",
    "Phrases",
    "npmi_scorer",
    "original_scorer",
]

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"}
    | {"with", "without"}
)

Sentences = Iterable[Iterable[str]]
Candidate = tuple[str, float] | tuple[None, None]

_NO_PHRASE = (None, None)


class _PhrasesTransformation(abc.ABC):
    """Joins the pairs of words that `score_candidate` accepts, from left to right."""

    def __init__(self, connector_words: Iterable[str]) -> None:
        self.connector_words = frozenset(connector_words)

    @abc.abstractmethod
    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """The phrase of two words and the connectors between them, and its score; or two Nones."""

    def __getitem__(self, sentence: Iterable[Any]) -> Any:
        """A sentence with its phrases joined, or a lazy corpus of those if given many."""
        items = iter(sentence)
        try:
            first = next(items)
        except StopIteration:
            return []
        whole = itertools.chain([first], items)
        if isinstance(first, str):
            return self._joined(whole)[0]
        return _JoinedCorpus(self, whole if items is sentence else sentence)

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token with its score, which is None unless the token is a phrase."""
        tokens, scores = self._joined(sentence)
        return ((token, scores.get(place)) for place, token in enumerate(tokens))

    def find_phrases(self, sentences: Sentences) -> dict[str, float]:
        """The phrases that would be joined in these sentences, with their scores."""
        return {
            tokens[place]: score
            for tokens, scores in map(self._joined, sentences)
            for place, score in scores.items()
        }

    def _joined(self, sentence: Iterable[str]) -> tuple[list[str], dict[int, float]]:
        """The new tokens, and by its place among them the score of each phrase."""
        connectors = self.connector_words
        score_candidate = self.score_candidate
        tokens: list[str] = []
        scores: dict[int, float] = {}
        start = None  # The place of the word that may begin a phrase. Only connectors follow it.
        for word in sentence:
            if word in connectors:
                tokens.append(word)
                continue
            if start is not None:
                phrase, score = score_candidate(tokens[start], word, tokens[start + 1 :])
                if score is not None and phrase is not None:
                    tokens[start:] = [phrase]
                    scores[start] = score
                    start = None
                    continue
            if word:
                start = len(tokens)
                tokens.append(word)
            else:  # gensim drops an empty word.
                start = None
        return tokens, scores


class _JoinedCorpus:
    """Can be read as often as the corpus under it."""

    def __init__(self, phrases: _PhrasesTransformation, corpus: Any) -> None:
        self.obj = phrases
        self.corpus = corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.obj.__getitem__, self.corpus)

    def __len__(self) -> int:
        return len(self.corpus)

    def __getitem__(self, position: int | slice) -> Any:
        return self.obj[self.corpus[position]]


class _SavedPhrases(_PhrasesTransformation, Saved):
    """What `Phrases` and `FrozenPhrases` share: their settings and their file."""

    _kind = phrase_files.KIND
    _saved_without_name = "Phrases"
    _loads_only = ("Phrases", "FrozenPhrases")

    min_count: float
    threshold: float
    delimiter: str
    scoring: Scorer

    def _contents(self) -> tuple[str, _storage.Contents]:
        return self._kind, phrase_files.contents_of(vars(self))

    def _restore(self, stored: _storage.Stored, is_mapped: bool) -> None:
        vars(self).update(phrase_files.state_in(stored))

    def _restore_pickled(self, pickled: pickles.Pickled) -> None:
        vars(self).update(phrase_files.state_in_pickle(pickled))


class Phrases(_SavedPhrases):
    """Counts words and pairs of words. `phrases[sentence]` joins those that score high enough.

    `scoring` is `"default"`, `"npmi"`, or a function with the arguments of `original_scorer`.
    `connector_words` may stand inside a phrase, as in `bank_of_england`, but not at its ends.
    """

    _saved_as = "Phrases"

    def __init__(
        self,
        sentences: Sentences | None = None,
        min_count: float = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40000000,
        delimiter: str = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        super().__init__(connector_words)
        if min_count <= 0:
            raise SettingError(f"min_count must be at least 1, not {min_count}")
        if scoring == "default" and threshold <= 0:
            raise SettingError(f"the default scoring needs a threshold above 0, not {threshold}")
        if scoring == "npmi" and not -1 <= threshold <= 1:
            raise SettingError(f"npmi scoring needs a threshold from -1 to 1, not {threshold}")
        if not isinstance(delimiter, str):
            raise SettingError(f"delimiter must be a string, not {delimiter!r}")
        self.scoring = checked_scorer(scoring)
        self.min_count = min_count
        self.threshold = threshold
        self.max_vocab_size = max_vocab_size
        self.delimiter = delimiter
        self.progress_per = progress_per
        self.vocab: dict[str, int] = {}
        self.min_reduce = 1
        self.corpus_word_count = 0
        if sentences is not None:
            self.add_vocab(sentences)
        self.add_lifecycle_event("created", msg=f"built {Phrases.__str__(self)}")

    def add_vocab(self, sentences: Sentences) -> None:
        """Adds to the counts. Whenever there are over `max_vocab_size`, the rarest are dropped."""
        counts: collections.Counter[str] = collections.Counter()
        least = 1
        n_words = 0
        for sentence in sentences:
            words = list(sentence)
            n_words += len(words)
            counts.update(self._words_and_pairs(words))
            if len(counts) > self.max_vocab_size:
                utils.prune_vocab(counts, least)
                least += 1
        self.corpus_word_count += n_words
        if not self.vocab:
            self.vocab = dict(counts)
            return
        utils.merge_counts(self.vocab, counts)
        self.min_reduce = max(self.min_reduce, least)
        if len(self.vocab) > self.max_vocab_size:
            utils.prune_vocab(self.vocab, self.min_reduce)
            self.min_reduce += 1

    def _words_and_pairs(self, words: list[str]) -> list[str]:
        """Each word but the connectors, followed by the pair that it ends: gensim's order."""
        connectors = self.connector_words
        spans: Iterable[Iterable[str]]
        if not connectors or connectors.isdisjoint(words):
            ends = words
            spans = itertools.pairwise(words)
        else:
            places = [place for place, word in enumerate(words) if word not in connectors]
            ends = [words[place] for place in places]
            spans = [words[first : last + 1] for first, last in itertools.pairwise(places)]
        keys = ends[:1] * (2 * len(ends) - 1)
        keys[1::2] = ends[1:]
        keys[2::2] = map(self.delimiter.join, spans)
        return keys

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """The phrase of two words and the connectors between them, and its score; or two Nones."""
        vocab = self.vocab
        rest = self.delimiter.join([*in_between, word_b]) if in_between else word_b
        phrase = f"{word_a}{self.delimiter}{rest}"
        together = vocab.get(phrase, 0)
        if together <= 0 or (together < self.min_count and self._needs_min_count()):
            return _NO_PHRASE  # Most pairs end here.
        count_a = vocab.get(word_a, 0)
        count_b = vocab.get(word_b, 0)
        if count_a <= 0 or count_b <= 0:
            return _NO_PHRASE
        score = self.scoring(
            worda_count=count_a,
            wordb_count=count_b,
            bigram_count=together,
            len_vocab=len(vocab),
            min_count=self.min_count,
            corpus_word_count=self.corpus_word_count,
        )
        return _NO_PHRASE if score <= self.threshold else (phrase, score)

    def _needs_min_count(self) -> bool:
        """Whether a pair that is rarer than `min_count` cannot pass the threshold."""
        scoring = self.scoring
        return scoring is npmi_scorer or (scoring is original_scorer and self.threshold >= 0)

    def export_phrases(self) -> dict[str, float]:
        """Every counted phrase that scores above the threshold, with its score."""
        if self.vocab and not self.delimiter:
            raise SettingError(
                "with an empty delimiter, counted phrases cannot be told from words; "
                "use find_phrases, or leave the model unfrozen"
            )
        keys: Iterable[str] = self.vocab
        if self._needs_min_count():
            keys = [key for key, count in self.vocab.items() if count >= self.min_count]
        found = {}
        for key in keys:
            words = key.split(self.delimiter)
            if len(words) > 1:
                phrase, score = self.score_candidate(words[0], words[-1], words[1:-1])
                if phrase is not None and score is not None:
                    found[phrase] = score
        return found

    def freeze(self) -> "FrozenPhrases":
        """A smaller and faster model, which cannot count any more."""
        return FrozenPhrases(self)

    def _summary(self) -> dict[str, object]:
        return {"n_counts": len(self.vocab), "threshold": self.threshold}

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.vocab)} vocab, min_count={self.min_count}, "
            f"threshold={self.threshold}, max_vocab_size={self.max_vocab_size}>"
        )


class FrozenPhrases(_SavedPhrases):
    """The phrases that a `Phrases` has found, without its counts."""

    _saved_as = "FrozenPhrases"

    def __init__(self, phrases_model: Phrases) -> None:
        super().__init__(phrases_model.connector_words)
        self.min_count = phrases_model.min_count
        self.threshold = phrases_model.threshold
        self.delimiter = phrases_model.delimiter
        self.scoring = phrases_model.scoring
        self.phrasegrams = phrases_model.export_phrases()
        self.add_lifecycle_event("created", msg=f"exported {FrozenPhrases.__str__(self)}")

    def score_candidate(self, word_a: str, word_b: str, in_between: list[str]) -> Candidate:
        """The phrase of two words and the connectors between them, and its score; or two Nones."""
        rest = self.delimiter.join([*in_between, word_b]) if in_between else word_b
        phrase = f"{word_a}{self.delimiter}{rest}"
        score = self.phrasegrams.get(phrase)
        return (phrase, score) if score is not None and score > self.threshold else _NO_PHRASE

    def _summary(self) -> dict[str, object]:
        return {"n_phrases": len(self.phrasegrams), "threshold": self.threshold}

    def __str__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.phrasegrams)} phrases, min_count={self.min_count}, "
            f"threshold={self.threshold}>"
        )


Phraser = FrozenPhrases
