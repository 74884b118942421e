"""L-BFGS over all of a network's parameters, by SciPy."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vsmcore.nn.parameters import Parameters

_STEPS = 10


def improve(
    parameters: Parameters, whole_pass: Callable[[], tuple[float, int]], l2: float
) -> float:
    """Takes a few steps, and returns the mean loss after them. If it fails, nothing changes.

    `whole_pass` adds to the gradients, and returns the summed loss and the number of examples.
    """
    from scipy.optimize import minimize

    before = {name: value.copy() for name, value in parameters.on_host().items()}
    sizes = [value.size for value in before.values()]
    penalties = np.repeat([l2 if parameter.is_penalized else 0 for parameter in parameters], sizes)

    def move_to(point: NDArray[np.float64]) -> None:
        parts = zip(before.items(), np.split(point, np.cumsum(sizes)[:-1]), strict=True)
        parameters.assign({name: part.reshape(old.shape) for (name, old), part in parts})

    def objective(point: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        move_to(point)
        for parameter in parameters:
            parameter.drop_gradient()
        loss, count = whole_pass()
        gradients = [
            parameters.device.to_host(parameter.gradient).ravel() for parameter in parameters
        ]
        penalty_gradient = penalties * point
        value = loss / count + penalty_gradient @ point / 2
        return value, np.concatenate(gradients) / count + penalty_gradient

    start = np.concatenate([value.ravel() for value in before.values()], dtype=np.float64)
    try:
        result = minimize(
            objective, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
        )
        move_to(result.x)
    except BaseException:
        parameters.assign(before)
        raise
    return float(result.fun - penalties * result.x @ result.x / 2)
