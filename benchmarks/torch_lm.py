"""The same language models in PyTorch, to compare speed with.

All data and noise are prepared before the clock starts, and Adam is fused. Tables can have sparse
or dense gradients, and the model can be compiled, so that the fastest way counts.
"""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import vsmcore as vsm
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
            self.encoder, self.state = nn.LSTM(dim, dim, settings.layers), None
        else:
            self.encoder = nn.Linear(settings.context * dim, dim, bias=False)
        if settings.output == "tree":
            nodes, signs = _padded(paths.offsets, paths.ids)
            self.register_buffer("nodes", nodes)
            self.register_buffer("signs", signs)
        self.register_buffer("nce_signs", torch.tensor([1.0] + [-1.0] * settings.negatives))

    def forward(self, inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """With NCE, `targets` has a row of each target and its noise."""
        rate = self.settings.dropout
        embedded = functional.dropout(self.words(inputs), rate)
        if self.settings.architecture == "lstm":
            hidden, state = self.encoder(embedded, self.state)
            hidden, self.state = hidden.flatten(0, 1), tuple(part.detach() for part in state)
        else:
            hidden = self.encoder(embedded.flatten(1))
        hidden = functional.dropout(hidden, rate)
        if self.settings.output == "softmax":
            scores = functional.linear(hidden, self.outputs.weight, self.bias)
            return functional.cross_entropy(scores, targets.flatten())
        units, signs = targets, self.nce_signs
        if self.settings.output == "tree":
            units, signs = self.nodes[targets], self.signs[targets]
        bias = self.bias.index_select(0, units.flatten()).view_as(units)
        scores = torch.bmm(self.outputs(units), hidden[:, :, None])[:, :, 0] + bias
        return (functional.softplus(-signs * scores) * signs.abs()).sum() / len(hidden)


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
        inputs, targets = stream.history(places, settings.context), stream.tokens[places]
    if settings.output == "nce":
        noise = random.choice(len(counts), (size, settings.negatives), p=counts / counts.sum())
        targets = np.column_stack([targets, noise])
    tensors = (torch.from_numpy(np.ascontiguousarray(a, np.int64)) for a in (inputs, targets))
    return zip(*(tensor.split(batch) for tensor in tensors), strict=True)


def train(
    corpus: str,
    sparse: bool,
    compiled: bool,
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
    tables = [table.weight for table in (model.words, model.outputs) if table.sparse]
    dense = [weight for weight in model.parameters() if not any(weight is t for t in tables)]
    optimizers = [torch.optim.Adam(dense, 0.005, fused=True)]
    optimizers += [torch.optim.SparseAdam(tables, 0.005)] if tables else []
    forward = torch.compile(model) if compiled else model
    batches = list(_batches(settings, next(sentences.shuffled(np.random.default_rng(0))), counts))
    batches = [(inputs.to(device), targets.to(device)) for inputs, targets in batches]
    warm_up = 20
    for number, (inputs, targets) in enumerate(batches[:-1]):
        if number == warm_up:
            start = clock()
        forward(inputs, targets).backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
    words = (len(batches) - 1 - warm_up) * settings.batch_size
    return {"words_per_second": words / (clock() - start)}
