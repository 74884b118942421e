import numpy as np
import pytest

from vsmcore.backend.word2vec_job import Weights
from vsmcore.distributed import combining
from vsmcore.distributed.balancing import balanced
from vsmcore.distributed.combining import Changes


@pytest.mark.parametrize("n", [1, 2, 32])
def test_it_is_exact_for_a_quadratic_loss(n):
    """One direction is stiff, where a sum overshoots, and one is slack, where a mean lags."""
    random = np.random.default_rng(0)
    partners = (
        random.normal(size=(500, 3)) * [3, 0.3, 0.03] @ np.linalg.qr(random.random((3, 3)))[0]
    )
    step, start = np.eye(3) - 1e-4 * partners.T @ partners / 500, np.ones(3)
    alone, in_turn = (np.linalg.matrix_power(step, k) @ start - start for k in (5000, 5000 * n))
    total, n_replicas = combining._sum_of([Changes(np.array([7]), alone[None].astype("f4"))] * n)
    found = combining._in_turn(total.values, n_replicas, np.float32([0.5 * n]), partners)
    np.testing.assert_allclose(found[0], in_turn, rtol=2e-3, atol=1e-4)


def test_a_row_that_one_replica_changed_keeps_its_change():
    parts = [Changes(np.array(ranks), np.ones((2, 1), "f4")) for ranks in ([0, 5], [0, 2])]
    total, n_replicas = combining._sum_of(parts)
    found = combining._in_turn(total.values, n_replicas, np.full(3, 1e3, "f4"), np.ones((1, 1)))
    assert (total.ranks.tolist(), found.ravel().tolist()) == ([0, 2, 5], [1, 1, 1])


@pytest.mark.parametrize("n_rows", [3, 400])
def test_balancing_evens_all_but_the_widest_axis_and_keeps_products(n_rows):
    inputs, outputs = np.random.default_rng(0).normal(size=(2, n_rows, 5)).astype("f4")
    inputs[:, 0] *= 5
    even = balanced(Weights(inputs, outputs))
    np.testing.assert_allclose(even.input @ even.output.T, inputs @ outputs.T, atol=1e-3)
    excess = (even.output.T @ even.output - even.input.T @ even.input) / n_rows
    widest = np.linalg.norm(inputs @ outputs.T, 2) / n_rows
    expected = [0, 0, 0, 0, (4 - 1 / 4) * widest]
    np.testing.assert_allclose(np.linalg.eigvalsh(excess), expected, rtol=0.01, atol=0.05)
