"""The hash store. csrc/ngram/hash_level.h has its layout."""

from collections.abc import Iterator

import numpy as np

from vsmcore._cpu import NgramQueries, insert_ngrams
from vsmcore._storage import Arrays, Stored
from vsmcore.lm.ngram.levels import MISSING, Floats, Level, Rows, link_suffixes
from vsmcore.lm.ngram.settings import ConversionSettings
from vsmcore.lm.ngram.stores.dead_ends import marked, unmarked
from vsmcore.lm.ngram.workspace import Workspace


def build(levels: list[Level], settings: ConversionSettings, space: Workspace) -> Iterator[Arrays]:
    """It uses up `levels`, so that the tables never share memory with all of them."""
    slots = levels.pop(0).words
    for level in levels:
        level.suffixes = np.zeros(0, np.uint32)
    while levels:
        table, slots = _table_of(levels.pop(0), levels[0] if levels else None, slots, space)
        yield {"table": table}


def _table_of(
    level: Level, longer: Level | None, slots_below: Rows, space: Workspace
) -> tuple[Rows, Rows]:
    """The table and, if there is a `longer` level to need it, each n-gram's slot."""
    table = space.touched_zeros((len(level) * 3 // 2 + 1, 3 if longer is None else 4), np.uint32)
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


def add_to(queries: NgramQueries, part: Stored, n_contexts: int, size: int) -> None:
    queries.add_hash(part.mapped_array("table", np.uint32, None, None))


def restore(levels: list[Level], parts: list[Stored], sizes: list[int], space: Workspace) -> None:
    row_of_slot = levels[0].words
    for part, size in zip(parts, sizes, strict=True):
        table = part.arrays["table"]
        level, slots = _sorted(table, size, row_of_slot, len(levels[-1]), space)
        levels.append(level)
        link_suffixes(levels, space)
        row_of_slot = space.zeros(len(table), np.uint32)
        for block in space.blocks(size):
            row_of_slot[slots[block]] = np.arange(block.start, block.stop)
        if size and (level.words.max() >= len(levels[0]) or level.suffixes.max() == MISSING):
            raise ValueError("a word or a suffix is missing")


def _sorted(
    table: Rows, size: int, row_of_slot: Rows, n_contexts: int, space: Workspace
) -> tuple[Level, Rows]:
    """The level, and each n-gram's slot."""
    keys = space.zeros(size, np.uint64)  # The context's row, then the slot.
    done = 0
    starts = space.zeros(n_contexts + 1, np.uint32)
    for block in space.blocks(len(table)):
        used = np.flatnonzero(table[block, 1]) + block.start
        contexts = row_of_slot[table[used, 0]].astype(np.uint64)
        keys[done : done + len(used)] = contexts << np.uint64(32) | used.astype(np.uint64)
        done += len(used)
        np.add.at(starts[1:], contexts.astype(np.intp), np.uint32(1))
    if done != size:
        raise ValueError("the table has another number of n-grams")
    keys.sort()
    np.cumsum(starts, out=starts)
    slots = space.zeros(size, np.uint32)
    words = space.zeros(size, np.uint32)
    values = [space.zeros(size, np.float32) for _ in table.T[2:]]

    def sort_words(_: slice, ngrams: slice) -> None:
        own = keys[ngrams].astype(np.uint32)
        cells = table.take(own, axis=0)
        order = np.argsort(keys[ngrams] - own + cells[:, 1])
        slots[ngrams] = own[order]
        words[ngrams] = cells[order, 1] - 1
        for column, array in enumerate(values, 2):
            array[ngrams] = unmarked(cells[order, column].view(np.float32))

    space.for_contexts(starts, sort_words)
    return Level(starts, words, words, *values), slots
