"""The tree of a hierarchical softmax, in gensim's layout and in the kernels'.

gensim gives each word the attributes "point", the rows of `syn1` on its path, and "code", which is
0 where the answer is yes. Its root is the last node. The kernels number nodes from the root, and
a step is 2 * node + 1 where the answer is yes.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore._ragged import Ragged


def as_objects(ragged: Ragged) -> NDArray[np.object_]:
    bounds = itertools.pairwise(ragged.offsets.tolist())
    return np.fromiter((ragged.ids[start:end] for start, end in bounds), object, len(ragged))


def attributes_of(paths: Ragged) -> dict[str, NDArray[np.object_]]:
    codes = (1 - (paths.ids & 1)).astype(np.uint8)
    points = (max(len(paths) - 2, 0) - (paths.ids >> 1)).astype(np.uint32)
    return {"code": as_objects(paths.with_ids(codes)), "point": as_objects(paths.with_ids(points))}


def paths_in(expandos: Mapping[str, NDArray[Any]]) -> Ragged:
    """Undoes `attributes_of`."""
    wrong = DataError("the words' codes do not make a tree; call create_binary_tree")
    try:
        codes = np.concatenate(expandos["code"].tolist()).astype(np.int64)
        points = np.concatenate(expandos["point"].tolist()).astype(np.int64)
        paths = Ragged.from_lengths(points, list(map(len, expandos["point"])))
    except (TypeError, ValueError):
        raise wrong from None
    nodes = len(paths) - 2 - points
    if codes.shape != points.shape or (len(paths) > 1 and not paths.lengths.all()):
        raise wrong
    if points.min(initial=0) < 0 or nodes.min(initial=0) < 0:
        raise wrong
    return paths.with_ids((2 * nodes + (codes == 0)).astype(np.uint32))


def reversed_nodes(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """From either numbering to the other. There is a row for each word, so the last is unused."""
    return np.concatenate([rows[:-1][::-1], rows[-1:]])


def are_same(a: Ragged, b: Ragged) -> bool:
    return np.array_equal(a.offsets, b.offsets) and np.array_equal(a.ids, b.ids)
