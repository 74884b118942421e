import numpy as np

from tests.backend.nn.common import N_ROWS, BaseCases, each_bag


def _pairs(rows):
    return np.tanh(rows + np.vstack([np.zeros_like(rows[:1]), rows[:-1]]))


def sum_pairs(bags, table, sums):
    for i, items, _ in each_bag(bags):
        sums[i] = _pairs(table[items]).sum(axis=0)


def spread_pairs(bags, table, from_sums, to_table, touched):
    for i, items, _ in each_bag(bags):
        gradients = from_sums[i] * (1 - _pairs(table[items]) ** 2)
        np.add.at(to_table, items, gradients)
        np.add.at(to_table, items[:-1], gradients[1:])
        touched[items] = True


def margin_loss(n_noise, margin, left, right, to_left, to_right, losses):
    n, n_noise = len(left), min(n_noise, len(left) - 1)
    for i in range(n):
        for noise in (i + np.arange(1, n_noise + 1) * n // (n_noise + 1)) % n:
            own, other = left[i] - right[i], left[i] - right[noise]
            if (violation := margin + own @ own - other @ other) > 0:
                losses[i] += violation
                to_left[i] += 2 * (own - other)
                to_right[i] -= 2 * own
                to_right[noise] += 2 * other


class Cases(BaseCases):
    def sum_pairs(self):
        for bags in self.bags(7):
            yield bags, self.floats(N_ROWS, self.size), self.floats(self.n, self.size)

    def spread_pairs(self):
        for arguments in self.sum_pairs():
            yield *arguments, self.floats(N_ROWS, self.size), np.zeros(N_ROWS, bool)

    def margin_loss(self):
        for n_noise in (3, 50):
            sides = (self.floats(self.n, self.size, scale=self.size**-0.5) for _ in range(4))
            yield n_noise, 0.1, *sides, self.floats(self.n)
