"""The same calls, through gensim and through vsmcore."""

import copy
import io
import math
import pickle
import types

import gensim.models
import numpy as np
import pytest

import vsmcore as vsm
from vsmcore.compat import gensim as compat

KEYS = [*(f"w{row}" for row in range(59)), "W3"]
MATRIX = np.random.default_rng(0).normal(size=(60, 6)).astype(np.float32)
PROBE = np.arange(6, dtype=np.float32)
NAMES = {"SimpleNamespace": types.SimpleNamespace}
KINDS = gensim.models.KeyedVectors, compat.KeyedVectors


@pytest.fixture
def both():
    pair = [kind(6) for kind in KINDS]
    for vectors in pair:
        vectors.add_vectors(KEYS, MATRIX)
    return pair


def assert_alike(theirs, ours):
    if isinstance(theirs, list | tuple):
        assert len(theirs) == len(ours)
        for pair in zip(theirs, ours, strict=True):
            assert_alike(*pair)
    elif isinstance(theirs, str | dict | bool):
        assert ours == theirs
    else:
        np.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=2e-6)


@pytest.mark.parametrize(
    "call",
    [
        "wv['w1'], wv[['w1', 'w7']], wv[3], len(wv), 'w1' in wv, 'x' in wv, 3 in wv",
        "wv.key_to_index, wv.index_to_key, wv.vectors, wv.vector_size",
        "wv.get_index('w4'), wv.get_index('x', -1), wv.get_vector('w4', norm=True)",
        "wv.get_normed_vectors()",
        "wv.most_similar('w1')",
        "wv.most_similar(['w1', 'w2'], ['w3'], topn=3)",
        "wv.most_similar(negative='w3', topn=100)",
        "wv.most_similar([('w1', 2.0), PROBE], [('w2', 0.5)])",
        "wv.most_similar('w1', topn=None), wv.most_similar('w1', topn=0)",
        "wv.most_similar('w50', restrict_vocab=20), wv.most_similar('w5', restrict_vocab=20)",
        "wv.most_similar('w15', clip_start=10, clip_end=30)",
        "wv.most_similar_cosmul(['w1', 'w2'], ['w3'], topn=5), wv.most_similar_cosmul('w1')",
        "wv.similar_by_vector(PROBE, 4), wv.similar_by_word('w2'), wv.similar_by_key('w2', 2, 9)",
        "wv.similarity('w1', 'w2'), wv.distance('w1', 'w2')",
        "wv.n_similarity(['w1', 'w2', 'x'], ['w3'])",
        "wv.doesnt_match(['w1', 'w2', 'x', 'w3', 'w4'])",
        "wv.get_mean_vector(['w1', 'x', 'w2'])",
        "wv.get_mean_vector(['w1', 'w2'], [1, -3], pre_normalize=False, post_normalize=True)",
        "wv.add_vectors(['w1', 'z'], [PROBE, -PROBE]) or wv.vectors, wv.most_similar('z')",
        "wv.add_vectors(['w1', 'z'], np.array([PROBE, -PROBE]), replace=True) or wv.vectors",
        "wv.__setitem__('w2', PROBE) or wv['w2']",
        "wv.most_similar(['w1', 'w2'], topn=np.uint8(5))",
        "wv.distances('w1'), wv.distances(PROBE, ['w2', 'w3'])",
        "wv.cosine_similarities(PROBE, wv.vectors)",
        "wv.closer_than('w1', 'w2'), wv.rank('w1', 'w2'), wv.rank('w1', 'w1')",
        "wv.most_similar_to_given('w1', ['w2', 'w3', 'w4'])",
        "wv.relative_cosine_similarity('w1', 'w2', 5)",
        "wv.rank_by_centrality(['w1', 'w2', 'x', 'w3'])",
        "wv.rank_by_centrality(['w1', 'w5'], False)",
        "wv.norms is None, wv.fill_norms() or wv.norms",
        "wv.unit_normalize_all() or wv.vectors, wv.most_similar('w1')",
        "(some := wv.vectors_for_all(['w3', 'x', 'w1', 'w3'])).index_to_key, some.vectors",
        "wv.set_vecattr('w2', 'age', 3) or wv.expandos['age'], wv.get_vecattr('w2', 'age')",
        "wv.set_vecattr('w2', 'age', 3) or wv.vectors_for_all(['w2'], True, True).expandos['age']",
        "wv.index_to_key.append('z') or wv.resize_vectors(3) or wv.vectors",
        "wv.most_similar('w1', topn=2, indexer=SimpleNamespace(most_similar=lambda *given: given))",
    ],
)
def test_calls(both, call):
    assert_alike(*(eval(call, {"wv": wv, "PROBE": PROBE, "np": np} | NAMES) for wv in both))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("wv['x']", KeyError),
        ("wv.most_similar('x')", KeyError),
        ("wv.get_mean_vector(['x'], ignore_missing=False)", KeyError),
        ("wv.most_similar()", ValueError),
        ("wv.get_mean_vector([])", ValueError),
        ("wv.doesnt_match(['x'])", ValueError),
        ("wv.n_similarity([], ['w1'])", ZeroDivisionError),
        ("wv.get_vecattr('w1', 'age')", KeyError),
        ("wv.rank('w1', 'x')", KeyError),
        ("wv.most_similar_to_given('w1', [])", ValueError),
    ],
)
def test_errors(both, call, error):
    for wv in both:
        with pytest.raises(error):
            eval(call, {"wv": wv})


@pytest.mark.parametrize(
    "options",
    [{}, {"restrict_vocab": 40}, {"case_insensitive": False}, {"dummy4unknown": True}],
    ids=str,
)
def test_evaluations(both, tmp_path, options):
    random, words = np.random.default_rng(1), [*KEYS, "x", "W9"]
    pairs = [f"{a}\t{b}\t{random.random()}\n" for a, b in random.choice(words, (80, 2)) if a != b]
    (tmp_path / "pairs").write_text("# A comment\n" + "".join(pairs))
    lines = []
    for number in range(120):
        a, b, c = random.choice(KEYS[4:59], 3, replace=False)
        right = both[0].most_similar([b, c], [a])[0][0]
        lines += [f": part{number}\n"] * (number % 50 == 0)
        lines.append(f"{a} {b} {c} {right if number % 2 else random.choice(words)}\n")
    lines[9:9] = ["w1 w2 w3\n", "\n", "w1 w2 w3 w4 w5\n", ": empty\n", ": part0\n"]
    (tmp_path / "questions").write_text("".join(lines))
    assert_alike(*(wv.evaluate_word_pairs(str(tmp_path / "pairs"), **options) for wv in both))
    assert_alike(
        *(wv.evaluate_word_analogies(str(tmp_path / "questions"), **options) for wv in both)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [("w1 w2 w3 w4\n", "before its first line like"), (": a\nw1,w2,w3,w4\n", "no line of four")],
)
def test_analogies_in_another_layout_are_refused(both, tmp_path, text, message):
    (tmp_path / "questions").write_text(text)
    with pytest.raises(ValueError, match=message):
        both[1].evaluate_word_analogies(tmp_path / "questions")


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
@pytest.mark.parametrize(("binary", "header"), [(False, True), (True, True), (False, False)])
def test_each_reads_the_files_of_the_other(both, tmp_path, binary, header):
    for writer, reader in zip(both, KINDS[::-1], strict=True):
        writer.save_word2vec_format(str(tmp_path / "v"), binary=binary, write_header=header)
        read = reader.load_word2vec_format(
            str(tmp_path / "v"), binary=binary, no_header=not header, limit=9
        )
        assert_alike((KEYS[:9], MATRIX[:9]), (read.index_to_key, read.vectors))


@pytest.mark.parametrize("mmap", [None, "r"])
def test_save_and_load(both, tmp_path, mmap):
    both[1].save(tmp_path / "v.kv")
    loaded = compat.KeyedVectors.load(tmp_path / "v.kv", mmap=mmap)
    assert_alike(both[0].most_similar("w1"), loaded.most_similar("w1"))
    assert vsm.load(tmp_path / "v.kv").keys == KEYS
    both[0].save(str(tmp_path / "pickle.kv"))
    loaded = compat.KeyedVectors.load(tmp_path / "pickle.kv", mmap=mmap)
    assert_alike(both[0].most_similar("w1"), loaded.most_similar("w1"))


def test_word_movers_distance_is_the_cheapest_matching(both):
    """With as many words on each side, the best transport is an assignment."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    wv = both[1]
    left = ["w1", "w1", "w2", "w3", "w4", "w5"]
    right = ["w5", "w6", "w7"]
    for norm, matrix in [(True, wv.get_normed_vectors()), (False, MATRIX)]:
        costs = cdist(*(matrix[[KEYS.index(key) for key in keys]] for keys in (left, right * 2)))
        wanted = costs[linear_sum_assignment(costs)].mean()
        assert wv.wmdistance([*left, "x"], right, norm) == pytest.approx(wanted, rel=1e-5)
    assert wv.wmdistance(left, left[::-1]) == 0
    assert wv.wmdistance(left, ["x"]) == math.inf


def test_reserved_rows_are_filled_in_order(tmp_path):
    pair = [kind(6, count=3) for kind in KINDS]
    for wv in pair:
        assert [wv.add_vector(key, PROBE) for key in "ab"] == [0, 1]
    assert_alike(pair[0].vectors, pair[1].vectors)
    pair[1].save(tmp_path / "v")
    loaded = compat.KeyedVectors.load(tmp_path / "v")
    assert loaded.index_to_key == pair[0].index_to_key == ["a", "b", None]
    assert [loaded.add_vector(key, PROBE) for key in "cd"] == [2, 3]


def test_attributes_follow_their_keys():
    wv = compat.KeyedVectors(6)
    wv.add_vectors(["a", "b"], MATRIX[:2], extras={"count": [1, 5], "kind": ["x", "y"]})
    wv.add_vectors(["b", "c"], MATRIX[2:4], extras={"count": [9, 3]})
    wv.set_vecattr("a", "kind", "a longer one")
    wv.sort_by_descending_frequency()
    assert wv.key_to_index == {"b": 0, "c": 1, "a": 2}
    assert wv.expandos["count"].tolist() == [5, 3, 1]
    assert wv.expandos["kind"].tolist() == ["y", 0, "a longer one"]
    np.testing.assert_array_equal(wv.vectors, MATRIX[[1, 3, 0]])


def through_a_path(wv, folder):
    wv.save(folder / "v.kv", separately=[], sep_limit=0)
    assert vsm.load(folder / "v.kv").keys == list(map(str, wv.index_to_key))
    return compat.KeyedVectors.load(folder / "v.kv")


def through_an_open_file(wv, _):
    wv.save(file := io.BytesIO())
    file.seek(0)
    return compat.KeyedVectors.load(file)


@pytest.mark.parametrize(
    "copied",
    [
        through_a_path,
        through_an_open_file,
        lambda wv, _: copy.deepcopy(wv),
        lambda wv, _: pickle.loads(pickle.dumps(wv)),
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_copy_keeps_everything(tmp_path, copied, dtype):
    wv = compat.KeyedVectors(6, dtype=dtype)
    wv.add_vectors(["a", 7, "7", 0.5], MATRIX[:4] / np.float64(3))
    for name, value in {"count": 3, "share": 0.5, "is_rare": True, "notes": {"a": [1]}}.items():
        wv.set_vecattr(7, name, value)
    wv.language = "en"
    wanted = wv.most_similar(7)
    other = copied(wv, tmp_path)
    assert (other.key_to_index, other.language) == (wv.key_to_index, "en")
    assert other.most_similar(7) == wanted
    np.testing.assert_array_equal(other.vectors, wv.vectors, strict=True)
    assert other.expandos.keys() == wv.expandos.keys()
    for name, column in wv.expandos.items():
        np.testing.assert_array_equal(other.expandos[name], column, strict=True)


@pytest.mark.parametrize("binary", [False, True])
def test_counts_and_appended_rows_are_written_as_gensim_writes_them(both, tmp_path, binary):
    found = []
    for number, wv in enumerate(both):
        vectors, counts = str(tmp_path / f"v{number}"), str(tmp_path / f"counts{number}")
        for row, key in enumerate(KEYS):
            wv.set_vecattr(key, "count", row % 7)
        wv.save_word2vec_format(vectors, counts, binary, total_vec=120)
        wv.save_word2vec_format(vectors, counts, binary, None, False, "more_", append=True)
        for kind in KINDS:
            read = kind.load_word2vec_format(vectors, counts, binary)
            found.append((read.index_to_key, read.vectors, read.expandos["count"]))
    assert len(found[0][0]) == 120
    for other in found[1:]:
        assert_alike(found[0], other)


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_files_may_be_open(both, binary):
    both[1].save_word2vec_format(file := io.BytesIO(), binary=binary)
    file.seek(0)
    read = compat.KeyedVectors.load_word2vec_format(file, binary=binary, limit=9)
    assert_alike((KEYS[:9], MATRIX[:9]), (read.index_to_key, read.vectors))
    with pytest.raises(vsm.SettingError, match="binary mode"):
        both[1].save_word2vec_format(io.StringIO())


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("start", "error"), [(b"2 1\na ", EOFError), (b"1 1\n\xff ", UnicodeDecodeError)]
)
def test_bad_files_raise_the_errors_of_gensim(tmp_path, start, error, binary):
    (tmp_path / "v").write_bytes(start + b"1.25")
    for kind in KINDS:
        with pytest.raises(error) as caught:
            kind.load_word2vec_format(str(tmp_path / "v"), binary=binary)
    assert isinstance(caught.value, vsm.DataError)
    assert str(tmp_path / "v") in str(pickle.loads(pickle.dumps(caught.value)))


def test_a_file_of_counts_is_checked(tmp_path):
    (tmp_path / "v").write_text("1 1\na 1.25\n")
    (tmp_path / "counts").write_text("b 2\n\na many\n")
    with pytest.raises(vsm.DataError, match="line 3: 'a many'"):
        compat.KeyedVectors.load_word2vec_format(tmp_path / "v", tmp_path / "counts")


def test_intersecting_takes_the_shared_vectors_and_locks_them(both, tmp_path):
    (tmp_path / "v").write_text("2 6\nw2 1 2 3 4 5 6\nx 1 1 1 1 1 1\n")
    both[0].vectors_lockf = np.ones(len(KEYS), np.float32)
    for wv in both:
        wv.intersect_word2vec_format(str(tmp_path / "v"))
    assert_alike(*((wv.vectors, wv.vectors_lockf) for wv in both))


def test_intersecting_does_not_lock_keys_that_were_added_since_the_locks(tmp_path):
    (tmp_path / "v").write_text("1 1\nb 5\n")
    wv = compat.KeyedVectors(1)
    wv.add_vectors(["a", "b", "new"], np.ones((3, 1)))
    wv.vectors_lockf = np.array([0, 1], np.float32)
    wv.intersect_word2vec_format(tmp_path / "v")
    assert wv.vectors_lockf.tolist() == [0, 0, 1]
