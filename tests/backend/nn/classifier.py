import numpy as np
from scipy import special

from tests.backend.nn.common import BaseCases, each_bag
from tests.backend.word2vec_reference import random_bits
from vsmcore._ragged import ranges
from vsmcore.backend.nn_kernels import Bags


def look_up_words(offsets, starts, corpus, table, others, drop_chances, key, learned_ids, vectors):
    unknown = len(table) - 1
    ids = corpus[ranges(starts, np.diff(offsets))]
    if drop_chances is not None:
        draws = np.array([(random_bits(key, token) >> 40) / 2**24 for token in range(len(ids))])
        ids[draws < drop_chances[np.minimum(ids, unknown)]] = unknown
    vectors[...] = (table if others is None else np.vstack([table, others]))[ids]
    learned_ids[...] = np.where(ids <= unknown, ids, -1)


def class_loss(targets, class_weights, bias, scores, losses, to_bias):
    for i, items, _ in each_bag(targets):
        row = scores[i] + bias
        is_target = np.isin(np.arange(len(row)), items)
        if targets.offsets is None:
            loss = -special.log_softmax(row)[items[0]]
            probabilities = special.softmax(row)
        else:
            loss = np.logaddexp(0, np.where(is_target, -row, row)).sum()
            probabilities = special.expit(row)
        weight = class_weights[items].mean() if len(items) else 1
        losses[i] = weight * loss
        scores[i] = weight * (probabilities - is_target)
    if to_bias is not None:
        to_bias += scores.sum(axis=0)


class Cases(BaseCases):
    def look_up_words(self):
        offsets = np.cumsum([0, *np.resize([3, 0, 1, 6], self.n)])
        sentences = offsets, self.integers(30, self.n).astype(np.int64)
        table = self.floats(6, self.size)
        results = self.integers(9, offsets[-1]), self.floats(offsets[-1], self.size)
        yield *sentences, self.integers(6, 36), table, None, None, 0, *results
        others = self.floats(3, self.size)
        chances = np.float32([0, 0.2, 0.5, 0.8, 1, 0.3])
        yield *sentences, self.integers(9, 36), table, others, chances, 2**63 + 5, *results

    def class_loss(self):
        labels = np.int32([0, self.size // 2, self.size - 1, self.size - 1, 0])  # One is repeated.
        several = Bags(self.n, 4, labels, np.array([0, 4, 4, 5]), self.integers(3, self.n))
        for targets in Bags.of_matrix(self.integers(self.size, self.n, 1)), several:
            for to_bias in None, self.floats(self.size):
                given = np.abs(self.floats(self.size)), self.floats(self.size)
                scores = self.floats(self.n, self.size, scale=5)
                yield targets, *given, scores, self.floats(self.n), to_bias
