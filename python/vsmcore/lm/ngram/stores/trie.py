"""The compressed trie. csrc/ngram/trie_level.h has its layout."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._cpu import NgramQueries
from vsmcore._storage import Arrays, Stored
from vsmcore.lm.ngram.levels import Floats, Level, Rows
from vsmcore.lm.ngram.settings import UNQUANTIZED, ConversionSettings
from vsmcore.lm.ngram.stores.packing import pack, packed_in, unpack
from vsmcore.lm.ngram.stores.quantizing import codebook_for, codes_of
from vsmcore.lm.ngram.workspace import Workspace

_MIDDLE = 1 << 31


def build(levels: list[Level], settings: ConversionSettings, space: Workspace) -> Iterator[Arrays]:
    for n in range(1, len(levels)):
        yield _arrays_of(levels[n - 1], levels[n], settings._bits, space)


def _arrays_of(below: Level, level: Level, bits: int, space: Workspace) -> Arrays:
    def starts_in(block: slice) -> ArrayLike:
        return level.starts[block] - _slope_line(len(below), len(level), block)

    def ranks_in(block: slice) -> ArrayLike:
        return level.suffixes[block] - below.starts[below.suffixes[level.contexts(block)]]

    arrays = pack("starts", len(below) + 1, starts_in, space) | pack(
        "ranks", len(level), ranks_in, space
    )
    arrays |= _quantized("probabilities", level.probabilities, bits, space)
    if level.backoffs is not None:
        arrays |= _quantized("backoffs", level.backoffs, bits, space)
    return arrays


def _slope(n_contexts: int, size: int) -> int:
    """About how many n-grams a context has: 0 or 1."""
    return 1 if 2 * size > n_contexts else 0


def _slope_line(n_contexts: int, size: int, block: slice) -> NDArray[np.int64]:
    line = np.arange(block.start, block.stop) * _slope(n_contexts, size) - _MIDDLE
    return np.asarray(line, np.int64)


def _quantized(name: str, values: Floats, bits: int, space: Workspace) -> Arrays:
    codebook = np.zeros(0, np.float32) if bits == UNQUANTIZED else codebook_for(values, bits)

    def codes_in(block: slice) -> Rows:
        return codes_of(values[block], codebook) if len(codebook) else values[block].view(np.uint32)

    return pack(name, len(values), codes_in, space) | {f"{name}.codebook": codebook}


def add_to(queries: NgramQueries, part: Stored, sizes: list[int], order: int) -> None:
    n_contexts, size = sizes[order - 2 : order]
    links = packed_in(part, "starts"), packed_in(part, "ranks")
    backoffs = _values_in(part, "backoffs") if "backoffs.codebook" in part.arrays else None
    queries.add_trie(
        n_contexts,
        size,
        _slope(n_contexts, size),
        *links,
        _values_in(part, "probabilities"),
        backoffs,
    )


def _values_in(part: Stored, name: str) -> tuple[Rows, NDArray[np.uint8], Floats]:
    return *packed_in(part, name), part.array(f"{name}.codebook", np.float32, None)


def restore(levels: list[Level], parts: list[Stored], sizes: list[int], space: Workspace) -> None:
    for part, size in zip(parts, sizes, strict=True):
        levels.append(_level_in(part, size, levels[-1], space))


def _level_in(part: Stored, size: int, below: Level, space: Workspace) -> Level:
    def starts_in(block: slice) -> ArrayLike:
        return unpack(packed_in(part, "starts"), block) + _slope_line(len(below), size, block)

    def suffixes_in(block: slice) -> ArrayLike:
        firsts = below.starts[below.suffixes[level.contexts(block)]]
        return firsts + unpack(packed_in(part, "ranks"), block)

    starts = space.computed(len(below) + 1, np.uint32, starts_in)
    falls = (np.any(starts[block] > starts[1:][block]) for block in space.blocks(len(below)))
    if starts[0] != 0 or starts[-1] != size or any(falls):
        raise ValueError("the starts are out of order")
    level = Level(starts, np.zeros(0, np.uint32))
    level.suffixes = space.computed(size, np.uint32, suffixes_in)
    level.words = space.computed(size, np.uint32, lambda block: below.words[level.suffixes[block]])
    level.probabilities = _floats_in(part, "probabilities", size, space)
    if "backoffs.codebook" in part.arrays:
        level.backoffs = _floats_in(part, "backoffs", size, space)
    return level


def _floats_in(part: Stored, name: str, size: int, space: Workspace) -> Floats:
    blocks, data, codebook = _values_in(part, name)

    def floats_in(block: slice) -> ArrayLike:
        codes = unpack((blocks, data), block)
        return codebook[codes] if len(codebook) else codes.view(np.float32)

    return space.computed(size, np.float32, floats_in)
