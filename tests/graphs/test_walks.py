import itertools
import mmap
import signal

import numpy as np
import pytest

import vsmcore as vsm
from vsmcore import _cpu
from vsmcore.text.graphs import walks as walking

TRIANGLE = [("a", "b"), ("b", "c"), ("c", "a")]


def random_edges(n_nodes, n_edges):
    return np.random.default_rng(0).integers(n_nodes, size=(n_edges, 2))


def test_each_round_starts_from_every_node_in_an_order_of_its_own():
    ring = [(node, (node + 1) % 50) for node in range(50)]
    corpus = vsm.Corpus.from_graph(ring, walks=3, length=7)
    walks = np.array(list(corpus))
    assert walks.shape == (150, 7)
    rounds = walks[:, 0].reshape(3, 50)
    assert (np.sort(rounds) == np.arange(50)).all()
    assert len(set(map(tuple, rounds))) == 3
    assert set(np.diff(walks).ravel() % 50) == {1, 49}
    assert corpus.vocabulary.counts.tolist() == np.bincount(corpus.ids).tolist()
    assert (np.diff(corpus.vocabulary.counts) <= 0).all()


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 2), (1e4, 1e4)])
def test_a_seed_fixes_the_walks_on_any_threads(monkeypatch, p, q):
    monkeypatch.setattr(walking, "useful_threads", int)
    edges = np.column_stack([random_edges(3000, 9000), np.arange(9000) % 7 + 1])

    def walks(edges=edges, **options):
        return list(vsm.Corpus.from_graph(edges, 2, 12, p, q, **{"threads": 1} | options))

    expected = walks()
    assert walks(seed=2) != expected
    assert walks(edges[::-1, [1, 0, 2]]) == expected
    monkeypatch.setattr(walking, "_STEPS_PER_CALL", 1000)
    assert walks(threads=5) == expected


@pytest.mark.parametrize("q", [1, 2])
def test_a_walk_ends_at_a_dead_end(q):
    corpus = vsm.Corpus.from_graph([(1, 2), (2, 3), (3, 4)], 50, 3, q=q, directed=True)
    assert sorted(corpus) == sorted([[1, 2, 3], [2, 3, 4], [3, 4], [4]] * 50)


def test_an_edge_of_no_weight_is_never_taken_but_its_nodes_stay():
    corpus = vsm.Corpus.from_graph([("a", "b", 2), ("b", "c", 0)], walks=1, length=3)
    assert sorted(corpus) == [["a", "b", "a"], ["b", "a", "b"], ["c"]]


def test_a_repeated_edge_counts_once_unless_it_has_weights():
    assert list(vsm.Corpus.from_graph([*TRIANGLE, ("b", "a"), ("a", "b")])) == list(
        vsm.Corpus.from_graph(TRIANGLE)
    )
    rest = [("b", "c", 1), ("c", "a", 1)]
    assert list(vsm.Corpus.from_graph([("a", "b", 1), ("b", "a", 3), *rest])) == list(
        vsm.Corpus.from_graph([("a", "b", 4), *rest])
    )


def test_every_node_gets_a_vector_even_from_saved_walks(tmp_path):
    corpus = vsm.Corpus.from_graph([(1, 2, 1), (2, 3, 1), (3, 9, 0)], walks=1, length=3)
    corpus.save(tmp_path / "walks.vsm")
    for data in (corpus, tmp_path / "walks.vsm"):
        assert sorted(vsm.Word2Vec(dim=4).fit(data).vectors.keys) == [1, 2, 3, 9]


def test_default_vectors_find_communities():
    random = np.random.default_rng(0)
    pairs = np.array(list(itertools.combinations(range(120), 2)))
    is_inside = pairs[:, 0] // 30 == pairs[:, 1] // 30
    edges = pairs[random.random(len(pairs)) < np.where(is_inside, 0.3, 0.01)]
    vectors = vsm.Word2Vec(threads=1).fit(vsm.Corpus.from_graph(edges)).vectors
    nearest = [vectors.nearest(node, k=1)[0][0] for node in range(120)]
    assert np.mean(np.array(nearest) // 30 == np.arange(120) // 30) > 0.95


def test_many_walks_go_to_disk():
    corpus = vsm.Corpus.from_graph(random_edges(3000, 30_000))
    assert corpus.n_tokens == 3000 * 10 * 80
    assert isinstance(corpus.ids.base.obj, mmap.mmap)


@pytest.fixture
def ctrl_c_soon():
    """Its clock is the process's own, so a loaded machine makes no difference."""
    if not hasattr(signal, "setitimer"):
        pytest.skip("this system has no timer of CPU time")
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)

    def interrupt(seconds, work):
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        work()

    yield interrupt
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)


def test_ctrl_c_stops_the_walks(ctrl_c_soon):
    vsm.Corpus.from_graph(TRIANGLE)  # So that no import is interrupted.
    with pytest.raises(KeyboardInterrupt):
        ctrl_c_soon(0.05, lambda: vsm.Corpus.from_graph(TRIANGLE, walks=10**6, p=2, threads=2))


def test_ctrl_c_stops_the_building_of_a_graph(ctrl_c_soon):
    """Building would end at the last edge, with another error."""
    ends = np.zeros(1 << 26, np.int32)
    ends[-1] = 1
    with pytest.raises(KeyboardInterrupt) as stopped:
        ctrl_c_soon(0.001, lambda: _cpu.Walker(ends, None, 1, False, 1, 1, 1))
    assert stopped.value.__context__ is None


@pytest.mark.parametrize(
    "setting",
    [
        {"walks": 0},
        {"length": 1},
        {"length": 2.5},
        {"p": 0},
        {"q": -1},
        {"q": float("inf")},
        {"p": float("nan")},
        {"seed": -1},
        {"directed": "yes"},
        {"columns": ["a"]},
        {"columns": "a,a"},
    ],
    ids=str,
)
def test_settings_are_checked_before_the_graph_is_read(setting):
    with pytest.raises(vsm.SettingError, match=f"{next(iter(setting))} must be"):
        vsm.Corpus.from_graph("missing.csv", **setting)
