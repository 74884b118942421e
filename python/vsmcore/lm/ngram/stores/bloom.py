"""The Bloom store. csrc/ngram/bloom_level.h has its layout."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import NgramQueries, bloom_filter, extend_hashes
from vsmcore._storage import Arrays, Stored
from vsmcore.lm.ngram.levels import Level, Rows
from vsmcore.lm.ngram.settings import ConversionSettings
from vsmcore.lm.ngram.stores.quantizing import codebook_for, codes_of
from vsmcore.lm.ngram.workspace import Workspace


def build(levels: list[Level], settings: ConversionSettings, space: Workspace) -> Iterator[Arrays]:
    nodes = levels[0].words.astype(np.uint64)
    for level in levels[1:]:
        nodes = _nodes_of(level, nodes, space)
        yield _arrays_of(level, nodes, settings, space)


def _nodes_of(level: Level, below: NDArray[np.uint64], space: Workspace) -> NDArray[np.uint64]:
    def nodes_in(block: slice) -> NDArray[np.uint64]:
        return extend_hashes(below[level.contexts(block)], level.words[block])

    return space.computed(len(level), np.uint64, nodes_in)


def _arrays_of(
    level: Level, nodes: NDArray[np.uint64], settings: ConversionSettings, space: Workspace
) -> Arrays:
    """Back-offs vary less than probabilities, and get one bit fewer."""
    bits = settings._bits
    backoff_bits = 0 if level.backoffs is None else settings._bits - 1
    probabilities = codebook_for(level.probabilities, bits)
    backoffs = (
        np.zeros(1, np.float32)
        if level.backoffs is None
        else codebook_for(level.backoffs, backoff_bits)
    )

    def values_in(block: slice) -> Rows:
        values = codes_of(level.probabilities[block], probabilities)
        if level.backoffs is not None:
            values |= codes_of(level.backoffs[block], backoffs) << bits
        return values

    width = bits + backoff_bits + math.ceil(-math.log2(settings.false_positive_rate))
    arrays = _filter_of(nodes, space.computed(len(level), np.uint32, values_in), width)
    return arrays | {"probabilities": probabilities, "backoffs": backoffs}


def _filter_of(nodes: NDArray[np.uint64], values: Rows, width: int) -> Arrays:
    """The sizes are those that Graf and Lemire found to succeed nearly always."""
    size = max(len(nodes), 2)
    segment = 1 << min(int(math.log(size, 3.33) + 2.25), 18)
    n_cells = size * max(1.125, 0.875 + 0.25 * math.log(1e6, size))
    seed = 0
    while True:
        shape = seed, segment, max(math.ceil(n_cells / segment) - 2, 1) + seed // 2, width
        if (cells := bloom_filter(*shape, nodes, values)) is not None:
            return {"shape": np.array(shape, np.int64), "cells": cells}
        nodes, firsts = np.unique(nodes, return_index=True)  # Two with one hash fail every seed.
        values = values[firsts]
        seed += 1


def add_to(queries: NgramQueries, part: Stored, sizes: list[int], order: int) -> None:
    seed, segment, n_segments, width = part.array("shape", np.int64, 4).tolist()
    probabilities = part.array("probabilities", np.float32, None)
    backoffs = part.array("backoffs", np.float32, None)
    queries.add_bloom(
        seed,
        segment,
        n_segments,
        width,
        part.mapped_array("cells", np.uint8, None),
        probabilities,
        backoffs,
    )
