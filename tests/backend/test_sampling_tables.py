import heapq

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from vsmcore._cpu import alias_table, draw_from_alias_table, huffman_paths
from vsmcore.words.spec import noise_probabilities

counts_in_order = st.lists(st.integers(1, 2**40), min_size=2, max_size=60).map(
    lambda counts: np.array(sorted(counts, reverse=True))
)


@pytest.mark.parametrize("n_words", [2, 3, 100, 5000])
def test_draws_pass_a_chi_squared_test(n_words):
    counts = 10**6 // np.arange(1, n_words + 1)
    draws = draw_from_alias_table(alias_table(noise_probabilities(counts, 0.75)), 1, 2_000_000)
    observed = np.bincount(draws, minlength=n_words)

    def p_value(power):
        return chisquare(observed, counts**power / (counts**power).sum() * len(draws)).pvalue

    assert p_value(0.75) > 0.001
    assert p_value(0.72) < 1e-9


@given(counts_in_order)
def test_an_alias_table_holds_its_distribution(counts):
    thresholds, aliases = alias_table(counts.astype(np.float64)).T
    own = thresholds / 2**32
    held = (own + np.bincount(aliases, 1 - own, len(counts))) / len(counts)
    np.testing.assert_allclose(held, counts / counts.sum(), atol=1e-9)


@given(counts_in_order)
def test_huffman_paths_are_the_shortest_possible(counts):
    heap, least = sorted(counts.tolist()), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        least += merged
    offsets, _ = huffman_paths(counts)
    assert np.diff(offsets) @ counts == least


@given(counts_in_order)
def test_the_probabilities_of_a_tree_sum_to_one(counts):
    offsets, steps = huffman_paths(counts)
    right = np.random.default_rng(0).random(len(counts) - 1)[steps // 2]
    turns = np.where(steps % 2, right, 1 - right)
    assert np.multiply.reduceat(turns, offsets[:-1]).sum() == pytest.approx(1)
