import numpy as np
import pytest


def check_gradient(loss, values, gradient, name=""):
    """Compares `gradient` with how `loss()` changes as `values` move in random directions."""
    random, start, step = np.random.default_rng(0), values.copy(), 1e-6
    for _ in range(2):
        direction, ends = random.normal(size=values.shape), []
        for sign in (1, -1):
            values[...] = start + sign * step * direction
            ends.append(loss())
        values[...] = start
        slope = (ends[0] - ends[1]) / (2 * step)
        assert slope == pytest.approx((gradient * direction).sum(), rel=1e-5, abs=1e-7), name
        assert values.size == 0 or abs(slope) > 1e-6, f"{name} has no effect"
