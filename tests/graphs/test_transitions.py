"""The frequencies of steps against their exact probabilities."""

import numpy as np
import pytest
import scipy.sparse
import scipy.stats

import vsmcore as vsm

BIASES = [(1, 1), (0.5, 2), (4, 0.25), (0.1, 1), (5, 1), (0.01, 0.05), (300, 100), (1e9, 1e-9)]
BIASES += [(1e-9, 1e9), (1e9, 1e9)]


def random_adjacency(n_nodes, density, directed, weighted):
    """With self-loops, a leaf, and a node that is joined to all the others."""
    random = np.random.default_rng(0)
    matrix = (random.random((n_nodes, n_nodes)) < density).astype(float)
    matrix[-1] = matrix[:, -1] = 0
    matrix[0] = matrix[:, 0] = 1
    if weighted:
        matrix *= random.lognormal(size=matrix.shape)
    return matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T


def exact_step(matrix, previous, current, p, q):
    """Grover and Leskovec (2016), section 3.2.2."""
    biases = np.where(matrix[previous] > 0, 1, 1 / q)
    biases[previous] = 1 / p
    return matrix[current] * biases / (matrix[current] @ biases)


def as_rows(corpus):
    return np.array(corpus.vocabulary.keys)[corpus.ids].reshape(len(corpus), -1)


def assert_drawn_from(counts, probabilities):
    """Each row is a multinomial. Seeds are fixed, and a right sampler fails once in 10,000."""
    totals = np.broadcast_to(counts.sum(1, keepdims=True), counts.shape)
    assert not counts[probabilities == 0].any()
    binomial = scipy.stats.binom(totals, probabilities.clip(0, 1))
    tails = np.minimum(binomial.cdf(counts), binomial.sf(counts - 1))
    assert tails.min() > 1e-5 / counts.size
    expected = totals * probabilities
    is_large = expected > 10
    statistic = ((counts - expected)[is_large] ** 2 / expected[is_large]).sum()
    assert statistic < scipy.stats.chi2(is_large.sum()).isf(1e-5)


def assert_exact(matrix, corpus, p, q):
    walks = as_rows(corpus)
    size = len(matrix)
    first_steps = np.zeros((size, size))
    np.add.at(first_steps, (walks[:, 0], walks[:, 1]), 1)
    assert_drawn_from(first_steps, matrix / matrix.sum(1, keepdims=True))
    pairs, rows = np.unique(walks[:, :-2] * size + walks[:, 1:-1], return_inverse=True)
    counts = np.zeros((len(pairs), size))
    np.add.at(counts, (rows.ravel(), walks[:, 2:].ravel()), 1)
    exact = [exact_step(matrix, *divmod(pair, size), p, q) for pair in pairs]
    assert_drawn_from(counts, np.array(exact))


@pytest.mark.parametrize(("p", "q"), BIASES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_steps_have_their_exact_probabilities(directed, weighted, p, q):
    matrix = random_adjacency(9, 0.4, directed, weighted)
    corpus = vsm.Corpus.from_graph(scipy.sparse.csr_array(matrix), 3000, 12, p, q)
    assert_exact(matrix, corpus, p, q)


def test_the_check_notices_a_small_error():
    matrix = random_adjacency(9, 0.4, False, False)
    corpus = vsm.Corpus.from_graph(scipy.sparse.csr_array(matrix), 3000, 12, p=0.5, q=2)
    with pytest.raises(AssertionError):
        assert_exact(matrix, corpus, 0.5, 2.2)


def test_neighbours_that_share_a_bucket_are_all_found():
    """Multiples of a Fibonacci number get nearly the same hash, so most overflow."""
    matrix = random_adjacency(14, 0.8, False, False)
    sources, targets = np.nonzero(matrix)
    spread = scipy.sparse.coo_array((matrix[sources, targets], (sources * 233, targets * 233)))
    walks = [walk for walk in vsm.Corpus.from_graph(spread, 60, 400, 1, 3) if len(walk) > 1]
    assert_exact(matrix, vsm.Corpus.from_ids(np.array(walks) // 233), 1, 3)


@pytest.mark.parametrize("weight", [1, 3])
def test_walks_that_circle_between_two_hubs(weight):
    """Hubs 0 and 1 share the neighbours 2 and 3, and nearly every step must find one of those."""
    leaves = np.arange(4, 4004)
    edges = [(0, 1, 1), (0, 2, 1), (1, 2, 1), (0, 3, weight), (1, 3, weight)]
    edges += [(leaf % 2, leaf, 1) for leaf in leaves]
    corpus = vsm.Corpus.from_graph(edges, 4, 30, p=1e12, q=1e9, weighted=weight > 1)
    walks = as_rows(corpus)
    onward = walks[:, 2:][walks[:, :-2] + walks[:, 1:-1] == 1]
    assert len(onward) > 100
    assert set(onward) == {2, 3}
    counts = np.bincount(onward)[None, 2:]
    assert_drawn_from(counts, np.array([[1, weight]]) / (1 + weight))


def test_a_hub_costs_nothing_next_to_a_leaf():
    """A scan of the hub's edges at each step would read 10**11 of them."""
    leaves = np.arange(1, 200_001)
    star = np.stack([0 * leaves, leaves], 1)
    walks = as_rows(vsm.Corpus.from_graph(star, walks=1, length=7, p=1, q=len(leaves) - 1))
    at_hub = walks[:, 1:-1] == 0
    n_back = np.count_nonzero((walks[:, :-2] == walks[:, 2:])[at_hub])
    assert_drawn_from(np.array([[n_back, at_hub.sum() - n_back]]), np.array([[0.5, 0.5]]))


@pytest.mark.parametrize("scale", [1e-320, 1e308])
def test_only_the_ratios_of_weights_matter(scale):
    edges = [(0, 1, scale), (0, 1, scale), (0, 2, scale), (1, 2, scale)]
    matrix = np.array([[0, 2, 1], [2, 0, 1], [1, 1, 0]], float)
    assert_exact(matrix, vsm.Corpus.from_graph(edges, 1000, 10, p=0.5), 0.5, 1)


def test_the_smallest_and_largest_biases():
    square = [(0, 1), (1, 2), (2, 3), (3, 0)]
    back = as_rows(vsm.Corpus.from_graph(square, p=5e-324, q=1e308))
    assert (back[:, :-2] == back[:, 2:]).all()
    onward = as_rows(vsm.Corpus.from_graph(square, p=1e308, q=5e-324))
    assert (onward[:, :-2] != onward[:, 2:]).all()
