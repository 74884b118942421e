"""The kernels of neural models, on any device. csrc/nn/ says what each computes.

Arrays must be contiguous, and the device active. Results have the type of the floats given.
"""

from typing import NamedTuple

import numpy as np

from vsmcore._ragged import Ragged
from vsmcore.backend.array import Array
from vsmcore.backend.device import Device

DIRECT_LINE = 16
BIAS_LINE = 16
ACTIVATIONS = ("tanh", "sigmoid", "relu", "none")


class Bags(NamedTuple):
    """Some rows of a table for each of `n` examples. None has more than `width`."""

    n: int
    width: int
    items: Array | None = None  # None stands for all the rows.
    offsets: Array | None = None
    chosen: Array | None = None

    @classmethod
    def of_matrix(cls, items: Array) -> "Bags":
        return cls(items.shape[0], items.shape[1], items)

    @classmethod
    def of_ragged(cls, device: Device, lists: Ragged) -> "Bags":
        """Copies the lists to the device. `take` then chooses among them."""
        items = device.upload(np.asarray(lists.ids, np.int32))
        offsets = device.upload(np.asarray(lists.offsets, np.int64))
        return cls(0, int(lists.lengths.max(initial=0)), items, offsets)

    @classmethod
    def of_all(cls, device: Device, lists: Ragged) -> "Bags":
        """A bag for each of the lists, in order."""
        return cls.of_ragged(device, lists).take(device.xp.arange(len(lists), dtype=np.int32))

    def take(self, chosen: Array) -> "Bags":
        return self._replace(n=len(chosen), chosen=chosen)


class DropoutMask(NamedTuple):
    """With a `period`, rows that are so far apart lose the same units."""

    rate: float = 0.0
    key: int = 0
    period: int = 0


class OutputArrays(NamedTuple):
    """As `OutputJob` in csrc/nn/outputs.h."""

    table: Array
    scores: Array
    has_direct: bool
    bias: Array
    hidden: Array
    losses: Array
    bias_gradient: Array | None = None
    bias_touched: Array | None = None
    table_gradient: Array | None = None
    touched: Array | None = None
    to_hidden: Array | None = None


def score_rows(device: Device, bags: Bags, table: Array, bias: Array, inputs: Array) -> Array:
    scores = device.xp.empty((bags.n, bags.width), table.dtype)
    device.run("score_rows", bags, table, bias, inputs, scores)
    return scores


def sum_rows(device: Device, bags: Bags, table: Array, weights: Array | None = None) -> Array:
    sums = device.xp.empty((bags.n, table.shape[1]), table.dtype)
    device.run("sum_rows", bags, table, weights, sums)
    return sums


def spread_rows(
    device: Device,
    bags: Bags,
    sources: Array,
    table: Array,
    touched: Array,
    weights: Array | None = None,
    bias: Array | None = None,
) -> None:
    device.run("spread_rows", bags, table, sources, weights, bias, touched)


def marks_of(device: Device, bags: Bags, n_rows: int) -> Array:
    """Whether any bag holds each row."""
    xp = device.xp
    marks = xp.zeros(n_rows, bool)
    spread_rows(device, bags, xp.empty((bags.n, 0), "f4"), xp.empty((n_rows, 0), "f4"), marks)
    return marks


def softmax_loss(
    device: Device, bags: Bags, scores: Array, targets: Array, bias: Array | None = None
) -> Array:
    """Leaves the gradient in `scores`."""
    losses = device.xp.empty(bags.n, scores.dtype)
    device.run("softmax_loss", bags, bias, targets, scores, losses)
    return losses


def logistic_loss(device: Device, bags: Bags, scores: Array, signs: Array) -> Array:
    """Leaves the gradient in `scores`."""
    losses = device.xp.empty(bags.n, scores.dtype)
    device.run("logistic_loss", bags, signs, scores, losses)
    return losses


def draw_noise(device: Device, alias_table: Array, targets: Array, count: int, key: int) -> Array:
    """A row for each target: itself, and then `count` draws."""
    candidates = device.xp.empty((len(targets), 1 + count), np.int32)
    device.run("draw_noise", alias_table, candidates, key, targets)
    return candidates


def dropout(device: Device, values: Array, mask: DropoutMask) -> Array:
    thinned = device.xp.empty(values.shape, values.dtype)
    device.run("dropout", mask, thinned, None, values)
    return thinned


def matmul(device: Device, left: Array, right: Array, bias: Array | None = None) -> Array:
    """In place of `@`, whose BLAS has threads of its own. Either factor may be transposed."""
    product = device.xp.empty((left.shape[0], right.shape[1]), left.dtype)
    device.matmul(left, right, bias, product, False)
    return product


def add_matmul(device: Device, total: Array, left: Array, right: Array) -> None:
    device.matmul(left, right, None, total, True)
