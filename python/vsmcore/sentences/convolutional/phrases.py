"""The labelled phrases inside trees, as texts of their own."""

import numpy as np
from numpy.typing import NDArray

from vsmcore.sentences.words import EncodedTexts
from vsmcore.text.labels import Classes


def labelled_phrases(texts: EncodedTexts, classes: Classes) -> NDArray[np.int64]:
    """Rows of a start, a length and a class. A phrase that recurs with one label is there once."""
    shapes: dict[tuple[int, ...], int] = {}  # Numbers each subtree by those of its children.
    phrases: dict[tuple[int, int], tuple[int, int, int]] = {}
    ids = texts.words.ids.tolist()
    for tree, end in zip(texts.trees, texts.words.offsets.tolist(), strict=False):
        labels, n_children, _ = tree._nodes if tree else ([], [], [])
        starts: list[int] = []
        numbers: list[int] = []
        for label, count in zip(labels[:-1], n_children, strict=False):
            if count:
                number = shapes.setdefault(tuple(numbers[-count:]), len(shapes))
                del numbers[-count:]
                del starts[len(starts) - count + 1 :]
            else:
                number = -1 - ids[end]
                starts.append(end)
                end += 1
            numbers.append(number)
            if (target := classes.by_name.get(label)) is not None:
                phrases.setdefault((number, target), (starts[-1], end - starts[-1], target))
    return np.array(list(phrases.values()), np.int64).reshape(-1, 3)
