import numpy as np

from tests.backend.nn.common import N_ROWS, BaseCases, each_bag


def _factors(rows):
    lengths = np.linalg.norm(rows, axis=1)
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths != 0)


def unit_rows(inputs, units, factors):
    factors[:] = _factors(inputs)
    units[:] = inputs * factors[:, None]


def unit_rows_gradient(units, factors, to_units, to_inputs):
    along = (units * to_units).sum(axis=1, keepdims=True)
    to_inputs[:] = factors[:, None] * (to_units - along * units)


def exponentiate_cosines(scale, row_sums, cosines):
    cosines[:] = np.exp(scale * cosines)
    row_sums[:] = cosines.sum(axis=1)


def matching_loss(scale, row_sums, powers, column_sums, losses):
    along_rows, down_columns = powers / row_sums[:, None], powers / column_sums
    losses[:] = -np.log(along_rows.diagonal() * down_columns.diagonal())
    powers[:] = scale * (along_rows + down_columns - 2 * np.eye(len(powers)))


def weigh_marked_rows(table, marks, log_weights):
    table[marks] *= np.exp(log_weights[marks, None])


def weigh_marked_gradient(table, marks, log_weights, gradient, to_log_weights):
    to_log_weights[marks] += (table * gradient).sum(axis=1)[marks]
    weigh_marked_rows(gradient, marks, log_weights)


def sum_words(bags, table, unseen, normalizes, sums):
    rows = table if unseen is None else np.vstack([table, unseen])
    for i, items, _ in each_bag(bags):
        sums[i] = rows[items].sum(axis=0)
    if normalizes:
        sums *= _factors(sums)[:, None]


class Cases(BaseCases):
    def unit_rows(self):
        inputs = self.floats(self.n, self.size)
        inputs[1:2] = 0
        yield inputs, self.floats(self.n, self.size), self.floats(self.n)

    def unit_rows_gradient(self):
        units, to_units, to_inputs = (self.floats(self.n, self.size, scale=0.2) for _ in range(3))
        yield units, self.floats(self.n), to_units, to_inputs

    def exponentiate_cosines(self):
        for scale in (1.0, 5.0):
            yield scale, self.floats(self.size), np.tanh(self.floats(self.size, self.size))

    def matching_loss(self):
        powers = np.exp(self.floats(self.size, self.size))
        yield 3.0, powers.sum(axis=1), powers, powers.sum(axis=0), self.floats(self.size)

    def weigh_marked_rows(self):
        yield self.floats(self.n, self.size), np.arange(self.n) % 3 > 0, self.floats(self.n)

    def weigh_marked_gradient(self):
        for arguments in self.weigh_marked_rows():
            yield *arguments, self.floats(self.n, self.size), self.floats(self.n)

    def sum_words(self):
        for bags in self.bags(11):
            table = self.floats(N_ROWS, self.size)
            yield bags, table, None, False, self.floats(self.n, self.size)
            yield bags, table[:100], table[100:].copy(), True, self.floats(self.n, self.size)
