"""A recursive network, run over a batch of trees a level at a time."""

import dataclasses
import itertools
import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged, ranges
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn import layers
from vsmcore.nn.layers import Backward, Context
from vsmcore.sentences.network import ClassifierNetwork, ClassifierSpec, Targets
from vsmcore.sentences.recursive import compositions
from vsmcore.sentences.recursive.forest import Levels, TreeShape, binarized, branching
from vsmcore.sentences.recursive.greedy import greedy_trees
from vsmcore.sentences.recursive.settings import RecursiveSettings
from vsmcore.sentences.words import EncodedTexts
from vsmcore.text.labels import NO_CLASS, Classes


@dataclasses.dataclass
class RecursiveSpec(ClassifierSpec[RecursiveSettings]):
    """Its `settings.pooling` is never None."""

    category_pairs: list[tuple[str, str]]


class Forest(NamedTuple):
    """The last four have a row for each node, tree after tree in the order of a `TreeShape`."""

    texts: EncodedTexts
    lengths: NDArray[np.int64]
    children: NDArray[np.int64]
    heights: NDArray[np.int32]
    categories: NDArray[np.int32]
    targets: NDArray[np.int32]

    @property
    def scored(self) -> NDArray[np.int32]:
        is_scored = self.targets != NO_CLASS
        is_scored[(2 * self.lengths - 1).cumsum() - 1] = True
        return self.targets.compress(is_scored)


class ComposedTrees(NamedTuple):
    levels: Levels
    nodes: NDArray[np.int64]  # Each row's node of the forest.
    children: NDArray[np.int64]  # As in the forest, unless the trees are greedy.
    vectors: Array
    backward: Backward


def category_pairs(shape: TreeShape, classes: Classes) -> Iterator[tuple[str, str]]:
    """Of each parent's children. A class is no category, since it would give the answer away."""
    labels = ["" if label.lstrip("@") in classes.by_name else label for label in shape.labels]
    pairs = zip(shape.lefts, shape.rights, strict=True)
    parents = itertools.islice(pairs, len(labels) // 2 + 1, None)
    return ((labels[left], labels[right]) for left, right in parents)


class RecursiveNetwork(ClassifierNetwork[RecursiveSettings, Forest]):
    gains_from_gpu = False  # A step is hundreds of tiny products.

    spec: RecursiveSpec

    def _make_encoder(self) -> int:
        settings = self.settings
        settings._check_settings()
        pairs = self.spec.category_pairs
        self._pair_numbers = {pair: number for number, pair in enumerate(pairs, 1)}
        self._composition = self._make_composition()
        if settings.reconstruction:
            self._decode = layers.linear(self.parameters, "decoder", self.dim, 2 * self.dim)
        return self.dim

    def _make_composition(self) -> compositions.Plain:
        common = (self.parameters, self.dim, self.settings)
        if self.settings.composition == "untied":
            return compositions.Untied(*common, len(self.spec.category_pairs))
        if self.settings.composition == "tensor":
            return compositions.Tensor(*common)
        if self.settings.composition == "matrix-vector":
            return compositions.MatrixVector(*common, self.words.table.n_rows)
        return compositions.Plain(*common)

    def contents(self) -> _storage.Contents:
        records, arrays = super().contents()
        pairs = np.frombuffer(json.dumps(self.spec.category_pairs).encode(), np.uint8)
        return records | {"pooling": self.settings.pooling}, arrays | {"category_pairs": pairs}

    def examples_of(self, texts: EncodedTexts, targets: Targets | None = None) -> Forest:
        assert not isinstance(targets, Ragged)  # The model refuses several labels a text.
        settings = self.settings
        classes = self.spec.classes
        lengths = texts.words.lengths
        all_nodes = TreeShape([], [], [], [])
        categories: list[int] = []
        for tree, length in zip(texts.trees, lengths.tolist(), strict=True):
            if tree and settings.trees == "parsed":
                shape = binarized(tree)
            else:
                shape = branching(length, settings.trees == "left")
            for column, part in zip(all_nodes, shape, strict=True):
                column += part  # type: ignore[operator]
            if self._pair_numbers:
                pairs = category_pairs(shape, classes)
                categories += [0] * length + [self._pair_numbers.get(pair, 0) for pair in pairs]
        node_targets = np.full(len(all_nodes.labels), NO_CLASS, np.int32)
        if targets is not None:
            if settings.subtrees:
                node_targets[:] = [
                    classes.by_name.get(label, NO_CLASS) for label in all_nodes.labels
                ]
            node_targets[(2 * lengths - 1).cumsum() - 1] = targets
        children = np.array([all_nodes.lefts, all_nodes.rights], np.int64).T.copy()
        numbers = np.array(categories, np.int32) if categories else np.zeros_like(node_targets)
        heights = np.array(all_nodes.heights, np.int32)
        return Forest(texts, lengths, children, heights, numbers, node_targets)

    def vectors(self, examples: Forest, chosen: NDArray[np.integer]) -> Array:
        composed = self.compose(examples, chosen, Context())
        return self.pooled(composed, Context())[0][self.device.xp.asarray(composed.levels.roots)]

    def losses(
        self,
        examples: Forest,
        chosen: NDArray[np.integer],
        weights: NDArray[np.float32],
        context: Context,
    ) -> Array:
        """One for each labelled node, and one for the root of a text with no label."""
        xp = self.device.xp
        share = self.settings.reconstruction
        composed = self.compose(examples, chosen, context)
        levels = composed.levels
        targets = examples.targets[composed.nodes]
        is_scored = targets != NO_CLASS
        losses = xp.zeros(len(targets), composed.vectors.dtype)
        gradient = xp.zeros_like(composed.vectors)
        if is_scored.any():
            pooled, pool_backward = self.pooled(composed, context)
            rows = xp.asarray(np.flatnonzero(is_scored))
            class_weights = xp.asarray((1 - share) * weights)
            classes = Bags.of_matrix(xp.asarray(targets[is_scored, None]))
            losses[rows], to_rows = self.class_losses(pooled[rows], classes, class_weights, context)
            if context.is_training:
                gradient[rows] = to_rows
                gradient = pool_backward(gradient)
        is_scored[levels.roots] = True
        if share:
            # A tree's mean error counts once for each of its losses.
            lengths = examples.lengths[chosen]
            trees = np.arange(len(chosen)).repeat(2 * lengths - 1)[levels.order]
            counts = share * np.bincount(trees[is_scored]) / np.maximum(lengths - 1, 1)
            node_weights = xp.asarray(counts[trees[levels.n_words :]].astype(np.float32))
            losses[int(levels.roots[0])] += self._reconstruct(
                composed, node_weights, gradient, context
            )
        if context.is_training:
            composed.backward(gradient)
        return losses[xp.asarray(np.flatnonzero(is_scored))]

    def compose(
        self, forest: Forest, chosen: NDArray[np.integer], context: Context
    ) -> ComposedTrees:
        xp = self.device.xp
        lengths = forest.lengths[chosen]
        starts = forest.texts.words.offsets[chosen]
        ids = self.words.with_word_dropout(forest.texts.words.ids[ranges(starts, lengths)], context)
        vectors, words_backward = self.words(ids, context)
        words, rows_backward = self._composition.word_rows(vectors, self.words.learned_ids(ids))
        nodes = ranges(2 * starts - chosen, 2 * lengths - 1)
        children = forest.children[nodes]
        heights = forest.heights[nodes]
        if self.settings.trees == "greedy":
            children, heights = greedy_trees(self.device, words, lengths, self._join)
        levels = Levels(xp, children, heights, 2 * lengths - 1)
        nodes = nodes[levels.order]
        categories = xp.asarray(forest.categories[nodes])
        composition = self._composition
        rows, levels_backward = levels.bottom_up(
            words,
            lambda child_rows, level: composition(child_rows, categories[level]),
            context.is_training,
        )

        def backward(gradient: Array) -> None:
            to_rows = xp.zeros_like(rows)
            to_rows[:, : self.dim] = gradient
            words_backward(rows_backward(levels_backward(to_rows)))

        return ComposedTrees(levels, nodes, children, rows[:, : self.dim], backward)

    def pooled(self, composed: ComposedTrees, context: Context) -> tuple[Array, Backward]:
        """The vector that each node would have as a text of its own."""
        if self.settings.pooling == "mean":
            return composed.levels.means(composed.vectors, context.is_training)
        return composed.vectors.copy(), lambda gradient: gradient

    def _join(self, children: Array) -> tuple[Array, Array]:
        parents = self._composition(children, None)[0]
        dim = self.dim
        child_vectors = children.reshape(len(children), 2, parents.shape[1])[:, :, :dim]
        errors = self._decode(parents[:, :dim], Context())[0] - child_vectors.reshape(-1, 2 * dim)
        return parents, (errors * errors).sum(axis=1)

    def _reconstruct(
        self, composed: ComposedTrees, weights: Array, gradient: Array, context: Context
    ) -> Array:
        """The parents' weighted errors in all. In training it adds to `gradient`."""
        parents = slice(composed.levels.n_words, None)
        children = composed.levels.children[parents]
        reconstructed, backward = self._decode(composed.vectors[parents], context)
        errors = reconstructed - composed.vectors[children].reshape(reconstructed.shape)
        weighted = errors * weights[:, None]
        if context.is_training:
            gradient[children] -= weighted.reshape(-1, 2, self.dim)
            gradient[parents] += backward(weighted)
        return (errors * weighted).sum() / 2
