"""The numbers that a network learns, by name, on one device."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore.backend import Array, ArrayModule, Device
from vsmcore.backend.memory import aligned_zeros, require_memory
from vsmcore.backend.nn_kernels import BIAS_LINE

Shape = tuple[int, ...]
Initializer = Callable[[np.random.Generator, Shape], NDArray[np.floating] | float]
SavedValues = Callable[[str, Shape], NDArray[np.float32]]


class Parameter:
    """A sparse one is a table, and a step visits only its rows that are marked in `touched`.

    The rows of a sparse vector are runs of `BIAS_LINE` numbers. With an `adagrad_rate` a parameter
    is always trained by AdaGrad at that rate. See `Optimizer`.
    """

    def __init__(
        self,
        xp: ArrayModule,
        value: Array,
        sparse: bool,
        penalized: bool,
        adagrad_rate: float | None,
    ) -> None:
        self._xp = xp
        self.value = value
        self.is_sparse = sparse
        self.is_penalized = penalized
        self.adagrad_rate = adagrad_rate
        self.rate_factor = 1.0  # Of the optimiser's learning rate.

    @cached_property
    def gradient(self) -> Array:
        """Of the sum of a batch's losses."""
        zeros: Array = aligned_zeros(self._xp, self.value.shape, self.value.dtype)
        return zeros

    @cached_property
    def touched(self) -> Array:
        size = len(self.value)
        return self._xp.zeros(size if self.value.ndim > 1 else -(-size // BIAS_LINE), bool)

    @property
    def row_size(self) -> int:
        return self.value.shape[1] if self.value.ndim > 1 else BIAS_LINE

    def drop_gradient(self) -> None:
        for name in ("gradient", "touched"):
            vars(self).pop(name, None)


class Parameters:
    """Gives layers their parameters: new ones from a seed, or `saved` ones."""

    def __init__(self, device: Device, seed: int, saved: SavedValues | None = None) -> None:
        self.device = device
        self.batch_scale = 1  # A task multiplies its default batch by this. See `TrainerState`.
        self.are_training = False  # While they are, nothing that is made from them may be kept.
        self.by_name: dict[str, Parameter] = {}
        self._random = np.random.default_rng(seed)
        self._saved = saved
        self._size = 0

    def add(
        self,
        name: str,
        shape: Shape,
        initial: Initializer,
        *,
        sparse: bool = False,
        penalized: bool = True,
        adagrad_rate: float | None = None,
    ) -> Parameter:
        if self._saved:
            value = self._saved(name, shape)
        else:
            self._size += math.prod(shape)
            # The host holds gradients and an optimiser's state too, unless a GPU does.
            copies = 3 if self.device.name == "cpu" else 1
            require_memory(4 * copies * self._size, "the model", "use smaller sizes or fewer words")
            value = aligned_zeros(np, shape)
            value[...] = initial(self._random, shape)
        xp = self.device.xp
        self.by_name[name] = Parameter(
            xp, self.device.upload(value), sparse, penalized, adagrad_rate
        )
        return self.by_name[name]

    def __iter__(self) -> Iterator[Parameter]:
        return iter(self.by_name.values())

    def on_host(self) -> dict[str, NDArray[np.float32]]:
        """On the CPU these are the live arrays."""
        return {
            name: self.device.to_host(parameter.value) for name, parameter in self.by_name.items()
        }

    def assign(self, values: Mapping[str, NDArray[np.floating]]) -> None:
        for name, parameter in self.by_name.items():
            parameter.value[...] = self.device.upload(values[name])


def constant(values: NDArray[np.floating] | float) -> Initializer:
    return lambda random, shape: values


def uniform(bound: float) -> Initializer:
    return lambda random, shape: (random.random(shape, np.float32) - 0.5) * (2 * bound)


def for_inputs(n_inputs: int) -> Initializer:
    return uniform(max(n_inputs, 1) ** -0.5)
