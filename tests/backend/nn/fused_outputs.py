"""The jobs of csrc/nn/outputs.h, each as the separate steps that it fuses."""

import numpy as np

from tests.backend.nn import bags as rows
from tests.backend.nn import outputs
from tests.backend.nn.common import N_ROWS, BaseCases, each_bag
from vsmcore.backend.nn_kernels import BIAS_LINE, Bags, OutputArrays


def _run(arrays, bags, take_losses, adds):
    scores = np.zeros(arrays.scores.shape)
    losses = np.zeros(bags.n)
    rows.score_rows(bags, arrays.table.astype(float), arrays.bias, arrays.hidden, scores)
    if arrays.has_direct:
        scores += arrays.scores
    take_losses(scores, losses)
    arrays.losses[...] = losses + (arrays.losses if adds else 0)
    if arrays.bias_gradient is None:
        return
    to_hidden = np.zeros(arrays.hidden.shape)
    rows.sum_rows(bags, arrays.table, scores, to_hidden)
    arrays.to_hidden[...] = to_hidden + (arrays.to_hidden if adds else 0)
    rows.spread_rows(
        bags, arrays.table_gradient, arrays.hidden, scores, arrays.bias_gradient, arrays.touched
    )
    for i, items, _ in each_bag(bags):
        arrays.scores[i, : len(items)] = scores[i, : len(items)]
        if arrays.bias_touched is not None:
            arrays.bias_touched[items // BIAS_LINE] = True


def softmax_output(arrays, targets):
    bags = Bags(*arrays.scores.shape)
    _run(arrays, bags, lambda *rest: outputs.softmax_loss(bags, None, targets, *rest), False)


def logistic_output(arrays, bags, signs):
    _run(arrays, bags, lambda *rest: outputs.logistic_loss(bags, signs, *rest), False)


def class_output(arrays, bags, n_bags, targets, places):
    _run(arrays, bags, lambda *rest: outputs.softmax_loss(bags, None, places[targets], *rest), True)


def noise_output(arrays, bags, n_bags):
    signs = -np.ones(len(bags.items))
    _run(arrays, bags, lambda *rest: outputs.logistic_loss(bags, signs, *rest), True)


class Cases(BaseCases):
    """All have direct features, without which `scores` is only working space."""

    def softmax_output(self, n_units=21):
        yield self._arrays(n_units, n_units), self.integers(n_units, self.n)

    def logistic_output(self, width=11):
        for bags in self.bags(width):
            signs = np.sign(self.floats(width if bags.offsets is None else len(bags.items)))
            yield self._arrays(N_ROWS, width), bags, signs

    def class_output(self, sizes=(35, 1, 6, 2)):
        offsets = np.cumsum([0, *sizes])
        members = self.random.permutation(offsets[-1]).astype(np.int32)
        classes = self.integers(len(sizes) - 1, self.n)  # No example has the last.
        targets = members[self.random.integers(offsets[classes], offsets[classes + 1])]
        places = np.empty_like(members)
        places[members] = np.concatenate([np.arange(size) for size in sizes])
        bags = Bags(self.n, max(sizes), members, offsets, classes)
        yield self._arrays(len(members), bags.width), bags, len(sizes), targets, places

    def noise_output(self, width=13, n_draws=2):
        words = self.integers(20, n_draws * width) ** 2 % N_ROWS  # With many repeats.
        offsets = np.arange(n_draws + 1) * width
        bags = Bags(self.n, width, words, offsets, self.integers(n_draws, self.n))
        yield self._arrays(N_ROWS, width), bags, n_draws

    def _arrays(self, n_units, width):
        n = self.n
        dim = self.size
        return OutputArrays(
            table=self.floats(n_units, dim, scale=max(dim, 1) ** -0.5),
            scores=self.floats(n, width),
            has_direct=True,
            bias=self.floats(n_units),
            hidden=self.floats(n, dim),
            losses=self.floats(n),
            bias_gradient=self.floats(n_units),
            bias_touched=np.zeros(-(-n_units // BIAS_LINE), bool),
            table_gradient=self.floats(n_units, dim),
            touched=np.zeros(n_units, bool),
            to_hidden=self.floats(n, dim),
        )
