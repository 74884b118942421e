"""Output layers for large vocabularies."""

import abc
import math
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor, nn

from vsmcore._cpu import alias_table, huffman_paths
from vsmcore._errors import DataError
from vsmcore._settings import checked_count
from vsmcore.backend import nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.lm.neural.clustering import frequency_classes
from vsmcore.torch.bridge import device_of, integers
from vsmcore.torch.rows import Rows


class _Output(nn.Module, abc.ABC):
    """Tables made from `counts` are not in the `state_dict`, so load it with the same counts."""

    def __init__(self, dim: int, counts: ArrayLike) -> None:
        super().__init__()
        given = np.asarray(counts, np.float64)
        if given.ndim != 1 or len(given) < 2 or not ((given > 0) & (given < np.inf)).all():
            raise DataError("counts must hold a positive number for each of two or more words")
        self.dim = checked_count("dim", dim)
        self.n_words = len(given)
        self._shares: NDArray[np.float64] = given / given.sum()

    def forward(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """A loss for each target. `hidden` has the shape of `targets`, and then `dim`."""
        words = integers("targets", targets, 0, self.n_words - 1)
        if hidden.shape != (*words.shape, self.dim):
            raise DataError(
                f"hidden must have the shape {(*words.shape, self.dim)}, not {tuple(hidden.shape)}"
            )
        flat = words.reshape(-1).to(torch.int32).contiguous()
        return self._losses(hidden.reshape(-1, self.dim), flat).reshape(words.shape)

    @abc.abstractmethod
    def log_prob(self, hidden: Tensor) -> Tensor:
        """The exact log probability of every word, along a last axis."""

    def extra_repr(self) -> str:
        return f"dim={self.dim}, n_words={self.n_words}"

    @abc.abstractmethod
    def _losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        """A loss for each row of `hidden`. The targets are int32, and have been checked."""

    def _keep(self, **arrays: NDArray[Any]) -> None:
        for name, array in arrays.items():
            self.register_buffer(name, torch.from_numpy(array), persistent=False)


class NCE(_Output):
    """Noise-contrastive estimation, against `negatives` words that are drawn by their counts.

    After `eval()`, a loss is minus the exact log probability.
    """

    def __init__(
        self, dim: int, counts: ArrayLike, negatives: int = 25, *, sparse: bool = False
    ) -> None:
        super().__init__(dim, counts)
        self.negatives = checked_count("negatives", negatives)
        self.words = Rows(dim, np.full(self.n_words, -np.log(negatives)), sparse)
        self._keep(
            # DistributedDataParallel cannot broadcast uint32.
            _noise=alias_table(self._shares).view(np.int32),
            _prior=np.log(self._shares).astype(np.float32),
            _signs=np.array([1] + [-1] * negatives, np.float32),
        )

    def log_prob(self, hidden: Tensor) -> Tensor:
        return (self.words(hidden) + self._prior).log_softmax(-1)

    def _losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        if not self.training:
            return nn.functional.nll_loss(self.log_prob(hidden), targets.long(), reduction="none")
        key = int(torch.randint(2**62, ()))
        device = device_of(hidden)
        noise = self._noise.view(torch.uint32)
        bags = Bags.of_matrix(nn_kernels.draw_noise(device, noise, targets, self.negatives, key))
        return self.words.losses(hidden, bags, nn_kernels.logistic_loss, self._signs)


class HierarchicalSoftmax(_Output):
    """A word is a path through the Huffman tree of the counts."""

    def __init__(self, dim: int, counts: ArrayLike, *, sparse: bool = False) -> None:
        super().__init__(dim, counts)
        offsets, steps = _paths_of(self._shares)
        owners = np.arange(self.n_words).repeat(np.diff(offsets))
        traffic = np.bincount(steps, self._shares[owners])
        self.nodes = Rows(dim, np.log(traffic[1::2] / traffic[::2]), sparse)
        self._longest = int(np.diff(offsets).max())
        signs = (2 * (steps & 1) - 1).astype(np.float32)
        self._keep(_offsets=offsets, _steps=steps >> 1, _signs=signs, _owners=owners)

    def log_prob(self, hidden: Tensor) -> Tensor:
        turns = nn.functional.logsigmoid(self.nodes(hidden)[..., self._steps] * self._signs)
        return turns.new_zeros(*turns.shape[:-1], self.n_words).index_add(-1, self._owners, turns)

    def _losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        bags = Bags(len(targets), self._longest, self._steps, self._offsets, targets)
        return self.nodes.losses(hidden, bags, nn_kernels.logistic_loss, self._signs)


class ClassSoftmax(_Output):
    """A softmax over classes, and then one within the class.

    `classes` has a number for each word. By default, words of similar count share a class.
    """

    def __init__(
        self, dim: int, counts: ArrayLike, classes: ArrayLike | None = None, *, sparse: bool = False
    ) -> None:
        super().__init__(dim, counts)
        given = (
            frequency_classes(self._shares, math.isqrt(self.n_words))
            if classes is None
            else np.asarray(classes)
        )
        if given.shape != (self.n_words,):
            raise DataError(f"classes must have one entry for each of {self.n_words:,} words")
        _, class_of, sizes = np.unique(given, return_inverse=True, return_counts=True)
        members = np.argsort(class_of, kind="stable")
        offsets = np.append(0, sizes.cumsum())
        shares = np.bincount(class_of, self._shares)
        places = np.argsort(members) - offsets[class_of]
        self.classes = Rows(dim, np.log(shares), sparse=False)
        self.words = Rows(dim, np.log(self._shares / shares[class_of]), sparse)
        self._sizes = sizes.tolist()
        self._keep(
            _offsets=offsets,
            _members=members.astype(np.int32),
            _class_of=class_of.astype(np.int32),
            _places=places.astype(np.int32),
        )

    def log_prob(self, hidden: Tensor) -> Tensor:
        scores = self.words(hidden)
        totals = [part.logsumexp(-1) for part in scores[..., self._members].split(self._sizes, -1)]
        shifts = self.classes(hidden).log_softmax(-1) - torch.stack(totals, -1)
        return scores + shifts[..., self._class_of]

    def _losses(self, hidden: Tensor, targets: Tensor) -> Tensor:
        classes = self._class_of[targets]
        first = nn.functional.cross_entropy(self.classes(hidden), classes.long(), reduction="none")
        bags = Bags(len(targets), max(self._sizes), self._members, self._offsets, classes)
        return first + self.words.losses(
            hidden, bags, nn_kernels.softmax_loss, self._places[targets]
        )


def _paths_of(shares: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The offsets and the steps of each word's Huffman path. The words may come in any order."""
    order = np.argsort(-shares, kind="stable")
    offsets, steps = huffman_paths((shares[order] * 2**50).astype(np.int64) + 1)
    owners = order.repeat(np.diff(offsets))
    by_word = steps[np.argsort(owners, kind="stable")].astype(np.int32)
    return np.append(0, np.bincount(owners).cumsum()), by_word
