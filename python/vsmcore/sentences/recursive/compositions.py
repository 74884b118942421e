"""How two children make a parent. A node's row is its vector, and then any more that it needs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array
from vsmcore.nn import layers
from vsmcore.nn.layers import Backward, Context
from vsmcore.nn.parameters import Initializer, Parameters, constant, for_inputs, uniform
from vsmcore.nn.tables import EmbeddingTable, embedding
from vsmcore.sentences.recursive.settings import RecursiveSettings

_CONTEXT = Context()  # Nothing here is random.


class Plain:
    """g(W [a; b] + bias)"""

    def __init__(self, parameters: Parameters, dim: int, settings: RecursiveSettings) -> None:
        self._dim = dim
        self._xp = parameters.device.xp
        device = parameters.device
        initializer = _near_average if settings.initialization == "average" else for_inputs(2 * dim)
        self._mix = layers.product(
            parameters.device,
            parameters.add("compose.weights", (2 * dim, dim), initializer),
            parameters.add("compose.bias", (dim,), constant(0), penalized=False),
        )
        self._finish = layers.activation(device, settings.activation)
        if settings.reconstruction:  # Otherwise an autoencoder would shrink its nodes to zero.
            self._finish = layers.chain([self._finish, layers.unit_length(device)])

    def word_rows(self, vectors: Array, ids: Array) -> tuple[Array, Backward]:
        return vectors, lambda gradient: gradient

    def __call__(self, children: Array, categories: Array | None) -> tuple[Array, Backward]:
        sums, sums_backward = self._sums(children, categories)
        parents, backward = self._finish(sums, _CONTEXT)
        return parents, lambda gradient: sums_backward(backward(gradient))

    def _sums(self, children: Array, categories: Array | None) -> tuple[Array, Backward]:
        return self._mix(children, _CONTEXT)


class Untied(Plain):
    """W is the shared matrix plus one for the children's categories (Socher et al. 2013a).

    Pair 0 stands for those that training never met, so its matrix stays zero.
    """

    def __init__(
        self, parameters: Parameters, dim: int, settings: RecursiveSettings, n_pairs: int
    ) -> None:
        super().__init__(parameters, dim, settings)
        self._matrices = embedding(
            EmbeddingTable(
                parameters, "compose.categories", n_pairs + 1, 2 * dim * dim, constant(0)
            )
        )

    def _sums(self, children: Array, categories: Array | None) -> tuple[Array, Backward]:
        assert categories is not None  # Only trees that come parsed are composed this way.
        shared, shared_backward = self._mix(children, _CONTEXT)
        matrices, table_backward = self._matrices(categories, _CONTEXT)
        untied, untied_backward = _batched_product(
            children, matrices.reshape(-1, 2 * self._dim, self._dim)
        )

        def backward(gradient: Array) -> Array:
            to_children, to_matrices = untied_backward(gradient)
            table_backward(to_matrices.reshape(matrices.shape))
            through_shared: Array = shared_backward(gradient)
            return to_children + through_shared

        return shared + untied, backward


class Tensor(Plain):
    """Adds [a; b]' V [a; b] (Socher et al. 2013b).

    V is learned times the dimension. Otherwise its many steps at once would swamp those of W.
    """

    def __init__(self, parameters: Parameters, dim: int, settings: RecursiveSettings) -> None:
        super().__init__(parameters, dim, settings)
        tensor = parameters.add("compose.tensor", (2 * dim, 2 * dim * dim), uniform(0.1))
        self._half_product = layers.product(parameters.device, tensor)

    def _sums(self, children: Array, categories: Array | None) -> tuple[Array, Backward]:
        linear, linear_backward = self._mix(children, _CONTEXT)
        matrices, half_backward = self._half_product(children, _CONTEXT)
        square, square_backward = _batched_product(
            children, matrices.reshape(-1, 2 * self._dim, self._dim)
        )

        def backward(gradient: Array) -> Array:
            to_children, to_matrices = square_backward(gradient / self._dim)
            through_half: Array = half_backward(to_matrices.reshape(matrices.shape))
            through_linear: Array = linear_backward(gradient)
            return to_children + through_half + through_linear

        return linear + square / self._dim, backward


class MatrixVector(Plain):
    """Each child's matrix changes the other's vector, and they mix too (Socher et al. 2012).

    A word's matrix is the identity and a parent's is its children's mean, plus what is learned
    over the dimension. At full scale, a few steps would make products explode up a deep tree.
    """

    def __init__(
        self, parameters: Parameters, dim: int, settings: RecursiveSettings, n_words: int
    ) -> None:
        super().__init__(parameters, dim, settings)
        self._matrices = embedding(
            EmbeddingTable(parameters, "input.matrices", n_words, dim**2, constant(0))
        )
        self._mix_matrices = layers.product(
            parameters.device, parameters.add("compose.matrices", (2 * dim, dim), constant(0))
        )
        self._identity = self._xp.asarray(np.eye(dim, dtype=np.float32).ravel())

    def word_rows(self, vectors: Array, ids: Array) -> tuple[Array, Backward]:
        matrices, table_backward = self._matrices(ids, _CONTEXT)

        def backward(gradient: Array) -> Array:
            table_backward(gradient[:, self._dim :] / self._dim)
            return gradient[:, : self._dim].copy()

        rows = self._xp.concatenate([vectors, matrices / self._dim + self._identity], axis=1)
        return rows, backward

    def __call__(self, children: Array, categories: Array | None) -> tuple[Array, Backward]:
        dim = self._dim
        xp = self._xp
        rows = children.reshape(-1, 2, 1 + dim, dim)
        changed, change_backward = _batched_product(rows[:, :, 0], rows[:, ::-1, 1:])
        vectors, vectors_backward = super().__call__(changed.reshape(-1, 2 * dim), categories)
        side_by_side = rows[:, :, 1:].transpose(0, 2, 1, 3).reshape(-1, 2 * dim)
        mixed, matrices_backward = self._mix_matrices(side_by_side, _CONTEXT)
        matrices = (side_by_side[:, :dim] + side_by_side[:, dim:]) / 2 + mixed / dim

        def backward(gradient: Array) -> Array:
            to_rows = xp.empty_like(rows)
            to_changed = vectors_backward(gradient[:, :dim].copy())
            to_rows[:, :, 0], to_rows[:, ::-1, 1:] = change_backward(to_changed.reshape(-1, 2, dim))
            to_matrices = gradient[:, dim:].reshape(-1, dim)
            to_sides = matrices_backward(to_matrices / dim).reshape(-1, 2, dim)
            to_sides += to_matrices[:, None] / 2
            to_rows[:, :, 1:] += to_sides.reshape(-1, dim, 2, dim).transpose(0, 2, 1, 3)
            return to_rows

        return xp.concatenate([vectors, matrices.reshape(-1, dim * dim)], axis=1), backward


def _batched_product(
    vectors: Array, matrices: Array
) -> tuple[Array, Callable[[Array], tuple[Array, Array]]]:
    """Each vector times its own matrix. The backward pass returns the gradients of both."""

    def backward(gradient: Array) -> tuple[Array, Array]:
        return (matrices @ gradient[..., None])[..., 0], vectors[..., None] * gradient[..., None, :]

    return (vectors[..., None, :] @ matrices)[..., 0, :], backward


def _near_average(random: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.floating]:
    noise: Initializer = uniform(0.1 * shape[0] ** -0.5)
    return np.vstack([np.eye(shape[1])] * 2) / 2 + noise(random, shape)
