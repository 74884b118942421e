import numpy as np

from tests.backend.nn.common import N_ROWS, BaseCases, each_bag, sigmoid
from tests.backend.word2vec_reference import random_bits
from vsmcore._cpu import alias_table
from vsmcore.backend.nn_kernels import Bags


def softmax_loss(bags, bias, targets, scores, losses):
    for i, items, _ in each_bag(bags):
        row = scores[i, : len(items)] + (0 if bias is None else bias)
        row -= np.logaddexp.reduce(row)
        losses[i] = -row[targets[i]]
        scores[i, : len(items)] = np.exp(row) - (np.arange(len(items)) == targets[i])


def logistic_loss(bags, signs, scores, losses):
    for i, items, start in each_bag(bags):
        own = signs[start : start + len(items)]
        margins = own * scores[i, : len(items)]
        losses[i] = np.logaddexp(0, -margins).sum()
        scores[i, : len(items)] = -own * sigmoid(-margins)


def draw_noise(table, candidates, key, targets):
    for place in range(candidates.size):
        bits = random_bits(key, place)
        slot = (bits >> 32) * len(table) >> 32
        candidates.flat[place] = slot if bits % 2**32 < table[slot, 0] else table[slot, 1]
    candidates[:, 0] = targets


def draw_stratified_noise(table, words, key):
    n_rows = len(words)
    for place, (i, j) in enumerate(np.ndindex(words.shape)):
        start = (random_bits(2**64 - 1 - key, j) >> 32) * n_rows >> 32
        stratum = j * n_rows + (i + start) % n_rows
        bits = random_bits(key, place)
        slot = (stratum * len(table) + ((bits >> 32) * len(table) >> 32)) // words.size
        words[i, j] = slot if bits % 2**32 < table[slot, 0] else table[slot, 1]


def score_direct(bags, starts, weights, scores):
    for i, items, _ in each_bag(bags):
        scores[i, : len(items)] += weights.ravel()[starts[i, :, None] + items].sum(axis=0)


def spread_direct(bags, starts, gradient, score_gradients, touched):
    for i, items, _ in each_bag(bags):
        for start in starts[i]:
            np.add.at(gradient.reshape(-1), start + items, score_gradients[i, : len(items)])
            touched[(start + items) // 16] = True


class Cases(BaseCases):
    def softmax_loss(self):
        ragged, _ = self.bags(self.size, shortest=1)
        targets = self.random.integers(np.diff(ragged.offsets)[ragged.chosen]).astype(np.int32)
        for bags, bias in [(ragged, None), (Bags(self.n, self.size), self.floats(self.size))]:
            for scores in (
                self.floats(self.n, self.size),
                self.floats(self.n, self.size, scale=60) - 200,
            ):
                yield bags, bias, targets, scores, self.floats(self.n)

    def logistic_loss(self):
        for bags in self.bags(self.size):
            signs = np.sign(self.floats(self.size if bags.offsets is None else len(bags.items)))
            for scale in (1, 60):
                yield bags, signs, self.floats(self.n, self.size, scale=scale), self.floats(self.n)

    def draw_noise(self):
        table = alias_table(self.random.random(N_ROWS))
        yield table, self.integers(9, self.n, self.size), 2**63 + 5, self.integers(N_ROWS, self.n)

    def draw_stratified_noise(self):
        for arguments in self.draw_noise():
            yield arguments[:3]

    def score_direct(self):
        for bags in [*self.bags(self.size), Bags(self.n, self.size)]:
            starts, weights = self.integers(500, self.n, 3), self.floats(100, 16)
            yield bags, starts, weights, self.floats(self.n, self.size)

    def spread_direct(self):
        for arguments in self.score_direct():
            yield *arguments, np.zeros(100, bool)
