"""Phrases give gensim's answers, and are saved without pickle."""

import math
import pickle
import sys
import types

import pytest
from gensim.models import phrases as theirs
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm
from vsmcore import _storage
from vsmcore.compat.gensim.models import phrases as ours
from vsmcore.compat.gensim.models.phrases import FrozenPhrases, Phrases

TEXT = [line.split() for line in ["bank of england in new york", "new york café", "a bank"] * 3]
SETTINGS = {"min_count": 1, "threshold": 0.7, "connector_words": ["of", "in"]}
CORPORA = st.lists(st.lists(st.sampled_from(["a", "b", "c", "of", "the", "a_b", "é", ""])))


def by_count(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count - worda_count / 2


def assert_same_answers(mine, peer, sentences):
    assert list(mine[sentences]) == list(peer[sentences])
    assert list(mine.find_phrases(sentences).items()) == list(peer.find_phrases(sentences).items())
    for sentence in sentences:
        assert list(mine.analyze_sentence(sentence)) == list(peer.analyze_sentence(sentence))
    assert str(mine) == str(peer)


@given(
    CORPORA,
    CORPORA,
    st.fixed_dictionaries(
        {
            "min_count": st.integers(1, 3),
            "threshold": st.sampled_from([0.01, 0.3, 1]),
            "max_vocab_size": st.sampled_from([6, 1000]),
            "delimiter": st.sampled_from(["_", " "]),
            "scoring": st.sampled_from(["default", "npmi", by_count]),
            "connector_words": st.sampled_from([(), ("of", "the")]),
        }
    ),
)
def test_the_answers_are_those_of_gensim(first, second, settings):
    mine = Phrases(iter(first), **settings)
    peer = theirs.Phrases(first, **settings)
    for model in (mine, peer):
        model.add_vocab(second)
    assert list(mine.vocab.items()) == list(peer.vocab.items())
    assert (mine.min_reduce, mine.corpus_word_count) == (peer.min_reduce, peer.corpus_word_count)
    assert list(mine.export_phrases().items()) == list(peer.export_phrases().items())
    assert_same_answers(mine, peer, first + second)
    assert_same_answers(mine.freeze(), peer.freeze(), first + second)


def test_the_connector_words_are_those_of_gensim():
    assert ours.ENGLISH_CONNECTOR_WORDS == theirs.ENGLISH_CONNECTOR_WORDS


def test_a_corpus_is_joined_lazily_and_again():
    model = Phrases(TEXT, **SETTINGS)
    joined = model[TEXT]
    assert list(joined) == list(joined) == list(model[map(iter, TEXT)])
    assert (len(joined), joined[0]) == (9, ["bank_of_england", "in", "new_york"])
    assert list(joined[1:2]) == [["new_york", "café"]]


@pytest.mark.parametrize(
    "wrong",
    [
        {"min_count": 0},
        {"threshold": 0},
        {"scoring": "npmi"},
        {"scoring": "pmi"},
        {"scoring": lambda bigram_count: 1},
        {"delimiter": b"_"},
    ],
)
def test_a_wrong_setting_is_refused(wrong):
    with pytest.raises(vsm.SettingError):
        Phrases(**wrong)


@pytest.mark.parametrize("scoring", ["default", "npmi", by_count])
@pytest.mark.parametrize("name", ["phrases.pkl", "phrases.gz"])
def test_a_model_is_saved_whole(tmp_path, scoring, name):
    model = Phrases(TEXT, scoring=scoring, max_vocab_size=math.inf, **SETTINGS)
    for saved in (model, model.freeze()):
        saved.save(path := tmp_path / name)
        assert _storage.read(path).kind == "gensim-phrases"
        copies = [Phrases.load(path), FrozenPhrases.load(path), vsm.load(path)]
        for copy in [*copies, pickle.loads(pickle.dumps(saved))]:
            copy.lifecycle_events = saved.lifecycle_events  # No file holds them.
            assert (type(copy), vars(copy)) == (type(saved), vars(saved))


def test_a_file_cannot_import_its_scorer(tmp_path, monkeypatch):
    (tmp_path / "my_scorers.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    model = Phrases(TEXT, scoring=by_count, **SETTINGS)
    with monkeypatch.context() as patch:
        patch.setattr(by_count, "__module__", "my_scorers")
        model.save(tmp_path / "counting")
        model.freeze().save(tmp_path / "frozen")
    assert Phrases.load(tmp_path / "frozen")[TEXT[0]] == model[TEXT[0]]
    loaded = Phrases.load(tmp_path / "counting")
    with pytest.raises(vsm.SettingError, match="'my_scorers:by_count', which is not imported"):
        loaded[TEXT[0]]
    monkeypatch.setitem(sys.modules, "my_scorers", types.SimpleNamespace(by_count=print))
    with pytest.raises(vsm.SettingError, match="not imported"):
        loaded[TEXT[0]]
    sys.modules["my_scorers"].by_count = by_count
    assert loaded[TEXT[0]] == model[TEXT[0]]


@pytest.mark.parametrize("scoring", ["default", "npmi", by_count])
@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_what_gensim_saved_opens(tmp_path, scoring, protocol):
    peer = theirs.Phrases(TEXT, scoring=scoring, **SETTINGS)
    for saved in (peer, peer.freeze()):
        saved.save(path := str(tmp_path / "phrases.bz2"), pickle_protocol=protocol)
        assert_same_answers(Phrases.load(path), saved, TEXT)


@pytest.mark.parametrize("kind", ["phrases", "phraser"])
@pytest.mark.parametrize(
    "version", ["3.6.0.model", "no-common-terms.pkl", "no-scoring.pkl", "scoring-str.pkl"]
)
def test_what_gensim_3_saved_opens(kind, version):
    path = datapath(f"{kind}-{version}")
    sentences = [["graph", "minors", "survey", "human", "interface"]]
    assert_same_answers(Phrases.load(path), theirs.Phrases.load(path), sentences)


def test_an_empty_delimiter_joins_phrases_but_cannot_list_them():
    phrases = ours.Phrases([["北", "京"]] * 3, min_count=1, threshold=0.1, delimiter="")
    assert phrases[["北", "京"]] == ["北京"]
    assert list(phrases.find_phrases([["北", "京"]])) == ["北京"]
    with pytest.raises(vsm.SettingError, match="empty delimiter"):
        phrases.freeze()
