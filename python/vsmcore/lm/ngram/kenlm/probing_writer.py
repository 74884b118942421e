"""The sections of a probing file."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import insert_probing, kenlm_ngram_hashes, mark_rows
from vsmcore.lm.ngram.kenlm.layout import Header, Table, probing_layout
from vsmcore.lm.ngram.kenlm.numbering import (
    FirstWords,
    Section,
    Unigrams,
    backoffs_in,
    magnitude_bits,
)
from vsmcore.lm.ngram.levels import Floats, Level, Rows
from vsmcore.lm.ngram.workspace import Workspace

Hashes = NDArray[np.uint64]

_VOCABULARY_VERSION = 0


def sections(
    header: Header, unigrams: Unigrams, levels: list[Level], space: Workspace
) -> Iterator[Section]:
    """`levels` start with the bigrams, and are used up."""
    layout = probing_layout(header)
    n_words = len(unigrams.words)
    yield layout.vocabulary_header.offset, np.array([_VOCABULARY_VERSION, n_words], np.uint32)
    vocabulary = _empty(layout.vocabulary, space)
    insert_probing(vocabulary, unigrams.hashes[1:], [np.arange(1, n_words, dtype=np.uint32)])
    yield layout.vocabulary.offset, vocabulary

    is_suffix = np.zeros(n_words, bool)
    is_suffix[unigrams.as_last_word] = _are_suffixes(len(unigrams.as_last_word), levels[0], space)
    values = _flagged(unigrams.probabilities, is_suffix), unigrams.backoffs.view(np.uint32)
    yield layout.unigrams.offset, np.column_stack(values)

    hashes = unigrams.as_last_word.astype(np.uint64)
    first_words = FirstWords(unigrams.as_first_word)
    for table in layout.levels:
        first_words = first_words.of_next_order(levels[0])
        buckets = _empty(table, space)
        hashes = _fill(
            buckets, levels.pop(0), levels[0] if levels else None, hashes, first_words, space
        )
        yield table.offset, buckets
        del buckets


def _fill(
    buckets: NDArray[np.uint8],
    level: Level,
    longer: Level | None,
    suffix_hashes: Hashes,
    first_words: FirstWords,
    space: Workspace,
) -> Hashes:
    """Returns the hashes of the level's n-grams, if there is a longer level to need them."""
    size = len(level.probabilities)
    kept_hashes = space.zeros(0 if longer is None else size, np.uint64)
    is_suffix = (
        np.broadcast_to(False, size) if longer is None else _are_suffixes(size, longer, space)
    )

    def entries_in(block: slice) -> tuple[Hashes, list[Rows]]:
        hashes = kenlm_ngram_hashes(suffix_hashes, level.suffixes[block], first_words[block])
        columns = [_flagged(level.probabilities[block], is_suffix[block])]
        if longer is not None:
            kept_hashes[block] = hashes
            columns.append(backoffs_in(level, longer, block).view(np.uint32))
        return hashes, columns

    for entries in space.each_block(size, entries_in):
        insert_probing(buckets, *entries)
    return kept_hashes


def _empty(table: Table, space: Workspace) -> NDArray[np.uint8]:
    return space.touched_zeros(table.end - table.offset, np.uint8)


def _are_suffixes(size: int, longer: Level, space: Workspace) -> NDArray[np.bool_]:
    """For each n-gram, whether one of the `longer` ends with it."""
    is_suffix: NDArray[np.bool_] = space.zeros(size, bool)
    space.for_blocks(
        len(longer.suffixes), lambda block: mark_rows(longer.suffixes[block], is_suffix)
    )
    return is_suffix


def _flagged(probabilities: Floats, is_suffix: NDArray[np.bool_]) -> Rows:
    bits: Rows = magnitude_bits(probabilities) | (~is_suffix).astype(np.uint32) << np.uint32(31)
    return bits
