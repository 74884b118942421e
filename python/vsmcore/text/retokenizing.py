"""Changing a corpus's tokens through its vocabulary, with no trip back to text."""

from collections.abc import Container, Iterator, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore._ragged import Ragged, ranges
from vsmcore.text.corpus import Corpus
from vsmcore.text.encoding import encode_sentences, recounted, with_phrases_of
from vsmcore.text.keys import Key
from vsmcore.text.streams import checked_ids
from vsmcore.text.tokenizer import Mode, Tokenizer


def retokenized(corpus: Corpus, wanted: Tokenizer, known: Container[Key] = ()) -> Corpus:
    """As `wanted` would split the text of its tokens.

    What the corpus's own tokeniser did cannot be undone, so the result's tokeniser does that too.
    """
    if corpus._all_words._keys.are_integers:
        return corpus
    present = corpus._tokenizer
    if wanted._with_phrases(()) not in (Tokenizer(), present._with_phrases(())):
        corpus = _with_words_split(corpus, wanted, known)
    if wanted._phrases and not present._phrases:
        tokenizer = corpus._tokenizer._with_phrases(wanted._phrases)
        corpus = corpus._replaced(with_phrases_of(tokenizer, corpus._encoded))
    return corpus


def _with_words_split(corpus: Corpus, wanted: Tokenizer, known: Container[Key]) -> Corpus:
    present = corpus._tokenizer
    if wanted._is_subword or present._is_subword:
        raise SettingError(
            "this Corpus was not made with the model's tokeniser, and one of them makes subword "
            "pieces; give the text itself, or give the corpus and the model the same tokenizer"
        )
    only_folds = wanted.mode in (present.mode, "whitespace")
    tokenizer = Tokenizer(
        cast(Mode, present.mode if only_folds else wanted.mode),
        lowercase=wanted.lowercase or present.lowercase,
        normalize=wanted.normalize or present.normalize,
    )
    # A list is taken as tokens, and a string is split.
    words = (
        [word] if only_folds or tokenizer._fold(word) in known else word
        for word in corpus._all_words.keys
    )
    tokens_of_words, tokens = encode_sentences(words, tokenizer, None)
    phrases = tuple(
        tuple((tokenizer._fold(first), tokenizer._fold(second)) for first, second in pairs)
        for pairs in present._phrases
    )
    blocks = _expanded_blocks(corpus, tokens_of_words)
    return corpus._replaced(recounted(blocks, tokens.keys, tokenizer._with_phrases(phrases)))


def with_words_split_at(corpus: Corpus, separator: str) -> Corpus:
    words = (list(filter(None, str(word).split(separator))) for word in corpus._all_words.keys)
    tokens_of_words, tokens = encode_sentences(words, Tokenizer(), None)
    blocks = _expanded_blocks(corpus, tokens_of_words)
    return corpus._replaced(recounted(blocks, tokens.keys, corpus._tokenizer))


def _expanded_blocks(corpus: Corpus, tokens_of_words: Ragged) -> Iterator[Ragged]:
    for block in corpus._blocks():
        expanded = tokens_of_words.take(block.ids)
        yield Ragged(expanded.ids, expanded.offsets[block.offsets])


def without_markers(corpus: Corpus, start_marker: str, end_marker: str) -> Corpus:
    """Drops the markers that start or end a sentence, however they have been split."""
    keys = corpus._all_words._keys
    if keys.are_integers:
        return corpus
    start = [keys.rows.get(token, -1) for token in keys.tokenizer.tokenize(start_marker)]
    end = [keys.rows.get(token, -1) for token in keys.tokenizer.tokenize(end_marker)]
    if -1 in start and -1 in end:
        return corpus

    def marker_indices(block: Ragged) -> NDArray[np.int64]:
        at_start = _indices_of(start, block, block.offsets[:-1])
        return np.append(at_start, _indices_of(end, block, block.offsets[1:] - len(end)))

    def unmarked(block: Ragged) -> Ragged:
        is_kept = np.ones(len(block.ids), bool)
        is_kept[marker_indices(block)] = False
        return block.where(is_kept)

    if not any(len(marker_indices(block)) for block in corpus._blocks()):
        return corpus
    blocks = map(unmarked, corpus._blocks())
    return corpus._replaced(recounted(blocks, keys.in_order, keys.tokenizer))


def _indices_of(marker: list[int], text: Ragged, starts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The indices of `marker`'s ids, for each sentence i that has them at `starts[i]`."""
    starts = starts[text.lengths >= len(marker)]
    for distance, token in enumerate(marker):
        starts = starts[text.ids[starts + distance] == token]
    return ranges(starts, np.full(len(starts), len(marker)))


def only_sentences(corpus: Corpus, is_kept: NDArray[np.bool_]) -> Corpus:
    """With the words and the counts that those sentences alone have."""

    def blocks() -> Iterator[Ragged]:
        first = 0
        for block in corpus._blocks():
            yield block.take(np.flatnonzero(is_kept[first : first + len(block)]))
            first += len(block)

    keys = corpus._all_words._keys
    return corpus._replaced(recounted(blocks(), keys.in_order, keys.tokenizer))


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
