"""`nearest` with `among` and `exclude`."""

import tracemalloc

import numpy as np
import pytest
import scipy.sparse

import vsmcore as vsm
from tests.vectors.examples import assert_best, random_vectors, unit
from vsmcore.backend.cpu import Cpu
from vsmcore.backend.cuda import Cuda
from vsmcore.text.keys import Keys
from vsmcore.vectors.search import Search
from vsmcore.vectors.subwords import Hashing, Subwords

N_ROWS = 90
RANDOM = np.random.default_rng(0)
KEYS = RANDOM.permutation(N_ROWS).tolist()  # Each is also the position of another row.
MATRIX = RANDOM.uniform(0.1, 3, (N_ROWS, 16)).astype(np.float16).astype(np.float32)
DENSE = vsm.Vectors(KEYS, MATRIX)
MEASURES = ["cosine", "euclidean", "lin", "jaccard", "dice", "kl", "js"]
QUERY_ROWS = [3, 80, 3, 41]
CHOSEN_ROWS = [88, 3, 17, 17, *range(30, 70, 2), 0]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    for kind in (Cpu, Cuda):
        monkeypatch.setattr(kind, "block_floats", 100)
    monkeypatch.setattr("vsmcore.vectors.search._QUERIES_PER_BLOCK", 3)
    monkeypatch.setattr("vsmcore.vectors.sparse_search._BLOCK_ENTRIES", 100)


def assert_as_filtering_a_full_search(vectors, measure):
    keys = [KEYS[row] for row in QUERY_ROWS]
    chosen = [KEYS[row] for row in CHOSEN_ROWS]
    for queries in (keys, MATRIX[QUERY_ROWS]):
        ranked = DENSE.nearest(queries, N_ROWS, measure=measure)
        shared = [key for key, _ in ranked[0][:30]] + [1000]
        own = [[key for key, _ in ranked[n][:size]] for n, size in enumerate([7, 0, 87, 40])]
        for among, allowed in [(None, KEYS), (50, KEYS[:50]), (chosen, chosen), ([], [])]:
            for exclude, excluded in [(None, [[]] * 4), (shared, [shared] * 4), (own, own)]:
                found = vectors.nearest(queries, 5, among=among, exclude=exclude, measure=measure)
                for best, everything, without in zip(found, ranked, excluded, strict=True):
                    kept = set(allowed) - set(without)
                    expected = dict([pair for pair in everything if pair[0] in kept][:5])
                    assert [key for key, _ in best] == list(expected)
                    assert dict(best) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("form", ["dense", "float16", "sparse", "indexed"])
def test_every_measure_and_form(form, measure):
    vectors = {
        "dense": lambda: DENSE,
        "float16": lambda: DENSE.astype("float16"),
        "sparse": lambda: vsm.Vectors(KEYS, scipy.sparse.csr_array(MATRIX)),
        "indexed": DENSE.indexed,
    }[form]()
    assert_as_filtering_a_full_search(vectors, measure)


@pytest.mark.parametrize("measure", ["cosine", "euclidean"])
def test_on_a_gpu(gpu, measure, monkeypatch):
    monkeypatch.setattr(Cuda, "block_floats", 16 * 20)
    assert_as_filtering_a_full_search(DENSE.to(gpu.name), measure)


def test_against_brute_force_with_keys_in_any_container():
    cosines = unit(MATRIX) @ unit(MATRIX)[3]
    without = [3, *range(40), *range(60, N_ROWS)]
    for form in (list, tuple, set, iter, np.array):
        found = DENSE.nearest(KEYS[3], among=form(KEYS[:60]), exclude=form(KEYS[:40]))
        assert_best(found, DENSE, cosines, 10, without)
    (found,) = DENSE.nearest([KEYS[3]], among=np.int64(60), exclude=np.array([KEYS[:40]]))
    assert_best(found, DENSE, cosines, 10, without)


def test_an_integer_alone_is_a_count_and_in_a_list_is_a_key():
    vectors = vsm.Vectors([2, 1, 0], [[1, 0], [1, 1], [0, 1]])
    assert list(dict(vectors.nearest([1.0, 0.0], among=1))) == [2]
    assert list(dict(vectors.nearest([1.0, 0.0], among=[1]))) == [1]
    assert list(dict(vectors.nearest([1.0, 0.0], exclude=[0]))) == [2, 1]
    words = random_vectors(5)
    assert words.nearest("k1", exclude=["zebra"]) == words.nearest("k1")
    with pytest.raises(vsm.SettingError, match="keys are strings"):
        words.nearest("k1", exclude=[0, 2])


def test_ties_go_to_the_earlier_row_and_a_zero_vector_can_be_excluded():
    vectors = vsm.Vectors(list("abcde"), [[1], [1], [0], [1], [1]])
    assert vectors.nearest("e", among=list("dcba"), exclude=["c"]) == [(key, 1) for key in "abd"]


@pytest.mark.parametrize("measure", ["cosine", "euclidean"])
@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_query_made_of_subwords(measure, is_indexed):
    plain = random_vectors(20)
    subwords = Subwords(Hashing(3, 4, 30), None, random_vectors(30, seed=1).matrix)
    keys = Keys.of(plain.keys, vsm.Tokenizer(lowercase=True))
    vectors = vsm.Vectors._of(keys, plain.matrix, None, subwords)
    vectors = vectors.indexed() if is_indexed else vectors
    ranked = list(dict(plain.nearest(vectors["unseen"], 20, measure=measure)))
    exclude = [[ranked[0].upper(), "unseen"], []]
    found = vectors.nearest(["unseen", "k1"], 3, exclude=exclude, measure=measure)
    assert list(dict(found[0])) == ranked[1:4]
    chosen = vectors.nearest("unseen", among=ranked[:4:-1], measure=measure)
    assert list(dict(chosen)) == ranked[5:15]


def test_the_index_gives_way_only_to_queries_that_exclude_too_much(monkeypatch):
    monkeypatch.undo()
    exact = random_vectors(1500)
    ranked = [list(dict(found)) for found in exact.nearest(["k1", "k2"], 1500)]
    sizes = []
    nearest = Search.nearest

    def counted(search, queries, *rest):
        sizes.append(len(queries))
        return nearest(search, queries, *rest)

    monkeypatch.setattr(Search, "nearest", counted)
    found = exact.indexed().nearest(["k1", "k2"], exclude=[ranked[0][:200], ranked[1][:1400]])
    assert [list(dict(best)) for best in found] == [ranked[0][200:210], ranked[1][1400:1410]]
    assert sizes == [1]


def test_the_chosen_rows_are_never_copied_all_at_once(monkeypatch):
    monkeypatch.undo()
    vectors = random_vectors(10_000, dim=400)
    vectors.nearest("k0")
    tracemalloc.start()
    try:
        found = vectors.nearest("k0", among=vectors.keys[1:])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert list(dict(found)) == list(dict(vectors.nearest("k0")))
    assert peak < vectors.matrix.nbytes / 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"among": ["k1", "zebra"]}, "'zebra' is not in"),
        ({"among": [0, 1]}, "whose keys are strings"),
        ({"among": "k1"}, r"write \['k1'\]"),
        ({"among": 2.5}, "among must be a whole number"),
        ({"among": [["k1"], ["k2"]]}, "keys in among must be"),
        ({"among": np.ones(5, bool)}, "not True"),
        ({"exclude": "k1"}, r"write \['k1'\]"),
        ({"exclude": 3}, r"write \[3\]"),
        ({"exclude": [1.0]}, "not 1.0"),
        ({"exclude": ["k3", 4]}, "exclude has 4, but these vectors' keys are strings"),
        ({"exclude": [["k1"]]}, "number of queries is 2"),
        ({"exclude": [["k1"], "k2"]}, "each list in exclude"),
        ({"exclude": ["k1", ["k2"]]}, "keys in exclude must be"),
        ({"exclude": scipy.sparse.csr_array(np.eye(2, 5, dtype=int))}, "sparse"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(vsm.Error, match=message):
        random_vectors(5).nearest(["k1", "k2"], **options)


@pytest.mark.parametrize("exclude", [["2"], [["2"]], np.array(["2"]), [3, "2"]], ids=repr)
def test_strings_do_not_pass_for_unknown_integer_keys(exclude):
    vectors = vsm.Vectors([1, 2, 3], np.eye(3))
    with pytest.raises(vsm.SettingError, match="has '2', but these vectors' keys are integers"):
        vectors.nearest(1, exclude=exclude)
