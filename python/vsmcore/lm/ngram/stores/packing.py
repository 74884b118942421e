"""Integers in as few bits as each block of them needs. csrc/ngram/packed.h has the layout."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._cpu import pack_blocks
from vsmcore._storage import Arrays, Stored
from vsmcore.backend.parallel import in_parallel, slices_of
from vsmcore.lm.ngram.levels import Rows
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text.spool import Spool

_BLOCK = 64
_SPARE_BYTES = 8

Packed = tuple[Rows, NDArray[np.uint8]]


def pack(name: str, size: int, values_in: Callable[[slice], ArrayLike], space: Workspace) -> Arrays:
    blocks = space.zeros((-(-size // _BLOCK) + 1, 2), np.uint32)

    def pack_part(part: slice) -> NDArray[np.uint8]:
        headers, packed = pack_blocks(np.ascontiguousarray(values_in(part), np.uint32))
        rows = slice(part.start // _BLOCK, -(-part.stop // _BLOCK))
        blocks[rows, 0] = headers[::2]  # Each block's least value.
        blocks[1:][rows, 1] = headers[1::2]  # Its width, until the sum below makes offsets.
        return packed

    with Spool(np.uint8) as spool:
        parts = slices_of(size, space.block // _BLOCK * _BLOCK)
        for packed in in_parallel(pack_part, parts, space.threads):
            spool.append(packed)
        spool.append(np.zeros(_SPARE_BYTES))
        blocks[:, 1] = np.cumsum(blocks[:, 1])
        return {f"{name}.blocks": blocks, f"{name}.bytes": spool.array()}


def packed_in(part: Stored, name: str) -> Packed:
    blocks = part.array(f"{name}.blocks", np.uint32, None, 2)
    return blocks, part.mapped_array(f"{name}.bytes", np.uint8, None)


def unpack(packed: Packed, part: slice) -> Rows:
    blocks, data = packed
    rows, places = np.divmod(np.arange(part.start, part.stop), _BLOCK)
    offsets = blocks[rows, 1].astype(np.int64)
    widths = blocks[rows + 1, 1] - offsets
    bits = offsets * _BLOCK + places * widths
    windows: NDArray[np.int64] = np.ndarray(len(data) - 7, np.int64, data, strides=1)
    values: Rows = (windows[bits >> 3] >> (bits & 7) & (1 << widths) - 1).astype(np.uint32)
    values += blocks[rows, 0]
    return values
