import heapq
import itertools

import numpy as np
import pytest
from scipy import sparse, special

import vsmcore as vsm
from tests.lm.examples import NOUNS, TEXT, VERBS, tiny
from vsmcore import _storage
from vsmcore._cpu import split_tree_paths
from vsmcore.lm.neural import clustering


def likelihood(pairs, classes):
    members = np.eye(classes.max() + 1)[classes]
    counts = members.T @ pairs @ members
    sums = [counts, counts.sum(axis=0), counts.sum(axis=1)]
    return np.dot([1, -1, -1], [special.xlogy(x, x).sum() for x in sums])


@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_improves_the_exchange_algorithms_classes(seed):
    random = np.random.default_rng(seed)
    pairs = (
        random.geometric(0.001, (25, 25)) * (random.random((25, 25)) < 0.3)
        + np.eye(25, dtype=int) * 900
    )
    classes = clustering.brown_classes(sparse.csr_array(pairs), pairs.sum(axis=0), 5)
    assert set(classes) == set(range(5))
    for word, other in itertools.product(range(25), range(5)):
        moved = classes.copy()
        moved[word] = other
        assert len(set(moved)) < 5 or likelihood(pairs, moved) <= likelihood(pairs, classes) + 1e-5


def test_brown_classes_are_parts_of_speech():
    model = tiny(output="class", n_classes=7, epochs=1).fit(TEXT)
    classes = model._fitted.network.spec.classes
    nouns, verbs = ({classes[model.vocabulary[word]] for word in words} for words in (NOUNS, VERBS))
    assert len(nouns) == len(verbs) == 1
    assert nouns != verbs


def test_frequency_classes_follow_the_counts():
    assert clustering.frequency_classes(np.array([1, 36, 4, 1, 4]), 2).tolist() == [1, 0, 1, 1, 1]


def codes(paths):
    return [tuple(steps & 1) for steps in np.split(paths.ids, paths.offsets[1:-1])]


@pytest.mark.parametrize("spread", [0, 1])
@pytest.mark.parametrize("size", [2, 3, 500])
def test_trees_are_complete_and_shallow(size, spread):
    random = np.random.default_rng(0)
    counts = random.zipf(1.5, size).clip(max=10**6)
    learned = clustering.learned_tree(spread * random.normal(size=(size, 5)), counts)
    for paths in (learned, clustering.huffman_tree(counts)):
        assert len(set(codes(paths))) == size
        assert sum(0.5 ** len(code) for code in codes(paths)) == 1
        assert set(paths.ids) == set(range(2 * size - 2))
        assert np.diff(paths.offsets).max() < 30


def test_the_huffman_tree_is_optimal_for_counts_in_any_order():
    counts = np.random.default_rng(0).integers(1, 1000, 50)
    heap, least = sorted(counts), 0
    while len(heap) > 1:
        least += (merged := heapq.heappop(heap) + heapq.heappop(heap))
        heapq.heappush(heap, merged)
    assert clustering.huffman_tree(counts).lengths @ counts == least


def test_a_learned_tree_keeps_like_words_together():
    random = np.random.default_rng(0)
    groups = np.arange(200) % 2
    vectors = np.eye(8)[groups] + 0.1 * random.normal(size=(200, 8))
    turns = [
        code[0] for code in codes(clustering.learned_tree(vectors, random.integers(1, 9, 200)))
    ]
    assert len(set(zip(turns, groups, strict=True))) == 2


@pytest.mark.parametrize(
    ("output", "name", "value"),
    [
        ("class", "classes", 99),
        ("class", "classes", -1),
        ("tree", "tree.steps", 2**30),
        ("tree", "tree.offsets", 2**40),
        ("nce", "marker_counts", 0),
    ],
)
def test_damaged_row_numbers_never_reach_a_kernel(output, name, value, tmp_path):
    records, arrays = tiny(output=output, epochs=1).fit(TEXT)._contents()
    arrays[name] = arrays[name].copy()
    arrays[name][1] = value
    _storage.write(tmp_path / "lm.vsm", "neural-lm", records, arrays)
    with pytest.raises(vsm.DataError, match="damaged"):
        vsm.load(tmp_path / "lm.vsm")


def planted_pairs(n_words, n_groups):
    """Word w is in group w % n_groups, and comes before the first words of the next group."""
    words = np.arange(n_words).repeat(4)
    later = (words + 1) % n_groups + n_groups * np.tile(np.arange(4), n_words)
    return sparse.csr_array((np.full(len(words), 5), (words, later)), (n_words, n_words))


def test_clustering_a_large_vocabulary_takes_linear_work(monkeypatch):
    class CountingExchange(clustering.Exchange):
        def __init__(self, after, before, classes, n_classes):
            super().__init__(after, before, classes, n_classes)
            self.n_classes = n_classes

        def improve(self, words):
            trials.append(len(words) * self.n_classes)
            return super().improve(words)

    monkeypatch.setattr(clustering, "Exchange", CountingExchange)
    monkeypatch.setattr(clustering, "_LARGE_VOCABULARY", 200)
    monkeypatch.setattr(clustering, "_COARSE_CLASSES", 12)
    for n_words, n_classes in [(2500, 50), (40_000, 200)]:
        trials = []
        pairs = planted_pairs(n_words, 5)
        classes = clustering.brown_classes(pairs, pairs.sum(axis=0) + 20, n_classes)
        assert sum(trials) <= 12 * (2 * n_words + 10 * 200)
        assert 0.9 * n_classes < classes.max() + 1 == len(set(classes)) <= n_classes
        assert np.bincount(classes).max() < 1.5 * n_words / n_classes
        for number in set(classes):
            assert len(set(np.flatnonzero(classes == number) % 5)) == 1


@pytest.mark.parametrize(
    ("output", "stages"),
    [("class", ["counting neighbours", "clustering"]), ("tree", ["factorising", "the tree"])],
)
def test_the_set_up_shows_progress(output, stages, capsys):
    tiny(output=output, epochs=1).fit(TEXT, progress=True)
    shown = capsys.readouterr().err
    assert all(stage in shown for stage in stages)


def test_building_a_tree_reports_its_progress_and_can_be_interrupted():
    vectors = np.random.default_rng(0).normal(size=(20_000, 2)).astype("f4")
    shares = []
    split_tree_paths(vectors, np.ones(len(vectors)), shares.append)
    assert shares == sorted(shares)
    assert 0 < shares[0] < 0.1 < 0.9 < shares[-1] < 1.001

    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        split_tree_paths(vectors, np.ones(len(vectors)), interrupt)
