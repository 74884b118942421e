"""Changing a corpus's tokens through its vocabulary, with no trip back to text."""

from collections.abc import Container, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore._ragged import Ragged, ranges
from vsmcore.text.corpus import Corpus
from vsmcore.text.encoding import encode_sentences, recounted, with_phrases_of
from vsmcore.text.keys import Key
from vsmcore.text.streams import checked_ids
from vsmcore.text.tokenizer import Tokenizer


def retokenized(corpus: Corpus, wanted: Tokenizer, known: Container[Key] = ()) -> Corpus:
    """As `wanted` would split the text of its tokens. Phrases of the corpus's own are kept.

    The default tokeniser would change no token, so with that one a corpus keeps its own.
    """
    own = corpus._tokenizer
    if corpus._all_words._keys.are_integers:
        return corpus
    if wanted._with_phrases(()) not in (Tokenizer(), own._with_phrases(())):
        corpus = _with_words_split(corpus, wanted, known)
    if wanted._phrases and not own._phrases:
        corpus = corpus._replaced(with_phrases_of(wanted, corpus._encoded))
    return corpus


def _with_words_split(corpus: Corpus, wanted: Tokenizer, known: Container[Key]) -> Corpus:
    own = corpus._tokenizer
    if wanted._is_subword:
        raise SettingError(
            "this Corpus was not made with the model's subword tokeniser; give the text itself, "
            "or pass the same tokenizer to Corpus.from_text"
        )
    only_folds = wanted.mode in (own.mode, "whitespace")
    words = (
        [word] if only_folds or wanted._fold(word) in known else word
        for word in corpus._all_words.keys
    )
    tokens_of_words, tokens = encode_sentences(words, wanted._with_phrases(()), None)

    def split(block: Ragged) -> Ragged:
        expanded = tokens_of_words.take(block.ids)
        return Ragged(expanded.ids, expanded.offsets[block.offsets])

    phrases = tuple(
        tuple((wanted._fold(first), wanted._fold(second)) for first, second in pairs)
        for pairs in own._phrases
    )
    blocks = map(split, corpus._blocks())
    return corpus._replaced(recounted(blocks, tokens.keys, wanted._with_phrases(phrases)))


def without_markers(corpus: Corpus, start_marker: str, end_marker: str) -> Corpus:
    """Less the markers that start or end a sentence, however they have been split."""
    keys = corpus._all_words._keys
    if keys.are_integers:
        return corpus
    start = [keys.rows.get(token, -1) for token in keys.tokenizer.tokenize(start_marker)]
    end = [keys.rows.get(token, -1) for token in keys.tokenizer.tokenize(f" {end_marker}")]
    if -1 in start and -1 in end:
        return corpus

    def marked_places(block: Ragged) -> NDArray[np.int64]:
        at_start = _places_of(start, block, block.offsets[:-1])
        return np.append(at_start, _places_of(end, block, block.offsets[1:] - len(end)))

    def unmarked(block: Ragged) -> Ragged:
        is_kept = np.ones(len(block.ids), bool)
        is_kept[marked_places(block)] = False
        return block.where(is_kept)

    if not any(len(marked_places(block)) for block in corpus._blocks()):
        return corpus
    blocks = map(unmarked, corpus._blocks())
    return corpus._replaced(recounted(blocks, keys.in_order, keys.tokenizer))


def _places_of(marker: list[int], text: Ragged, starts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The places of `marker`'s ids in each sentence that has them at its entry of `starts`."""
    starts = starts[text.lengths >= len(marker)]
    for distance, token in enumerate(marker):
        starts = starts[text.ids[starts + distance] == token]
    return ranges(starts, np.full(len(starts), len(marker)))


def joined(parts: Sequence[tuple[Corpus, NDArray[np.intp]]], tokenizer: Tokenizer) -> Corpus:
    """One corpus of the chosen sentences of each of several. Its keys are strings."""
    rows: dict[str, int] = {}
    new_ids = [
        np.array([rows.setdefault(str(key), len(rows)) for key in corpus._all_words], np.int32)
        for corpus, _ in parts
    ]

    def blocks() -> Iterator[Ragged]:
        for (corpus, chosen), table in zip(parts, new_ids, strict=True):
            text = corpus._text.take(chosen)
            yield text.with_ids(table[checked_ids(text.ids, len(table))])

    return Corpus(*recounted(blocks(), list(rows), tokenizer))
