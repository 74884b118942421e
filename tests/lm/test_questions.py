import collections
import itertools
import math
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import vsmcore as vsm
from tests.lm.examples import HELD_OUT, TEXT, tiny


@pytest.fixture(scope="module")
def model():
    corpus = vsm.Corpus.from_tokens(TEXT, lowercase=True, split_punctuation=True)
    return tiny("rnn", "class", epochs=10, learning_rate=0.02, hidden=20).fit(corpus)


def test_every_form_of_text_scores_alike(model, tmp_path):
    lines, path = ["the old cat sings", "", "a zebra !"], tmp_path / "text.txt"
    path.write_bytes("\ufeffThe old cat sings\r\n \r\na zebra!".encode())
    expected = [model.score(line) for line in lines]
    for form in (lines, iter(lines), map(str.split, lines), path, vsm.Corpus.from_tokens(lines)):
        assert model.score(form) == pytest.approx(expected, rel=1e-5)
    assert [len(scores) for scores in model.score(lines, per_token=True)] == [5, 1, 4]
    assert model.score([]).shape == (0,)


def test_perplexity_counts_ends_and_unknown_words_but_not_blank_lines(model):
    lines = ["the old cat sings", "a zebra"]
    result = model.perplexity([*lines, ""])
    assert result == pytest.approx(math.exp(-model.score(lines).sum() / 8))
    assert (result.n_tokens, result.unknown_rate) == (8, 0.25)
    assert vars(pickle.loads(pickle.dumps(result))) == vars(result)
    assert "unknown_rate=0.2500" in repr(result)


def test_documents_are_scored_line_by_line(model):
    texts = ["the old cat sings\r\n\na zebra", "", "the cat\n"]
    expected = [
        math.exp(-model.score(["the old cat sings", "", "a zebra"]).sum() / 9),
        math.exp(-model.score("")),
        math.exp(-model.score(["the cat", ""]).sum() / 4),
    ]
    assert model.document_perplexities(iter(texts * 400)) == pytest.approx(expected * 400, rel=1e-5)
    assert model.document_perplexities(texts[0]) == pytest.approx(expected[0], rel=1e-5)
    assert model.document_perplexities([]).shape == (0,)
    with pytest.raises(vsm.SettingError, match="texts must be strings, not None"):
        model.document_perplexities(["a", None])
    with pytest.raises(vsm.DataError, match="lone surrogate"):
        model.document_perplexities(["a\ud800"])
    marked = model.document_perplexities(["\ufeffthe\n\ufeffcat", "\ufeffthe\ncat"])
    assert marked == pytest.approx([model.document_perplexities("the\ncat")] * 2, rel=1e-5)


def test_markers_in_a_line_are_unknown_words():
    model = tiny(epochs=20, learning_rate=0.05).fit(["a <unk> b", "a </s> b", "a <s> b"] * 9)
    assert model.vocabulary.keys == ["a", "b"]
    assert model.next_words("a", 1)[0] == ("<unk>", pytest.approx(1, abs=0.02))
    assert len(set(model.score(["a <unk> b", "a </s> b", "a zebra b"]).round(4))) == 1
    assert all("<unk>" not in model.generate("a", seed=seed) for seed in range(9))


@pytest.mark.parametrize(("architecture", "repeats"), [("lbl", 250_000), ("rnn", 20_000)])
def test_a_very_long_line_in_bounded_memory(architecture, repeats):
    model = tiny(architecture, "tree").fit(TEXT)
    short = [model.score("the old cat sings " * count) for count in (50, 51)]
    line = "the old cat sings " * repeats
    tracemalloc.start()
    score, peak = model.score(line), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score == pytest.approx(short[0] + (repeats - 50) * (short[1] - short[0]), rel=1e-4)
    assert peak < 2e6 + 60 * 4 * repeats  # Some integers for each token, and no scores of words.


@pytest.mark.parametrize(("temperature", "top_k"), [(1, 8), (0.05, 4), (3, None)])
def test_samples_follow_the_model(model, temperature, top_k):
    known = [pair for pair in model.next_words("the old", 99) if pair[0] != "<unk>"][:top_k]
    weights = np.array([chance for _, chance in known]) ** (1 / temperature)
    options = {"max_tokens": 1, "temperature": temperature, "top_k": top_k}
    drawn = collections.Counter(
        [*model.generate("the old", seed=seed, **options).split(), "</s>"][2] for seed in range(600)
    )
    counts = [drawn[word] for word, _ in known]
    assert stats.chisquare(counts, 600 * weights / weights.sum()).pvalue > 0.001


def test_a_wide_beam_finds_the_likeliest_sentence(model):
    endings = itertools.chain(*(itertools.product(model.vocabulary, repeat=n) for n in range(4)))
    candidates = [" ".join(["the", *ending]) for ending in endings]
    assert model.generate("the", beams=200) == candidates[model.score(candidates).argmax()]
    assert model.generate(beams=1) == model.generate(temperature=0) == model.generate(top_k=1)


def test_generation_keeps_to_its_prompt_seed_and_length(model):
    assert model.generate(seed=1) == model.generate(seed=1)
    assert len({model.generate() for _ in range(20)}) > 3
    assert model.generate(["The", "zebra"], seed=1)[:2] == ["The", "zebra"]
    assert len(model.generate(max_tokens=2, seed=1).split()) == 2
    assert len(model.generate(max_tokens=2, beams=3).split()) == 2
    with pytest.raises(vsm.SettingError, match="does not sample"):
        model.generate(beams=2, top_k=3)


def test_items_as_integers():
    model = tiny(epochs=20, learning_rate=0.05).fit([[100, 200, 300]] * 30)
    assert model.next_words([100], 1)[0][0] == 200
    assert model.generate("100", beams=2) == model.generate(beams=2) == [100, 200, 300]
    assert model.score([[100, 200]])[0] == model.score("100 200") > model.score([[0, 1]])[0]


def test_its_vectors_are_ordinary_ones(model, tmp_path):
    model.save(tmp_path / "lm.vsm")
    loaded = vsm.Vectors.load(tmp_path / "lm.vsm")
    assert loaded.keys == model.vectors.keys == model.vocabulary.keys
    assert (loaded["The"] == model.vectors["the"]).all()
    assert loaded.nearest("old", 1)[0][0] == "red"
    with pytest.raises(vsm.SettingError, match="no word vectors"):
        tiny("loglinear").fit(HELD_OUT).vectors  # noqa: B018
