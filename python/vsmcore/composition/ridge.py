"""Ridge regression, with its strength chosen by generalised cross-validation."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._settings import Settings, setting
from vsmcore.backend.memory import require_memory

_STRENGTHS = np.logspace(-10, 3, 131)  # Times the mean squared singular value.


class RidgeSettings(Settings):
    ridge: float | None = setting(
        None,
        "The L2 penalty of the ridge regression. Default: chosen by generalised cross-validation.",
        at_least=0,
    )
    intercept: bool = setting(True, "Also fit an intercept, which is not penalised.")


def regress(inputs: NDArray[Any], targets: NDArray[Any], settings: RidgeSettings) -> NDArray[Any]:
    """Weights for `with_one(inputs)`. Without an intercept, their last row is zero."""
    size = f"a map from {inputs.shape[1]:,} numbers to {targets.shape[1]:,}"
    require_memory(16 * inputs.shape[1] * targets.shape[1], size, "use vectors of fewer dimensions")
    inputs = inputs.astype(np.float64)
    targets = targets.astype(np.float64)
    if settings.intercept:
        input_mean = inputs.mean(axis=0)
        target_mean = targets.mean(axis=0)
        n_free = len(inputs) - 1
    else:
        input_mean = np.zeros(inputs.shape[1])
        target_mean = np.zeros(targets.shape[1])
        n_free = len(inputs)
    targets -= target_mean
    left, values, right = np.linalg.svd(inputs - input_mean, full_matrices=False)
    rank = np.count_nonzero(values > 1e-6 * np.linalg.norm(inputs))  # The inputs were float32.
    left, values, right = left[:, :rank], values[:rank], right[:rank]  # The truncated SVD.
    explained = left.T @ targets
    strength = settings.ridge
    if strength is None:
        n_spare = n_free - len(values)
        unexplained = float(((targets - left @ explained) ** 2).sum()) if n_spare else 0.0
        strength = _best_strength(values**2, (explained**2).sum(axis=1), unexplained, n_spare)
    weights = (right.T * (values / (values**2 + strength))) @ explained
    return np.vstack([weights, target_mean - input_mean @ weights]).astype(np.float32)


def with_one(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.hstack([vectors, np.ones((len(vectors), 1), vectors.dtype)])


def _best_strength(
    squares: NDArray[Any], explained: NDArray[Any], unexplained: float, n_spare: int
) -> float:
    """The least residual over its squared degrees of freedom (Golub, Heath and Wahba 1979)."""
    if not len(squares):
        return 0.0
    strengths = _STRENGTHS[:, None] * squares.mean()
    shrunk = strengths / (squares + strengths)
    scores = (unexplained + shrunk**2 @ explained) / (n_spare + shrunk.sum(axis=1)) ** 2
    return float(strengths[scores.argmin(), 0])
