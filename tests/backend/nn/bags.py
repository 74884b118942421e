import numpy as np

from tests.backend.nn.common import N_ROWS, BaseCases, each_bag


def score_rows(bags, table, bias, inputs, scores):
    for i, items, _ in each_bag(bags):
        scores[i, : len(items)] = table[items] @ inputs[i] + bias[items]


def sum_rows(bags, table, weights, sums):
    for i, items, _ in each_bag(bags):
        sums[i] = (np.ones(len(items)) if weights is None else weights[i, : len(items)]) @ table[
            items
        ]


def spread_rows(bags, table, sources, weights, bias, touched):
    for i, items, _ in each_bag(bags):
        own = np.ones(len(items)) if weights is None else weights[i, : len(items)]
        np.add.at(table, items, np.outer(own, sources[i]))
        if bias is not None:
            np.add.at(bias, items, own)
        touched[items] = True


def sum_marked_rows(bags, table, marks, sums):
    for i, items, _ in each_bag(bags):
        if marks[i]:
            sums[i] = table[items].sum(axis=0)


def move_marked_rows(bags, table, marks, sources, touched):
    for i, items, _ in each_bag(bags):
        if marks[i]:
            np.add.at(table, items, sources[i])
            touched[items] = True
    sources[marks] = 0
    marks[:] = False


class Cases(BaseCases):
    def score_rows(self):
        for bags in self.bags(11):
            given = (
                self.floats(N_ROWS, self.size),
                self.floats(N_ROWS),
                self.floats(self.n, self.size),
            )
            yield bags, *given, self.floats(self.n, 11)

    def sum_rows(self):
        for bags in self.bags(19):
            for weights in (None, self.floats(self.n, 19)):
                yield bags, self.floats(N_ROWS, self.size), weights, self.floats(self.n, self.size)

    def spread_rows(self):
        for bags in self.bags(11):
            for extras in [(None, None), (self.floats(self.n, 11), self.floats(N_ROWS))]:
                table, sources = self.floats(N_ROWS, self.size), self.floats(self.n, self.size)
                yield bags, table, sources, *extras, np.zeros(N_ROWS, bool)

    def sum_marked_rows(self):
        for bags in self.bags(11):
            marks = np.arange(self.n) % 3 > 0
            yield bags, self.floats(N_ROWS, self.size), marks, self.floats(self.n, self.size)

    def move_marked_rows(self):
        for arguments in self.sum_marked_rows():
            yield *arguments, np.zeros(N_ROWS, bool)
