"""The helpers of text and vectors give what gensim's own give."""

import gzip
import inspect
import io

import gensim
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from vsmcore.compat.gensim import matutils, utils
from vsmcore.compat.gensim.parsing import preprocessing

TEXTS = st.text() | st.text("abZ _09<>/.,\t\n\xa0éÉİ\u0301²٣한")
PEERS = {
    utils: gensim.utils,
    matutils: gensim.matutils,
    preprocessing: gensim.parsing.preprocessing,
}


def test_the_arguments_are_those_of_gensim():
    def arguments(function):
        return [(one.name, one.default) for one in inspect.signature(function).parameters.values()]

    for ours, theirs in PEERS.items():
        for name in set(ours.__all__) - {"open"}:
            mine, peer = getattr(ours, name), getattr(theirs, name)
            assert arguments(mine) == arguments(peer) if callable(mine) else mine == peer, name


@given(TEXTS, st.booleans(), st.booleans())
def test_text_is_split_as_gensim_splits_it(text, lower, deacc):
    for given_text in (text, text.encode()):
        assert utils.deaccent(given_text) == gensim.utils.deaccent(given_text)
        assert utils.to_utf8(given_text) == gensim.utils.to_utf8(given_text)
        tokens = gensim.utils.tokenize(given_text, lower, deacc)
        assert list(utils.tokenize(given_text, lower, deacc)) == list(tokens)
    damaged = text.encode() + b"\xffab"
    expected = gensim.utils.simple_preprocess(damaged, deacc, 1, 4)
    assert utils.simple_preprocess(damaged, deacc, 1, 4) == expected


@given(TEXTS)
def test_the_filters_are_those_of_gensim(text):
    for name in set(preprocessing.__all__) - {"remove_short_tokens"}:
        for given_text in (text, text.encode()):
            expected = getattr(gensim.parsing.preprocessing, name)(given_text)
            assert getattr(preprocessing, name)(given_text) == expected, name


def test_a_rule_beats_the_count():
    def rule(word, count, min_count):
        return {"rare": utils.RULE_KEEP, "the": utils.RULE_DISCARD}.get(word)

    counts = {"the": 9, "cat": 5, "dog": 5, "sat": 2, "rare": 1}
    assert utils.prune_vocab(counts, 3, rule) == 11
    assert counts == {"cat": 5, "dog": 5, "rare": 1}
    utils.trim_vocab_by_freq(counts, 1)
    assert utils.merge_counts(counts, {"dog": 1, "cow": 2}) == {"cat": 5, "dog": 6, "cow": 2}


def test_files_are_written_and_opened_by_their_suffix(tmp_path):
    path = tmp_path / "text.gz"
    utils.save_as_line_sentence([["a", "café"], []], path)
    assert gzip.decompress(path.read_bytes()) == "a café\n\n".encode()
    with utils.open_file(str(path)) as named:
        assert named.read() == "a café\n\n".encode()
    assert named.closed
    stream = io.BytesIO(b"abc")
    stream.read()
    with utils.open_file(stream) as same:
        assert same.read() == b"abc"
    assert not stream.closed


def test_chunks_and_jobs():
    assert list(utils.grouper(range(5), 2)) == [[0, 1], [2, 3], [4]]
    [chunk] = utils.grouper([[1, 2], [3, 4]], 2, as_numpy=True)
    assert [row.dtype for row in chunk] == [np.float32] * 2
    for n_jobs in (None, 3, -1, -2, -999):
        assert utils.effective_n_jobs(n_jobs) == gensim.utils.effective_n_jobs(n_jobs)


@pytest.mark.parametrize("norm", ["l1", "l2", "unique"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
@pytest.mark.parametrize("values", [[3, 0, -4], [0, 0, 0], [[1, 2], [0, 2]], []])
def test_unit_vectors_are_those_of_gensim(values, dtype, norm):
    array = np.array(values, dtype)
    ours, length = matutils.unitvec(array, norm, return_norm=True)
    theirs, expected = gensim.matutils.unitvec(array.copy(), norm, return_norm=True)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    assert length == pytest.approx(expected)
    assert array.tolist() == values

    sparse = scipy.sparse.coo_matrix(np.atleast_2d(array))
    theirs = gensim.matutils.unitvec(sparse, norm).toarray()
    np.testing.assert_allclose(matutils.unitvec(sparse, norm).toarray(), theirs, rtol=1e-6)

    pairs = [(key, weight) for key, weight in enumerate(array.ravel().tolist()) if weight]
    assert matutils.unitvec(pairs, norm, True) == gensim.matutils.unitvec(pairs, norm, True)
    other = [(0, 1.5), (7, 2)]
    assert matutils.cossim(pairs, other) == pytest.approx(gensim.matutils.cossim(pairs, other))


def test_what_is_no_vector_or_norm_is_refused():
    with pytest.raises(ValueError, match="not a supported norm"):
        matutils.unitvec(np.ones(2), "l3")
    with pytest.raises(ValueError, match="must be an array"):
        matutils.unitvec([1.0, 2.0])


@pytest.mark.parametrize("topn", [None, 0, 3, 99])
@pytest.mark.parametrize("reverse", [False, True])
def test_argsort_orders_ties_as_gensim_does(topn, reverse):
    values = np.random.default_rng(0).integers(9, size=40)
    expected = gensim.matutils.argsort(values, topn, reverse)
    np.testing.assert_array_equal(matutils.argsort(values, topn, reverse), expected)


def test_zeros_are_aligned():
    zeros = matutils.zeros_aligned((3, 5), np.float32, align=256)
    assert zeros.ctypes.data % 256 == 0
    np.testing.assert_array_equal(zeros, np.zeros((3, 5), np.float32), strict=True)
