import numpy as np

from tests.backend.nn.common import N_ROWS, BaseCases
from tests.backend.word2vec_reference import random_bits
from vsmcore.backend.nn_kernels import DropoutMask


def mask_of(mask, n_rows, n_columns):
    rate, key, period = mask
    rows = (row % period if period else row for row in range(n_rows))
    row_keys = np.array([random_bits(key, row) % 2**32 for row in rows], np.uint32)
    bits = np.arange(n_columns, dtype=np.uint32) * np.uint32(0x9E3779B9) + row_keys[:, None]
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return (bits >= int(rate * 2**32)) / (1 - rate)


def dropout(mask, output, ids, values):
    output[...] = (values if ids is None else values[ids]) * mask_of(mask, *output.shape)


def spread_dropout(mask, gradient, ids, table, touched):
    is_row = ids >= 0
    np.add.at(table, ids[is_row], (gradient * mask_of(mask, *gradient.shape))[is_row])
    touched[ids[is_row]] = True


def add_column_sums(values, sums):
    sums += values.sum(axis=0)


class Cases(BaseCases):
    MASKS = DropoutMask(), DropoutMask(0.3, 2**63 + 5), DropoutMask(0.5, 7, period=4)

    def dropout(self):
        for mask in self.MASKS:
            output = self.floats(self.n, self.size)
            yield mask, output, None, self.floats(self.n, self.size)
            yield mask, output, self.integers(N_ROWS, self.n), self.floats(N_ROWS, self.size)

    def spread_dropout(self):
        for mask in self.MASKS:
            ids, table = self.integers(5, self.n) * 35 - 1, self.floats(N_ROWS, self.size)
            yield mask, self.floats(self.n, self.size), ids, table, np.zeros(N_ROWS, bool)

    def add_column_sums(self):
        yield self.floats(4 * self.n, self.size), self.floats(self.size)
