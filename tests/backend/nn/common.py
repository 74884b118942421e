import numpy as np

from vsmcore.backend.nn_kernels import Bags

N_ROWS = 150
ACTIVATIONS = [
    (np.tanh, lambda out: 1 - out**2),
    (lambda x: 1 / (1 + np.exp(-x)), lambda out: out * (1 - out)),
    (lambda x: np.maximum(x, 0), lambda out: out > 0),
]
sigmoid = ACTIVATIONS[1][0]


def each_bag(bags):
    """The number of each, its items, and where they start among the signs."""
    for i in range(bags.n):
        if bags.offsets is None:
            yield i, np.arange(bags.width) if bags.items is None else bags.items[i], 0
        else:
            start, end = bags.offsets[bags.chosen[i] :][:2]
            yield i, bags.items[start:end], start


class BaseCases:
    """The arguments of calls to each kernel, for `n` rows of `size`."""

    def __init__(self, size, n=9):
        self.size, self.n, self.random = size, n, np.random.default_rng(size)

    def floats(self, *shape, scale=1.0):
        return (scale * self.random.normal(size=shape)).astype(np.float32)

    def integers(self, bound, *shape):
        return self.random.integers(bound, size=shape, dtype=np.int32)

    def bags(self, width, shortest=0):
        lengths = np.array([width, shortest, 1, (width + 1) // 2])
        ragged = self.integers(N_ROWS, lengths.sum()), np.cumsum([0, *lengths])
        yield Bags(self.n, width, *ragged, np.arange(self.n, dtype=np.int32) % 4)
        yield Bags.of_matrix(self.integers(N_ROWS, self.n, width))
