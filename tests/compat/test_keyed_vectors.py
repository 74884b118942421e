"""The same calls, through gensim and through vsmcore."""

import inspect

import gensim.models
import numpy as np
import pytest

import vsmcore as vsm
from vsmcore.compat import gensim as compat

KEYS = [*(f"w{row}" for row in range(59)), "W3"]
MATRIX = np.random.default_rng(0).normal(size=(60, 6)).astype(np.float32)
PROBE = np.arange(6, dtype=np.float32)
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
    ],
)
def test_calls(both, call):
    assert_alike(*(eval(call, {"wv": wv, "PROBE": PROBE, "np": np}) for wv in both))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("wv['x']", KeyError),
        ("wv.most_similar('x')", KeyError),
        ("wv.get_mean_vector(['x'], ignore_missing=False)", KeyError),
        ("wv.most_similar()", ValueError),
        ("wv.get_mean_vector([])", ValueError),
        ("wv.doesnt_match(['x'])", ValueError),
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
    (tmp_path / "questions").write_text("".join(lines))
    assert_alike(*(wv.evaluate_word_pairs(str(tmp_path / "pairs"), **options) for wv in both))
    assert_alike(
        *(wv.evaluate_word_analogies(str(tmp_path / "questions"), **options) for wv in both)
    )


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
    with pytest.raises(vsm.DataError, match="save_word2vec_format"):
        compat.KeyedVectors.load(tmp_path / "pickle.kv")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (gensim.models.KeyedVectors, compat.KeyedVectors),
        (gensim.models.Word2Vec, compat.Word2Vec),
        (gensim.models.word2vec.LineSentence, compat.LineSentence),
    ],
)
def test_arguments_have_the_names_order_and_defaults_of_gensim(theirs, ours):
    def arguments(function):
        named = inspect.signature(function).parameters.values()
        return [(one.name, one.default) for one in named if one.kind is one.POSITIONAL_OR_KEYWORD]

    shared = {name for name in dir(ours) if name[0] != "_" and hasattr(theirs, name)}
    for name in {"__init__", *shared} - {"save", "load"}:
        assert arguments(getattr(ours, name)) == arguments(getattr(theirs, name)), name
