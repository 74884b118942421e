import numpy as np
import pytest
from gensim.models import KeyedVectors

import vsmcore as vsm

N_STEMS = 60


@pytest.fixture(scope="module")
def both():
    """Noisy singulars and plurals, then some capitalised doubles."""
    random = np.random.default_rng(0)
    stems = random.normal(size=(N_STEMS, 1, 12))
    matrix = (stems + random.normal(size=(2, 12))).reshape(-1, 12)
    keys = [f"stem{stem}{ending}" for stem in range(N_STEMS) for ending in ("", "s")]
    keys, matrix = keys + [key.title() for key in keys[:20]], np.vstack([matrix, matrix[:20]])
    ours = vsm.Vectors(keys, matrix + random.normal(0, 0.45, matrix.shape))
    theirs = KeyedVectors(12)
    theirs.add_vectors(keys, ours.matrix)
    return ours, theirs


def stem_pairs():
    """Some stems have no vector."""
    return [(a, b) for a, b in np.random.default_rng(1).integers(66, size=(300, 2)) if a != b]


@pytest.mark.parametrize("among", [100, 1000])
def test_similarity(both, tmp_path, among):
    ours, theirs = both
    path = tmp_path / "pairs.tsv"
    path.write_text("".join(f"Stem{a}\tstem{b}s\t{(a + b) % 10}\n" for a, b in stem_pairs()))
    result = vsm.evaluate(ours, path, among=among)
    _, covered, unknown_percent = theirs.evaluate_word_pairs(path, restrict_vocab=among)
    _, overall, _ = theirs.evaluate_word_pairs(path, restrict_vocab=among, dummy4unknown=True)
    assert result.score == pytest.approx(covered.statistic)
    assert result.overall_score == pytest.approx(overall.statistic)
    assert result.coverage == pytest.approx(1 - unknown_percent / 100)


@pytest.mark.parametrize("among", [100, 1000])
def test_analogies(both, tmp_path, among):
    ours, theirs = both
    path = tmp_path / "questions.txt"
    questions = (f"stem{a} stem{a}s Stem{b} stem{b}s\n" for a, b in stem_pairs())
    path.write_text(": plural\n" + "".join(questions))
    result = vsm.evaluate(ours, path, among=among)
    assert 0.2 < result.score < 0.9
    assert result.score == theirs.evaluate_word_analogies(path, among)[0]
    assert result.overall_score == theirs.evaluate_word_analogies(path, among, True, True)[0]


@pytest.mark.parametrize("method", ["add", "mul"])
def test_answers(both, evaluate, method):
    ours, theirs = both
    ask = theirs.most_similar if method == "add" else theirs.most_similar_cosmul
    ours, right, text = ours.subset(ours.keys[: 2 * N_STEMS]), [], ""
    for stem in range(11, N_STEMS):
        a, b, c, d = "stem10", "stem10s", f"stem{stem}", f"stem{stem}s"
        key, score = next(hit for hit in ask([b, c], [a], topn=30) if hit[0].islower())
        assert ours.analogy(a, b, c, 1, method=method) == [(key, pytest.approx(score, rel=1e-5))]
        right.append(key == d)
        text += f"{a} {b} {c} {d}\n"
    assert evaluate(ours, text, method=method).score == np.mean(right)
