"""Small word2vec jobs with random weights."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from vsmcore import Word2Vec
from vsmcore.backend.word2vec_job import Text, Weights, Word2VecSpec, new_table
from vsmcore.words.spec import make_spec
from vsmcore.words.start import vectors_per_output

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


def random_table(random, n_rows, dim, vectors_per_row=1):
    table = new_table(n_rows * vectors_per_row, dim)
    table[:, :dim] = random.normal(0, dim**-0.25, (len(table), dim))
    return table.reshape(n_rows, -1)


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

    per_output = vectors_per_output(settings.loss)
    tables = [random_table(random, n_words, settings.dim, n) for n in (1, per_output)]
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


def with_tags(problem, tags, **changes):
    """Each sentence gets a list of `tags`, numbered from 0. `changes` are to the spec."""
    random = np.random.default_rng(2)
    spec = replace(problem.spec, **changes)
    n_words = len(spec.keep)
    if spec.combine == "concat":
        spec = replace(spec, full_windows=True, n_concatenated=len(tags[0]) + 2 * spec.window)
    rows = np.array([tag for own in tags for tag in own], np.uint32)
    n_others = int(rows.max()) + 2  # The last is the padding.
    spec = replace(
        spec,
        tag_offsets=np.cumsum([0] * (FIRST_SENTENCE + 1) + list(map(len, tags))),
        tags=n_words + rows,
        tag_shares=np.full(n_others, 1 / n_others),
    )
    per_output = vectors_per_output(spec.loss, spec.n_concatenated)
    outputs = random_table(random, n_words, spec.dim, per_output)
    outputs /= spec.n_concatenated
    inputs = random_table(random, n_words + n_others, spec.dim)
    return replace(problem, spec=spec, weights=Weights(inputs, outputs, problem.weights.shift))
