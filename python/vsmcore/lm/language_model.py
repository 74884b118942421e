"""The questions that every language model answers."""

import abc
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol, overload

import numpy as np
from numpy.typing import NDArray

from vsmcore._decoding import has_surrogate
from vsmcore._errors import DataError, SettingError
from vsmcore._ragged import Ragged
from vsmcore._settings import checked_count
from vsmcore.backend.parallel import slices_of
from vsmcore.lm.generation import Cursor, GenerationSettings, generate
from vsmcore.lm.lexicon import Lexicon
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.file_options import FileOptions, Reading, warn_if_file_was_meant
from vsmcore.text.reading import TextData
from vsmcore.text.streams import TokenStream

if TYPE_CHECKING:
    from typing_extensions import Unpack

Sentence = str | Iterable[str] | Iterable[int]
Scored = tuple[TokenStream, NDArray[np.float64]]

_DOCUMENTS_PER_BLOCK = 1024
_SUMMED_AT_ONCE = 1 << 16


class Perplexity(float):
    """A perplexity. It is a float with the attributes `unknown_rate` and `n_tokens`."""

    unknown_rate: float
    n_tokens: int  # With one for the end of each sentence.

    def __new__(cls, value: float, unknown_rate: float = 0.0, n_tokens: int = 0) -> "Perplexity":
        perplexity = super().__new__(cls, value)
        perplexity.unknown_rate = unknown_rate
        perplexity.n_tokens = n_tokens
        return perplexity

    def __repr__(self) -> str:
        details = f"unknown_rate={self.unknown_rate:.4f}, n_tokens={self.n_tokens}"
        return f"Perplexity({self:.3f}, {details})"

    def __str__(self) -> str:
        return float.__repr__(self)


class Predictor(Protocol):
    """All that a kind of model must provide."""

    lexicon: Lexicon

    def log_probabilities(self, stream: TokenStream) -> NDArray[np.float64]:
        """Of the token at each position."""

    def cursor(self, prefix: NDArray[np.int32]) -> Cursor:
        """At the end of the first words of one sentence."""


class LanguageModel(abc.ABC):
    """The methods that all language models have. All logarithms are natural."""

    @abc.abstractmethod
    def _predictor(self) -> AbstractContextManager[Predictor]: ...

    @property
    def is_normalized(self) -> bool:
        """Whether the probabilities of the next word sum to 1."""
        return True

    @property
    def _carries_state(self) -> bool:
        """Whether, in running text, a sentence's probability depends on those before it."""
        return False

    @property
    def vocabulary(self) -> Vocabulary:
        """The words that the model knows, without `</s>` and `<unk>`."""
        with self._predictor() as predictor:
            return predictor.lexicon.vocabulary

    @property
    def _lexicon(self) -> Lexicon:
        with self._predictor() as predictor:
            return predictor.lexicon

    def score(
        self,
        sentences: str | os.PathLike[str] | Corpus | Iterable[Sentence],
        *,
        per_token: bool = False,
        **reading: "Unpack[Reading]",
    ) -> Any:
        """The natural-log probability of a sentence, or an array for many sentences or a `Path`.

        Each sentence is scored independently, including its `</s>`. With `per_token`, each score is
        an array of the log probabilities of the tokens and then of `</s>`.
        """
        warn_if_file_was_meant(sentences, reading)
        if isinstance(sentences, str):
            result = self.score([sentences], per_token=per_token)[0]
            return result if per_token else float(result)
        blocks = self._lexicon.blocks(sentences, FileOptions().set_params(**reading))
        return self._token_scores_of(blocks) if per_token else self._totals_of(blocks)

    def _vocabulary_summary(self) -> dict[str, object]:
        return {"n_words": len(self.vocabulary), "is_normalized": self.is_normalized}

    def _totals_of(self, blocks: Iterable[Ragged]) -> NDArray[np.float64]:
        return np.concatenate([np.zeros(0), *map(self._sentence_scores, filter(len, blocks))])

    def _token_scores_of(self, blocks: Iterable[Ragged]) -> list[NDArray[np.float64]]:
        """An array for each sentence."""
        results: list[NDArray[np.float64]] = []
        with self._predictor() as predictor:
            for stream in predictor.lexicon.streams_of(blocks, keep_blank=True):
                scores = predictor.log_probabilities(stream)
                results += np.split(scores, stream.sentence_starts()[1:])
        return results

    def perplexity(self, data: TextData, **reading: "Unpack[Reading]") -> Perplexity:
        """The perplexity of a file, a `Corpus` or sentences.

        Each `</s>` counts as a token, and blank lines are skipped. A model with `carry_state` keeps
        its state from one sentence to the next, until a blank line.
        """
        return self._perplexity_of(self._lexicon.blocks(data, FileOptions().set_params(**reading)))

    def _perplexity_of(self, blocks: Iterable[Ragged]) -> Perplexity:
        if not self._carries_state:
            return perplexity_from(map(self._sums_of, blocks))
        with self._predictor() as predictor:
            streams = predictor.lexicon.streams_of(blocks, keep_blank=False)
            all_scored = ((stream, predictor.log_probabilities(stream)) for stream in streams)
            return perplexity_of(all_scored, predictor.lexicon)

    def _sums_of(self, block: Ragged) -> tuple[float, int, int]:
        """As `sums_of`, for the sentences that are not blank."""
        sentences = block.without_empty()
        if len(sentences) == 0:
            return 0.0, 0, 0
        total = float(self._sentence_scores(sentences).sum())
        n_unknown = np.count_nonzero(block.ids == self._lexicon.unknown)
        return total, len(block.ids) + len(sentences), int(n_unknown)

    @overload
    def document_perplexities(self, texts: str) -> float: ...  # type: ignore[overload-overlap]

    @overload
    def document_perplexities(self, texts: Iterable[str]) -> NDArray[np.float64]: ...

    def document_perplexities(self, texts: str | Iterable[str]) -> float | NDArray[np.float64]:
        """The perplexity of a string, or an array with that of each. Every line is a sentence.

        As in CCNet, the lines are those of `text.split("\\n")`, and a blank one counts as its end.
        """
        if isinstance(texts, str):
            return float(self.document_perplexities([texts])[0])
        if not isinstance(texts, Iterable):
            raise SettingError(
                f"texts must be strings, not {type(texts).__name__}; `vsmcore filter` reads files"
            )
        unread = iter(texts)
        blocks = iter(lambda: list(itertools.islice(unread, _DOCUMENTS_PER_BLOCK)), [])
        return np.concatenate([np.zeros(0), *map(self._perplexities_of, blocks)])

    def _perplexities_of(self, texts: list[str]) -> NDArray[np.float64]:
        return self._perplexities_of_lines(*self._lines_of(texts))

    def _lines_of(self, texts: list[str]) -> tuple[Ragged, list[int]]:
        """The ids of all the lines, and how many lines each text has."""
        for text in texts:
            if not isinstance(text, str):
                raise SettingError(f"texts must be strings, not {text!r:.60}")
            if has_surrogate(text):
                raise DataError(f"the text {text!r:.60} holds a lone surrogate")
        lines = "\n".join([*texts, ""]).removeprefix("\ufeff").replace("\n\ufeff", "\n")
        sentences = Ragged.concatenate(self._lexicon.blocks_of_lines(lines))
        return sentences, [text.count("\n") + 1 for text in texts]

    def _perplexities_of_lines(
        self, sentences: Ragged, n_lines: list[int] | NDArray[np.int64]
    ) -> NDArray[np.float64]:
        """Of documents that each take the next `n_lines` sentences, and at least one."""
        firsts = np.cumsum(n_lines) - n_lines
        totals = np.add.reduceat(self._scores_in_documents(sentences, firsts), firsts)
        sizes = np.add.reduceat(sentences.lengths + 1, firsts)
        with np.errstate(over="ignore"):
            perplexities: NDArray[np.float64] = np.exp(-totals / sizes)
        return perplexities

    def _scores_in_documents(
        self, sentences: Ragged, first_sentences: NDArray[np.int64]
    ) -> NDArray[np.float64]:
        if not self._carries_state:
            return self._sentence_scores(sentences)
        with self._predictor() as predictor:
            stream = TokenStream.of(sentences, predictor.lexicon.end).in_documents(first_sentences)
            return totals_of((stream, predictor.log_probabilities(stream)))

    def _sentence_scores(self, sentences: Ragged) -> NDArray[np.float64]:
        """The log probability of each sentence of the lexicon's ids, with its end."""
        with self._predictor() as predictor:
            stream = TokenStream.of(sentences, predictor.lexicon.end)
            return totals_of((stream, predictor.log_probabilities(stream)))

    def next_words(self, context: Sentence = "", k: int = 10) -> list[tuple[Any, float]]:
        """The `k` most likely next words, as (word, probability).

        `context` is the start of a sentence.
        """
        k = checked_count("k", k)
        with self._predictor() as predictor:
            scores = predictor.cursor(predictor.lexicon.prefix_of(context)).log_probabilities()[0]
        best = np.argsort(-scores, kind="stable")[:k].tolist()
        return list(
            zip(map(predictor.lexicon.key_of, best), np.exp(scores[best]).tolist(), strict=True)
        )

    def generate(
        self,
        prompt: Sentence = "",
        *,
        max_tokens: int = 100,
        temperature: float = 1.0,
        top_k: int | None = None,
        beams: int | None = None,
        seed: int | None = None,
    ) -> Any:
        """Continues `prompt` to the end of the sentence, by sampling or, with `beams`, beam search.

        The result includes the prompt. It is a string, or a list if the prompt is a list or the
        tokens are integers.
        """
        settings = GenerationSettings(
            max_tokens=max_tokens, temperature=temperature, top_k=top_k, beams=beams, seed=seed
        )
        prompt = list(prompt) if isinstance(prompt, Iterator) else prompt
        with self._predictor() as predictor:
            lexicon = predictor.lexicon
            words = generate(predictor.cursor(lexicon.prefix_of(prompt)), lexicon, settings)
        return lexicon.continued(prompt, words)


def scored(
    predictor: Predictor, data: TextData, keep_blank: bool, options: FileOptions | None = None
) -> Iterator[Scored]:
    for stream in predictor.lexicon.streams_in(data, keep_blank, options):
        yield stream, predictor.log_probabilities(stream)


def totals_of(block: Scored) -> NDArray[np.float64]:
    """The score of each sentence, summed in order as the n-gram scorer does."""
    stream, scores = block
    starts = stream.sentence_starts()
    totals = np.zeros(len(starts))
    for part in slices_of(len(scores), _SUMMED_AT_ONCE):
        sentences = np.searchsorted(starts, np.arange(part.start, part.stop), "right") - 1
        np.add.at(totals, sentences, scores[part])
    return totals


def perplexity_of(blocks: Iterable[Scored], lexicon: Lexicon) -> Perplexity:
    return perplexity_from(sums_of(block, lexicon.unknown) for block in blocks)


def sums_of(block: Scored, unknown: int) -> tuple[float, int, int]:
    """Its log probability, its tokens, and its unknown ones."""
    stream, scores = block
    n_unknown = np.count_nonzero(stream.tokens == unknown)
    return float(scores.sum()), len(scores), int(n_unknown)


def perplexity_from(sums: Iterable[tuple[float, int, int]]) -> Perplexity:
    total, count, unknown = map(sum, zip((0.0, 0, 0), *sums, strict=True))
    if not count:
        raise DataError("the text is empty: it holds no tokens")
    with np.errstate(over="ignore"):
        return Perplexity(np.exp(-total / count), unknown / count, count)
