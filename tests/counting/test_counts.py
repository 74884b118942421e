"""Counts against loops over the text."""

import collections

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm
from tests.samples import topic_sentences

texts = st.lists(st.lists(st.sampled_from("aaabbcdefg"), max_size=12), max_size=15).map(
    lambda text: [["a", "b"] * 2, *text]
)
budgets = st.fixed_dictionaries(
    {"memory": st.sampled_from([1, 200, 1000, 10**9]), "threads": st.integers(1, 3)}
)
WEIGHTS = {
    "flat": lambda d, n: 1,
    "harmonic": lambda d, n: 1 / d,
    "linear": lambda d, n: 1 - (d - 1) / n,
}
PARSE = """# text = Cats don't chase mice
1\tCats\tcat\tNOUN\t_\t_\t4\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\t_\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\t_\t_\t4\tadvmod\t_\t_
4\tchase\tchase\tVERB\t_\t_\t0\troot\t_\t_
4.1\tchase\tchase\tVERB\t_\t_\t_\t_\t_\t_
5\tmice\tmouse\tNOUN\t_\t_\t4\tobj\t_\t_

1\tcat\tcat\tNOUN\t_\t_\t2\tnsubj\t_\t_
2\tchases\tchase\tVERB\t_\t_\t0\troot\t_\t_
"""


def as_dict(counts):
    entries, words = counts.matrix.tocoo(), counts.vocabulary.keys
    return {
        (words[r], counts.contexts[c]): v
        for r, c, v in zip(entries.row, entries.col, entries.data, strict=True)
    }


@given(
    texts,
    budgets,
    st.integers(1, 6),
    st.sampled_from(list(WEIGHTS)),
    st.booleans(),
    st.integers(1, 2),
)
def test_windows(text, budget, window, weights, directional, min_count):
    seen, wanted = (
        collections.Counter(word for words in text for word in words),
        collections.Counter(),
    )
    for words in text:
        kept = [word for word in words if seen[word] >= min_count]
        for i, word in enumerate(kept):
            for j, other in enumerate(kept):
                if 0 < abs(i - j) <= window:
                    wanted[word, other + "<>"[j > i] * directional] += WEIGHTS[weights](
                        abs(i - j), window
                    )
    settings = {
        "window": window,
        "window_weights": weights,
        "directional": directional,
        "min_count": min_count,
    }
    assert as_dict(vsm.CountModel(**settings, **budget).count(text)) == pytest.approx(dict(wanted))


@given(texts, budgets)
def test_documents(text, budget):
    wanted = collections.Counter(
        (word, line) for line, words in enumerate(text, 1) for word in words
    )
    assert as_dict(vsm.CountModel(context="document", min_count=1, **budget).count(text)) == wanted


@given(texts, budgets)
def test_patterns(text, budget):
    lines = [["<s>", *words, "</s>"] for words in text]
    wanted = collections.Counter(
        (b, f"{a}_*_{c}")
        for line in lines
        for a, b, c in zip(line, line[1:], line[2:], strict=False)
    )
    assert as_dict(vsm.CountModel(context="pattern", min_count=1, **budget).count(text)) == wanted


@pytest.mark.parametrize("text", [PARSE, "\ufeff" + PARSE.replace("\n", "\r\n").rstrip()])
def test_dependency_arcs(tmp_path, text):
    (tmp_path / "a.conllu").write_bytes(text.encode())
    counts = vsm.CountModel(context="dependency", lemmas=True, min_count=1).count(
        tmp_path / "a.conllu"
    )
    arcs = {("nsubj", "cat"): 2, ("aux", "do"): 1, ("advmod", "not"): 1, ("obj", "mouse"): 1}
    down = {("chase", f"{relation}>{word}"): n for (relation, word), n in arcs.items()}
    assert as_dict(counts) == down | {
        (word, f"{relation}<chase"): n for (relation, word), n in arcs.items()
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("\t4\tobj", "\t9\tobj", "outside its sentence"), ("\t4\taux\t_\t_", "", "line 4")],
)
def test_a_broken_parse(tmp_path, old, new, message):
    (tmp_path / "a.conllu").write_text(PARSE.replace(old, new))
    with pytest.raises(vsm.DataError, match=message):
        vsm.CountModel(context="dependency", min_count=1).count(tmp_path / "a.conllu")


def test_the_treebank_is_read_whole(real_data):
    files = sorted((real_data / "syntax/ud-english-ewt").glob("*.conllu*"))
    assert [len(vsm.Corpus.from_text(file)) for file in files] == [2001, 2077]


def test_thinning_does_not_depend_on_the_budget():
    text = topic_sentences(300)
    small, large, whole = (
        vsm.CountModel(sample=sample, memory=memory).count(text).matrix.toarray()
        for sample, memory in [(1e-3, 5000), (1e-3, "1G"), (0, "1G")]
    )
    np.testing.assert_array_equal(small, large)
    assert 0 < small.sum() < whole.sum() / 2


def test_saved_counts_are_weighted_again_without_the_text(tmp_path):
    text = topic_sentences(300)
    vsm.CountModel(window=2).count(text).save(tmp_path / "counts.vsm")
    again, direct = (
        vsm.CountModel(weighting="dice", dim=5, window=2).fit(data)
        for data in (tmp_path / "counts.vsm", text)
    )
    np.testing.assert_array_equal(again.vectors.matrix, direct.vectors.matrix)
    assert vsm.load(tmp_path / "counts.vsm")["t0w0", "t0w1"] == direct.counts["t0w0", "t0w1"] > 0
    with pytest.raises(vsm.SettingError, match="made with window=2, not 3"):
        vsm.CountModel(window=3).fit(tmp_path / "counts.vsm")
