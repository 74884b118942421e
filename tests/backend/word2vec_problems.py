"""Small word2vec jobs with random weights."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from vsmcore import Word2Vec
from vsmcore.backend.word2vec_job import Text, Weights, Word2VecSpec, new_table
from vsmcore.words.spec import make_spec

FIRST_TOKEN = 2**33 + 5  # Positions are 64-bit, and a block need not start the corpus.
FIRST_SENTENCE = 1000


@dataclass
class Problem:
    spec: Word2VecSpec
    weights: Weights
    text: Text
    stretches: np.ndarray

    def run_on(self, device):
        """The trained weights, the loss and the number of predictions."""
        kernel = device.word2vec(self.spec, copy.deepcopy(self.weights), len(self.text.ids))
        tokens, loss, predictions = np.sum(
            list(kernel.train([(self.text, self.stretches)])), axis=0
        )
        assert tokens == len(self.text.ids)
        return kernel.weights(), loss, predictions


def make_problem(lengths=(9, 0, 1, 2, 14), n_words=150, cuts=(), **settings):
    """Sentences of `lengths`, in stretches that meet at `cuts`. One token in ten is rare."""
    random = np.random.default_rng(7)
    settings = Word2Vec(**{"sample": 0.01, "learning_rate": 0.1, "epochs": 1} | settings)
    counts = (10_000 / np.arange(1, n_words + 1)).astype(np.int64)
    ids = random.choice(n_words, sum(lengths), p=counts / counts.sum()).astype(np.int32)
    ids[4::10] += n_words
    offsets = FIRST_TOKEN + np.cumsum([0, *lengths])
    edges = FIRST_TOKEN + np.array([0, *cuts, len(ids)])
    sentences = FIRST_SENTENCE + np.searchsorted(offsets, edges[:-1], "right") - 1
    stretches = np.stack([edges[:-1], edges[1:], sentences, edges[:-1] - FIRST_TOKEN], axis=1)

    tables = [new_table(n_words, settings.dim) for _ in range(2)]
    for table in tables:
        table[:, : settings.dim] = random.normal(0, settings.dim**-0.25, (n_words, settings.dim))
    shift = random.normal(-1, 1, n_words).astype(np.float32) if settings.loss == "nce" else None
    text = Text(ids, offsets, FIRST_TOKEN, FIRST_SENTENCE, 2**64 - 3, 12345)
    return Problem(make_spec(settings, counts, len(ids)), Weights(*tables, shift), text, stretches)


def with_subwords(problem, n_buckets=30):
    """Each word has its own row and up to 40 buckets, some of them twice."""
    random, n_words = np.random.default_rng(1), len(problem.weights.input)
    sizes = random.integers(1, 42, n_words)
    offsets = np.append(0, sizes.cumsum())
    parts = n_words + random.integers(n_buckets, size=offsets[-1]).astype(np.uint32)
    parts[offsets[:-1]] = np.arange(n_words)
    inputs = new_table(n_words + n_buckets, problem.spec.dim)
    inputs[:] = problem.weights.input[np.arange(len(inputs)) % n_words]
    spec = replace(problem.spec, part_offsets=offsets, parts=parts)
    return replace(problem, spec=spec, weights=replace(problem.weights, input=inputs))
