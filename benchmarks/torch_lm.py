"""The same language models in PyTorch, to compare speed with.

All data and noise are prepared before the clock starts, and Adam is fused. Tables can have sparse
or dense gradients, and the step can be compiled or be a CUDA graph, so that the fastest way counts.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import vsmcore as vsm
from benchmarks.torch_step import training_step
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.neural import clustering


class Model(nn.Module):
    def __init__(self, settings: Any, counts: np.ndarray, paths: Any, sparse: bool) -> None:
        super().__init__()
        self.settings, dim, n_words = settings, settings.dim, len(counts)
        self.words = nn.Embedding(n_words, dim, sparse=sparse)
        is_sampled = settings.output != "softmax"
        self.outputs = nn.Embedding(n_words, dim, sparse=sparse and is_sampled)
        self.bias = nn.Parameter(torch.zeros(n_words))
        for table in (self.words, self.outputs):
            nn.init.uniform_(table.weight, -0.1, 0.1)
        if settings.architecture == "lstm":
            self.encoder = nn.LSTM(dim, dim, settings.layers)
            n_sequences = settings.batch_size // settings.bptt
            self.register_buffer("state", torch.zeros(2, settings.layers, n_sequences, dim))
        else:
            self.encoder = nn.Linear(settings.window * dim, dim, bias=False)
        if settings.output == "tree":
            nodes, signs = _padded(paths.offsets, paths.ids)
            self.register_buffer("nodes", nodes)
            self.register_buffer("signs", signs)

    def forward(self, inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """With NCE, `targets` ends with the noise words, which the whole batch shares."""
        rate = self.settings.dropout
        embedded = functional.dropout(self.words(inputs), rate)
        if self.settings.architecture == "lstm":
            hidden, state = self.encoder(embedded, tuple(self.state.clone()))
            hidden = hidden.flatten(0, 1)
            self.state.copy_(torch.stack(state).detach())  # A CUDA graph needs fixed addresses.
        else:
            hidden = self.encoder(embedded.flatten(1))
        hidden = functional.dropout(hidden, rate)
        if self.settings.output == "softmax":
            scores = functional.linear(hidden, self.outputs.weight, self.bias)
            return functional.cross_entropy(scores, targets.flatten())
        if self.settings.output == "nce":
            return self._nce_loss(hidden, targets)
        units, signs = self.nodes[targets], self.signs[targets]
        bias = self.bias.index_select(0, units.flatten()).view_as(units)
        scores = torch.bmm(self.outputs(units), hidden[:, :, None])[:, :, 0] + bias
        return (functional.softplus(-signs * scores) * signs.abs()).sum() / len(hidden)

    def _nce_loss(self, hidden: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        sizes = [len(hidden), self.settings.negatives]
        rows, noise_rows = self.outputs(words).split(sizes)
        bias, noise_bias = self.bias.index_select(0, words).split(sizes)
        own = functional.softplus(-((rows * hidden).sum(1) + bias))
        noise = functional.softplus(functional.linear(hidden, noise_rows, noise_bias))
        return (own.sum() + noise.sum()) / len(hidden)


def _padded(offsets: np.ndarray, steps: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    lengths = np.diff(offsets)
    is_used = np.arange(lengths.max()) < lengths[:, None]
    nodes, signs = np.zeros(is_used.shape, np.int64), np.zeros(is_used.shape, np.float32)
    nodes[is_used], signs[is_used] = steps >> 1, 2 * (steps & 1) - 1
    return torch.from_numpy(nodes), torch.from_numpy(signs)


def _batches(settings: Any, stream: Any, counts: np.ndarray) -> Iterator[tuple[Any, Any]]:
    size, batch, random = len(stream.tokens), settings.batch_size, np.random.default_rng(0)
    if settings.architecture == "lstm":
        lanes = batch // settings.bptt
        places = np.arange(size // lanes * lanes).reshape(lanes, -1).T
        inputs = stream.history(places.ravel(), 1).reshape(places.shape)
        targets, batch = stream.tokens[places], settings.bptt
    else:
        places = random.permutation(size)
        inputs, targets = stream.history(places, settings.window), stream.tokens[places]
    for start in range(0, len(targets), batch):
        words = targets[start : start + batch]
        if settings.output == "nce":
            noise = random.choice(len(counts), settings.negatives, p=counts / counts.sum())
            words = np.append(words, noise)
        yield torch.tensor(inputs[start : start + batch]).long(), torch.tensor(words).long()


def train(
    corpus: str,
    sparse: bool,
    compiled: bool,
    graphed: bool = False,
    device: str = "cpu",
    clock: Callable[[], float] = time.perf_counter,
    **given: Any,
) -> dict[str, float]:
    """One epoch. The first batches, in which PyTorch compiles and allocates, are not timed."""
    settings, text = vsm.NeuralLM(**given), vsm.Corpus.load(corpus)
    torch.set_num_threads(settings.threads)
    torch.set_flush_denormal(True)
    lexicon = Lexicon.of(text.vocabulary)
    sentences = lexicon.training_text(text)
    counts, paths = lexicon.counts_in(text, sentences.count_predictions()), None
    if settings.output == "tree":
        paths = clustering.learned_tree(clustering.context_vectors(sentences, counts, 1), counts)
    model = Model(settings, counts, paths, sparse).to(device)
    step = training_step(model, compiled, graphed)
    batches = list(_batches(settings, next(sentences.shuffled(np.random.default_rng(0))), counts))
    batches = [(inputs.to(device), targets.to(device)) for inputs, targets in batches]
    warm_up = 20
    for number, (inputs, targets) in enumerate(batches[:-1]):
        if number == warm_up:
            start = clock()
        step(inputs, targets)
    words = (len(batches) - 1 - warm_up) * settings.batch_size
    return {"words_per_second": words / (clock() - start)}
