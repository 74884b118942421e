"""The hash store. csrc/ngram/hash_level.h has its layout."""

from collections.abc import Iterator

import numpy as np

from vsmcore._cpu import NgramQueries, insert_ngrams
from vsmcore._storage import Arrays, Stored
from vsmcore.lm.ngram.levels import MISSING, Floats, Level, Rows, link_suffixes
from vsmcore.lm.ngram.settings import ConversionSettings
from vsmcore.lm.ngram.stores.dead_ends import marked, unmarked
from vsmcore.lm.ngram.workspace import Workspace

_BUCKET_CELLS = 16
_OVERFLOW_BIT = 1 << 31
_CONTEXT, _WORD = 0, 1  # A slot's first fields. Its values follow.


def build(levels: list[Level], settings: ConversionSettings, space: Workspace) -> Iterator[Arrays]:
    """It uses up `levels`, so that the tables never share memory with all of them."""
    slots = levels.pop(0).words
    for level in levels:
        level.suffixes = np.zeros(0, np.uint32)
    while levels:
        table, slots = _table_of(levels.pop(0), levels[0] if levels else None, slots, space)
        yield {"buckets": table}


def _table_of(
    level: Level, longer: Level | None, slots_below: Rows, space: Workspace
) -> tuple[Rows, Rows]:
    """The table and, if there is a `longer` level to need it, each n-gram's slot."""
    n_slots = len(level) * 7 // 5 if longer is None else len(level) * 3 // 2
    n_buckets = n_slots // (5 if longer is None else 4) + 1
    table = space.touched_zeros((n_buckets, _BUCKET_CELLS), np.uint32)
    slots = space.zeros(0 if longer is None else len(level), np.uint32)

    def entries_in(block: slice) -> tuple[Rows, Rows, Floats, Floats | None, Rows]:
        contexts = slots_below.take(level.contexts(block))
        ngrams = contexts, level.words[block], level.probabilities[block]
        if longer is None or level.backoffs is None:
            return *ngrams, None, np.empty_like(contexts)
        starts = longer.starts[block.start : block.stop + 1]
        return *ngrams, marked(level.backoffs[block], starts), slots[block]

    for entries in space.each_block(len(level), entries_in):
        insert_ngrams(table, *entries)
    return table, slots


def add_to(queries: NgramQueries, part: Stored, sizes: list[int], order: int) -> None:
    if "table" in part.arrays:
        queries.add_linear_hash(part.mapped_array("table", np.uint32, None, None))
    else:
        queries.add_hash(
            part.mapped_array("buckets", np.uint32, None, _BUCKET_CELLS), order == len(sizes)
        )


def restore(levels: list[Level], parts: list[Stored], sizes: list[int], space: Workspace) -> None:
    row_of_slot = levels[0].words
    for part, size in zip(parts, sizes, strict=True):
        table = _by_field(part, is_top=part is parts[-1])
        level, slots = _sorted(table, size, row_of_slot, len(levels[-1]), space)
        levels.append(level)
        link_suffixes(levels, space)
        row_of_slot = space.zeros(table[:, _WORD].size, np.uint32)
        for block in space.blocks(size):
            row_of_slot[slots[block]] = np.arange(block.start, block.stop)
        if size and (level.words.max() >= len(levels[0]) or level.suffixes.max() == MISSING):
            raise ValueError("a word or a suffix is missing")


def _by_field(part: Stored, is_top: bool) -> Rows:
    """The cells by bucket, field and slot. Older files have one slot a bucket."""
    if "table" in part.arrays:
        return part.arrays["table"][:, :, None]
    buckets = part.arrays["buckets"]
    return buckets[:, :15].reshape(-1, 3, 5) if is_top else buckets.reshape(-1, 4, 4)


def _sorted(
    table: Rows, size: int, row_of_slot: Rows, n_contexts: int, space: Workspace
) -> tuple[Level, Rows]:
    """The level, and each n-gram's slot."""
    keys = space.zeros(size, np.uint64)  # The context's row, then the slot.
    done = 0
    starts = space.zeros(n_contexts + 1, np.uint32)
    for block in space.blocks(len(table)):
        used = np.flatnonzero(table[block, _WORD])
        contexts = row_of_slot[table[block, _CONTEXT].take(used)].astype(np.uint64)
        used += block.start * table.shape[2]
        keys[done : done + len(used)] = contexts << np.uint64(32) | used.astype(np.uint64)
        done += len(used)
        np.add.at(starts[1:], contexts.astype(np.intp), np.uint32(1))
    if done != size:
        raise ValueError("the table has another number of n-grams")
    keys.sort()
    np.cumsum(starts, out=starts)
    slots = space.zeros(size, np.uint32)
    words = space.zeros(size, np.uint32)
    values = [space.zeros(size, np.float32) for _ in table[0, 2:]]

    def sort_words(_: slice, ngrams: slice) -> None:
        own = keys[ngrams].astype(np.uint32)
        buckets, slots_in_buckets = np.divmod(own, table.shape[2])
        cells = table[buckets, :, slots_in_buckets]
        cells[:, _WORD] %= _OVERFLOW_BIT
        order = np.argsort(keys[ngrams] - own + cells[:, _WORD])
        slots[ngrams] = own[order]
        words[ngrams] = cells[order, _WORD] - 1
        for column, array in enumerate(values, 2):
            array[ngrams] = unmarked(cells[order, column].view(np.float32))

    space.for_contexts(starts, sort_words)
    return Level(starts, words, words, *values), slots
