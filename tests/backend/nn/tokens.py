import numpy as np

from tests.backend.nn.common import N_ROWS, BaseCases
from vsmcore._ragged import Ragged
from vsmcore.text.streams import TokenStream


def read_tokens(history, tokens, in_sentence, in_document, indices, end, targets, positions):
    history[...] = TokenStream(tokens, in_sentence, end).history(indices, history.shape[1])
    targets[...] = tokens[indices]
    positions[...] = in_document[indices]


def hash_history(history, tags, n_buckets, hashes):
    for words, row in zip(history if tags is None else tags[history], hashes, strict=True):
        bits = 0
        for back in range(len(row)):
            bits = (bits + int(words[back]) + 1) * 0x9E3779B97F4A7C15 % 2**64
            bits ^= bits >> 32
            row[back] = bits % n_buckets


class Cases(BaseCases):
    def read_tokens(self):
        lengths = np.array([3, 0, 40, 1, 12])
        stream = TokenStream.of(Ragged.from_lengths(self.integers(N_ROWS, 56), lengths), N_ROWS)
        n = 8 * self.n
        text = stream.tokens, stream.positions, self.integers(99, 61), self.integers(61, n)
        yield self.integers(9, n, min(self.size, 16)), *text, N_ROWS, *self.integers(9, 2, n)

    def hash_history(self):
        n = 8 * self.n
        for tags in (None, self.integers(7, N_ROWS)):
            yield self.integers(N_ROWS, n, 4), tags, self.size, self.integers(9, n, 3)
