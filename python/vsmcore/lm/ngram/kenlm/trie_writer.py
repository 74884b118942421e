"""The sections of a trie file, whose n-grams are sorted from their last word back."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import pack_records
from vsmcore.backend.parallel import in_parallel, slices_of
from vsmcore.lm.ngram.kenlm import binning
from vsmcore.lm.ngram.kenlm.layout import (
    POINTER_ARRAY_VERSION,
    QUANTIZATION_VERSION,
    TRIE_UNIGRAM,
    Header,
    TrieLevel,
    trie_layout,
)
from vsmcore.lm.ngram.kenlm.numbering import (
    FirstWords,
    Section,
    Unigrams,
    backoffs_in,
    magnitude_bits,
)
from vsmcore.lm.ngram.levels import Floats, Level, Rows
from vsmcore.lm.ngram.listing import sorted_rows, starts_of
from vsmcore.lm.ngram.workspace import Workspace


@dataclass
class _Codebooks:
    probabilities: Floats
    backoffs: Floats


@dataclass
class _Records:
    """One order, as columns in the file's order."""

    words: Rows
    probabilities: Floats
    backoffs: Floats | None


def sections(
    header: Header,
    unigrams: Unigrams,
    levels: list[Level],
    binned: binning.Method,
    space: Workspace,
) -> Iterator[Section]:
    """`levels` start with the bigrams, and are used up."""
    layout = trie_layout(header)
    n_words = len(unigrams.words)
    yield layout.vocabulary_header.offset, np.array([n_words - 1], np.uint64)
    yield layout.vocabulary.offset, unigrams.hashes[1:]

    codebooks: list[_Codebooks | None] = [None] * len(levels)
    if header.structure.is_quantized:
        settings = [QUANTIZATION_VERSION, header.probability_bits, header.backoff_bits]
        yield layout.quantization_offset, np.array(settings, np.uint8)
        for n, shape in enumerate(layout.levels):
            codebooks[n] = pair = _codebooks_for(levels[n], shape, binned)
            yield shape.probability_codebook.offset, pair.probabilities
            yield shape.backoff_codebook.offset, pair.backoffs

    orders = _sorted_from_the_right(unigrams, levels, space)
    pointers, records = next(orders)
    table = np.zeros(n_words + 1, TRIE_UNIGRAM)
    table["probability"][:-1] = unigrams.probabilities
    table["backoff"][:-1] = unigrams.backoffs
    table["pointer"] = pointers
    yield layout.unigrams.offset, table

    for shape, codebook in zip(layout.levels[:-1], codebooks, strict=False):
        pointers, longer = next(orders)
        if header.structure.compresses_pointers:
            yield shape.offset, np.array([POINTER_ARRAY_VERSION, header.pointer_bits], np.uint8)
            lowest = np.arange(shape.pointer_array.length) << shape.pointer_bits
            firsts = np.searchsorted(pointers, lowest.astype(np.uint32))
            yield shape.pointer_array.offset, firsts.astype(np.uint64)
        yield from _packed(records, pointers, shape, codebook, space)
        records = longer
    yield from _packed(records, None, layout.levels[-1], codebooks[-1], space)


def _codebooks_for(level: Level, shape: TrieLevel, binned: binning.Method) -> _Codebooks:
    probabilities = binned(level.probabilities, shape.probability_codebook.length)
    if level.backoffs is None:
        return _Codebooks(probabilities, np.zeros(0, np.float32))
    others = binned(level.backoffs[level.backoffs != 0], shape.backoff_codebook.length - 2)
    return _Codebooks(probabilities, np.concatenate([[-0.0, 0.0], others], dtype=np.float32))


def _sorted_from_the_right(
    unigrams: Unigrams, levels: list[Level], space: Workspace
) -> Iterator[tuple[Rows, _Records]]:
    """Each order's records, after the pointers to them from the order below."""
    first_words = FirstWords(unigrams.as_first_word)
    places = unigrams.as_last_word  # In the file, of each n-gram of the order below.
    n_below = len(unigrams.words)
    while levels:
        level = levels.pop(0)
        size = len(level.probabilities)
        first_words = first_words.of_next_order(level)
        words = space.computed(size, np.uint32, first_words.__getitem__)
        parents = space.taken(places, level.suffixes)
        rows = sorted_rows(parents, words, space)
        pointers = starts_of(space.taken(parents, rows), n_below, space)
        del parents
        records = _Records(space.taken(words, rows), space.taken(level.probabilities, rows), None)
        if levels:
            records.backoffs = space.taken(_marked_backoffs(level, levels[0], space), rows)
            places = _inverse(rows, space)
        n_below = size
        del level, words, rows
        yield pointers, records


def _marked_backoffs(level: Level, longer: Level, space: Workspace) -> Floats:
    size = len(level.probabilities)
    return space.computed(size, np.float32, lambda block: backoffs_in(level, longer, block))


def _inverse(rows: Rows, space: Workspace) -> Rows:
    places: Rows = space.zeros(len(rows), np.uint32)

    def fill(block: slice) -> None:
        places.put(rows[block], np.arange(block.start, block.stop, dtype=np.uint32))

    space.for_blocks(len(rows), fill)
    return places


def _packed(
    records: _Records,
    pointers: Rows | None,
    shape: TrieLevel,
    codebooks: _Codebooks | None,
    space: Workspace,
) -> Iterator[Section]:
    def pack(block: slice) -> NDArray[np.uint8]:
        fields = [
            (records.words[block], shape.word_bits),
            *_values(records, block, shape, codebooks),
        ]
        count = block.stop - block.start
        if block.stop > shape.n_ngrams:  # The last record has only a pointer.
            fields = [(np.append(values, np.uint32(0)), bits) for values, bits in fields]
        if pointers is not None:
            fields.append((pointers[block], shape.pointer_bits))
        return pack_records(fields, count)

    offset = shape.records.offset
    blocks = slices_of(shape.n_ngrams + 1, space.block // 8 * 8)  # So each starts on a byte.
    for part in in_parallel(pack, blocks, space.threads):
        yield offset, part
        offset += len(part)


def _values(
    records: _Records, block: slice, shape: TrieLevel, codebooks: _Codebooks | None
) -> list[tuple[Rows, int]]:
    """The fields that hold the probability and the back-off, each with its number of bits."""
    probabilities = records.probabilities[block]
    if codebooks is None:
        fields = [(magnitude_bits(probabilities), shape.probability_bits)]
        if records.backoffs is not None:
            fields.append((records.backoffs[block].view(np.uint32), shape.backoff_bits))
        return fields
    fields = [(binning.nearest(codebooks.probabilities, probabilities), shape.probability_bits)]
    if records.backoffs is not None:
        backoffs = records.backoffs[block]
        codes = binning.nearest(codebooks.backoffs[2:], backoffs) + np.uint32(2)
        np.copyto(codes, ~np.signbit(backoffs), where=backoffs == 0)
        fields.insert(0, (codes, shape.backoff_bits))
    return fields
