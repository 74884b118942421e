"""Binary trees in flat arrays, and the order in which a batch of them is run."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array, ArrayModule
from vsmcore.nn.layers import Backward
from vsmcore.text import Tree
from vsmcore.text.trees import Nodes

LevelStep = Callable[[Array, slice], tuple[Array, Backward]]


class TreeShape(NamedTuple):
    """A tree of n words has 2n - 1 nodes: the words, and then parents after their children."""

    lefts: list[int]
    rights: list[int]
    heights: list[int]
    labels: list[str]


def branching(n_words: int, to_left: bool) -> TreeShape:
    parents = list(range(n_words, 2 * n_words - 2))
    if to_left:
        lefts = [0, *parents]
        rights = list(range(1, n_words))
    else:
        lefts = list(range(n_words - 2, -1, -1))
        rights = [n_words - 1, *parents]
    zeros = [0] * n_words
    n_parents = n_words - 1
    return TreeShape(
        zeros + lefts[:n_parents],
        zeros + rights[:n_parents],
        zeros + list(range(1, n_words)),
        [""] * (n_words + n_parents),
    )


def binarized(tree: Tree) -> TreeShape:
    """An only child takes its parent's label. More than two join from the right, as @label."""
    labels, n_children, words = tree._nodes
    shape = TreeShape([0] * len(words), [0] * len(words), [0] * len(words), [""] * len(words))
    lefts, rights, heights, node_labels = shape
    stack: list[int] = []
    next_word = 0
    for label, count in zip(labels, n_children, strict=True):
        if count == 0:
            stack.append(next_word)
            next_word += 1
        for _ in range(count - 1):
            right = stack.pop()
            left = stack.pop()
            stack.append(len(node_labels))
            lefts.append(left)
            rights.append(right)
            heights.append(1 + max(heights[left], heights[right]))
            node_labels.append(f"@{label}")
        node_labels[stack[-1]] = label
    return shape


def tree_of(children: NDArray[np.integer], labels: list[str], words: list[str]) -> Tree:
    """From one sentence's nodes, in the order of a `TreeShape`."""
    pairs = children.tolist()
    order = []
    stack = [len(labels) - 1]
    while stack:
        node = stack.pop()
        order.append(node)
        if node >= len(words):
            stack += pairs[node]
    order.reverse()
    n_children = [2 if node >= len(words) else 0 for node in order]
    return Tree._of(Nodes([labels[node] for node in order], n_children, words))


class Levels:
    """A batch's nodes in order of height, so that the words come first, in their own order.

    `children` counts from each tree's first node, and `sizes` has each tree's number of nodes.
    """

    def __init__(
        self,
        xp: ArrayModule,
        children: NDArray[np.integer],
        heights: NDArray[np.integer],
        sizes: NDArray[np.integer],
    ) -> None:
        self._xp = xp
        ends = sizes.cumsum()
        self.order = heights.argsort(kind="stable")
        self.row_of_node = np.empty_like(self.order)  # The inverse of `order`.
        self.row_of_node[self.order] = np.arange(len(heights))
        self.roots = self.row_of_node[ends - 1]
        bounds = np.bincount(heights).cumsum().tolist()
        self.n_words = bounds[0]
        self.levels = list(itertools.starmap(slice, itertools.pairwise(bounds)))
        in_batch = children + (ends - sizes).repeat(sizes)[:, None]
        self.children = xp.asarray(self.row_of_node[in_batch[self.order]])

    def bottom_up(self, words: Array, step: LevelStep, is_training: bool) -> tuple[Array, Backward]:
        """Every node's row. `step` makes a level's from its children's, which lie side by side.

        The backward pass completes each node's gradient in place, and returns the words'.
        """
        width = words.shape[1]
        children = self.children
        rows = self._xp.empty((len(self.order), width), words.dtype)
        rows[: self.n_words] = words
        backwards = []
        for level in self.levels:
            child_rows = rows.take(children[level], axis=0).reshape(-1, 2 * width)
            rows[level], step_backward = step(child_rows, level)
            if is_training:
                backwards.append(step_backward)

        def backward(gradient: Array) -> Array:
            for level in reversed(self.levels):
                gradient[children[level]] += backwards.pop()(gradient[level]).reshape(-1, 2, width)
            return gradient[: self.n_words]

        return rows, backward

    def means(self, vectors: Array, is_training: bool) -> tuple[Array, Backward]:
        """For each node, the mean over itself and all below it."""
        xp = self._xp
        width = vectors.shape[1] + 1
        counted = xp.concatenate([vectors, xp.ones((len(vectors), 1), vectors.dtype)], axis=1)

        def step(child_rows: Array, level: slice) -> tuple[Array, Backward]:
            sums = counted[level] + child_rows[:, :width] + child_rows[:, width:]
            return sums, lambda gradient: xp.concatenate([gradient, gradient], axis=1)

        sums, sums_backward = self.bottom_up(counted[: self.n_words], step, is_training)

        def backward(gradient: Array) -> Array:
            counted[:, :-1] = gradient / sums[:, -1:]
            sums_backward(counted)
            return counted[:, :-1]

        return sums[:, :-1] / sums[:, -1:], backward
