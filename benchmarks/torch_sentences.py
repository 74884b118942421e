"""The same sentence models in PyTorch, to compare speed with.

Every batch's tensors are made before the clock starts, and Adam is fused. Phrases of like length
share a batch, so there is next to no padding, and trees run a level at a time.
"""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.sentence_data import training_examples
from benchmarks.torch_step import training_step
from vsmcore._ragged import ranges
from vsmcore.sentences.recursive.forest import Levels

_WARM_UP = 10


class Dcnn(nn.Module):
    """Channels go row by row, so a grouped convolution is row-wise, and folds as it goes."""

    def __init__(self, settings: Any, words: nn.Embedding, n_classes: int) -> None:
        super().__init__()
        self.settings, self.words, self.layers = settings, words, nn.ModuleList()
        channels, rows = words.embedding_dim, words.embedding_dim
        for width, maps in zip(settings.widths, settings.maps, strict=True):
            rows //= 2
            self.layers.append(nn.Conv1d(channels, maps * rows, width, 1, width - 1, groups=rows))
            channels = maps * rows
        self.output = nn.Linear(channels * settings.top_k, n_classes)

    def forward(self, ids: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        values, depth = self.words(ids).transpose(1, 2), len(self.layers)
        for number, layer in enumerate(self.layers, 1):
            wide = layer(values)
            k = max(self.settings.top_k, math.ceil((depth - number) * ids.shape[1] / depth))
            if wide.shape[2] > k:
                wide = wide.gather(2, wide.detach().topk(k, sorted=False).indices.sort().values)
            values = functional.pad(wide, (0, k - wide.shape[2])).tanh()
        scores = self.output(functional.dropout(values.flatten(1), self.settings.dropout))
        return functional.cross_entropy(scores, targets)

    @staticmethod
    def batches(spans: Any, size: int) -> Iterator[tuple[Any, ...]]:
        order = np.argsort(spans.lengths, kind="stable")
        for chosen in np.array_split(order, -(-len(order) // size)):
            places = spans.starts[chosen, None] + np.arange(spans.lengths[chosen].max())
            yield _tensor(spans.ids.take(places, mode="clip")), _tensor(spans.scored[chosen])


class Recursive(nn.Module):
    def __init__(self, settings: Any, words: nn.Embedding, n_classes: int) -> None:
        super().__init__()
        dim, self.settings, self.words = words.embedding_dim, settings, words
        self.compose, self.output = nn.Linear(2 * dim, dim), nn.Linear(dim, n_classes)

    def forward(self, ids: torch.Tensor, levels: list[Any], targets: torch.Tensor) -> torch.Tensor:
        nodes = self.words(ids)
        for children in levels:
            below = nodes.index_select(0, children).view(-1, 2 * nodes.shape[1])
            nodes = torch.cat([nodes, self.compose(below).tanh()])
        scores = self.output(functional.dropout(nodes, self.settings.dropout))
        return functional.cross_entropy(scores, targets)

    @staticmethod
    def batches(forest: Any, size: int) -> Iterator[tuple[Any, ...]]:
        order = np.random.default_rng(0).permutation(len(forest.lengths))
        for chosen in np.array_split(order, -(-len(order) // size)):
            starts, lengths = forest.texts.words.offsets[chosen], forest.lengths[chosen]
            nodes = ranges(2 * starts - chosen, 2 * lengths - 1)
            plan = Levels(np, forest.children[nodes], forest.heights[nodes], 2 * lengths - 1)
            levels = [_tensor(plan.children[level].ravel()) for level in plan.levels]
            ids = forest.texts.words.ids[ranges(starts, lengths)]
            yield _tensor(ids), levels, _tensor(forest.targets[nodes[plan.order]])


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, np.int64))


def _moved(tensors: Any, device: str) -> Any:
    if isinstance(tensors, torch.Tensor):
        return tensors.to(device)
    return [_moved(one, device) for one in tensors]


def train(
    kind: str,
    sparse: bool,
    torch_threads: int,
    graphed: bool = False,
    device: str = "cpu",
    clock: Callable[[], float] = time.perf_counter,
    **given: Any,
) -> dict[str, float]:
    """One epoch on the sentiment treebank's phrases."""
    settings, examples, n_words, n_classes = training_examples(kind, given)
    torch.set_num_threads(torch_threads)
    torch.set_flush_denormal(True)
    words = nn.Embedding(n_words, settings.dim, sparse=sparse)
    nn.init.uniform_(words.weight, -0.1, 0.1)
    model = {"DCNN": Dcnn, "RecursiveNet": Recursive}[kind](settings, words, n_classes).to(device)
    step = training_step(model, graphed=graphed)
    batches = _moved(model.batches(examples, settings.batch_size), device)
    order = np.random.default_rng(0).permutation(len(batches))
    for batch in order if graphed else order[:_WARM_UP]:  # Each shape needs a graph of its own.
        step(*batches[batch])
    start = clock()
    for batch in order:
        step(*batches[batch])
    return {"words_per_second": int(examples.lengths.sum()) / (clock() - start)}
