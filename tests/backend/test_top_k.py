"""The contract of the top-k kernels."""

import numpy as np
import pytest

from vsmcore.backend import cuda_top_k


def best_of(device, scores, scales, k, step, first_row=0):
    xp = device.xp
    with device.active():
        best_scores = xp.full((len(scores), k), -np.inf, np.float32)
        best_rows = xp.zeros((len(scores), k), np.int64)
        for start in range(0, scores.shape[1], step):
            block = xp.asarray(np.ascontiguousarray(scores[:, start : start + step]))
            factors = xp.asarray(scales[start : start + step])
            device.top_k(block, factors, first_row + start, best_scores, best_rows)
        return device.to_host(best_scores), device.to_host(best_rows)


def assert_finds_the_best(device, n_columns, k, step):
    """In order, and with ties to the lower row."""
    random = np.random.default_rng(0)
    rising, tied = np.arange(n_columns), random.integers(-3, 3, n_columns)
    scores = np.array([rising, -rising, tied, random.normal(size=n_columns)], np.float32)
    scores[3, 5::7] = np.nan
    scales = random.integers(1, 3, n_columns).astype(np.float32)
    found_scores, found_rows = best_of(device, scores, scales, k, step, first_row=2**33)
    for query, scaled in enumerate(scores * scales):
        order = np.argsort(-scaled, kind="stable")[: min(k, np.isfinite(scaled).sum())]
        np.testing.assert_array_equal(found_rows[query, : len(order)], order + 2**33)
        np.testing.assert_array_equal(found_scores[query, : len(order)], scaled[order])
        assert np.isneginf(found_scores[query, len(order) :]).all()


@pytest.mark.parametrize("n_columns", [1, 31, 33, 300, 1025, 2500])
@pytest.mark.parametrize("k", [1, 10, 129, 1100])
@pytest.mark.parametrize("step", [700, 10_000])
def test_sizes(device, n_columns, k, step):
    assert_finds_the_best(device, n_columns, k, step)


@pytest.mark.parametrize(("n_columns", "n_parts"), [(1, 3), (33, 2), (300, 9), (2500, 2)])
@pytest.mark.parametrize("k", [1, 10, 129])
@pytest.mark.parametrize("step", [200, 10_000])
def test_columns_split_over_blocks(gpu, monkeypatch, n_columns, n_parts, k, step):
    monkeypatch.setattr(cuda_top_k, "count_parts", lambda *_: n_parts)
    assert_finds_the_best(gpu, n_columns, k, step)


def test_long_rows_are_split_unasked(gpu, monkeypatch):
    monkeypatch.setattr(gpu.kernels, "top_k", None)
    assert_finds_the_best(gpu, 13_001, 5, 13_001)


@pytest.mark.parametrize(
    ("n_queries", "n_columns", "k", "n_parts"),
    [(1, 2**21, 10, 457), (512, 2**17, 10, 2), (1, 8000, 10, 1), (1, 10**6, 10**6, 1)],
)
def test_few_queries_get_many_blocks(n_queries, n_columns, k, n_parts):
    assert cuda_top_k.count_parts(n_queries, n_columns, k) == n_parts


def test_no_queries(device):
    found_scores, _ = best_of(device, np.empty((0, 9), "f4"), np.ones(9, "f4"), 3, 9)
    assert found_scores.shape == (0, 3)
