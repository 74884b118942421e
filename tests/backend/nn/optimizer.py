import itertools

import numpy as np

from tests.backend.nn.common import BaseCases
from vsmcore.nn.optimizers import ParameterStep


def is_touched(parameter):
    """For each float."""
    size = len(parameter.values)
    if parameter.touched is None:
        return np.ones(size, bool)
    return parameter.touched.repeat(parameter.width)[:size]


def sum_squares(parameters, total):
    for parameter in parameters:
        if parameter.is_clipped:
            total += ((parameter.scale * parameter.gradient[is_touched(parameter)]) ** 2).sum()


def update(parameters, sum_of_squares, clip, mean_decay, square_decay):
    for parameter in parameters:
        _, values, gradient, touched, means, squares = parameter[:6]
        at = is_touched(parameter)
        step = parameter.scale * gradient[at]
        if sum_of_squares is not None and parameter.is_clipped:
            step *= clip / max(np.sqrt(sum_of_squares[0]), clip)
        if means is not None:
            squares[at] += (1 - square_decay) * (step**2 - squares[at])
            means[at] += (1 - mean_decay) * (step - means[at])
            step = means[at]
        elif squares is not None:
            squares[at] += step**2
        if squares is not None:
            step /= np.sqrt(squares[at]) + parameter.epsilon
        values[at] -= parameter.rate * step
        values *= parameter.keep
        values -= np.clip(values, -parameter.shrinkage, parameter.shrinkage)
        gradient[at] = 0
        if touched is not None:
            touched[...] = False


class Cases(BaseCases):
    def parameter(self, width, size, n_averages, is_table, is_clipped=True, penalties=(1, 0)):
        touched = self.random.random(size // width) < 0.4 if is_table else None
        if is_table:
            touched[64:128] = False
        means = self.floats(size) if n_averages == 2 else None
        squares = self.floats(size) ** 2 + 0.01 if n_averages else None
        arrays = self.floats(size), self.floats(size), touched, means, squares
        return ParameterStep(width, *arrays, 0.5, 0.1, 1e-3, is_clipped, *penalties)

    def parameters(self):
        whole = self.n * self.size
        for n_averages in range(3):
            yield (
                self.parameter(self.size, max(0, whole - self.size // 2), n_averages, False),
                self.parameter(self.size, 2 * whole, n_averages, True, penalties=(0.9, 0.2)),
                self.parameter(self.size, whole, n_averages, True, is_clipped=False),
                self.parameter(self.size, whole, n_averages, False, penalties=(0.8, 0)),
            )
        if self.size == 7:  # More rows than a GPU has warps for, or the CPU parts.
            yield (self.parameter(2, 2000 * self.n, 2, True),)

    def sum_squares(self):
        for parameters in self.parameters():
            yield parameters, np.array([3.0])

    def update(self):
        totals = itertools.cycle([None, np.array([0.25]), np.array([100.0])])
        for parameters, total in zip(self.parameters(), totals, strict=False):
            yield parameters, total, 2.0, 0.9, 0.99
