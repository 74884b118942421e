"""Text goes into every model in the same ways."""

import csv

import numpy as np
import pytest
from sklearn.base import clone

import vsmcore as vsm
from tests.contract import models
from tests.contract.models import answers, each, fit, tiny
from tests.promises.zoo import TEXT
from vsmcore._protocols import Classifier, ConditionalModel, Encoder

ACCENTED = [text.replace("old", "âgé") for text in TEXT]
FOLDING = vsm.Tokenizer("words", lowercase=True, normalize="nfkc")


def untidy(text):
    """With capitals, wide letters and no-break spaces, all of which FOLDING undoes."""
    return text.upper().replace("A", "\uff21").replace(" ", "\u00a0")


@each(models.OF_TEXT)
def test_the_tokenizer_is_used_in_training_and_saved_for_queries(kind, tmp_path):
    model = fit(tiny(kind, tokenizer=FOLDING), list(map(untidy, TEXT)))
    model.save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    assert loaded.tokenizer == FOLDING
    assert answers(loaded, [untidy(models.query_for(model))]) == answers(fit(tiny(kind)))


@each(models.OF_TEXT)
def test_a_subword_tokenizer_needs_no_file_once_it_is_saved(kind, tmp_path):
    tokenizers = pytest.importorskip("tokenizers")
    words = sorted({word for text in TEXT + models.TRANSLATED for word in text.split()})
    vocabulary = {word: number for number, word in enumerate(["?", *words])}
    made = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "?"))
    made.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex("[ ~]"), "removed")
    made.save(str(path := tmp_path / "tokenizer.json"))
    model = fit(tiny(kind, tokenizer=path), [text.replace(" ", "~") for text in TEXT])
    model.save(tmp_path / "model.vsm")
    path.unlink()
    query = models.query_for(model).replace(" ", "~")
    # Pieces have no character n-grams, and a sentence encoder has a row for every piece.
    plain = tiny(kind, subwords=0) if "max_subwords" in kind._declared else tiny(kind)
    expected = answers(model if kind is vsm.SentenceEncoder else fit(plain))
    assert answers(vsm.load(tmp_path / "model.vsm"), [query]) == expected


@each(models.OF_TEXT)
def test_lowercase(kind):
    model = fit(tiny(kind, lowercase=True), [text.upper() for text in TEXT])
    assert answers(model, [models.query_for(model).title()]) == answers(fit(tiny(kind)))


@pytest.fixture
def table(tmp_path):
    with open(tmp_path / "rows.csv", "w", encoding="latin-1", newline="") as file:
        csv.writer(file).writerows([("id", "body"), *enumerate(ACCENTED)])
    return tmp_path / "rows.csv"


@each(models.FITTED_ON_FILES)
def test_fit_reads_a_table(kind, table):
    model = fit(tiny(kind), table, column="body", encoding="latin-1")
    assert answers(model) == answers(fit(tiny(kind), ACCENTED))
    with pytest.raises(vsm.SettingError, match="did you mean 'column'"):
        fit(tiny(kind), table, colum="body")


@each(models.those(Encoder, vsm.LanguageModel))
def test_queries_read_a_table(kind, tmp_path):
    model = fit(tiny(kind), ACCENTED)
    query = models.query_for(model)
    (tmp_path / "rows.csv").write_text(f"é,body\n1,{query}\n", encoding="latin-1")
    found = answers(model, tmp_path / "rows.csv", column="body", encoding="latin-1")
    assert found == answers(model, [query])


@each(models.those(Encoder, Classifier, vsm.LanguageModel))
def test_a_data_frame_is_never_taken_for_its_column_names(kind):
    pandas = pytest.importorskip("pandas")
    model = fit(tiny(kind))
    query = models.query_for(model)
    frame = pandas.DataFrame({"dog": [query] * 3, "cow": [query] * 3})
    assert answers(model, frame["dog"]) == answers(model, [query] * 3)
    with pytest.raises(vsm.SettingError, match="column"):
        answers(model, frame)


@each(models.FITTED_ON_FILES)
def test_a_corpus_is_split_as_its_text_would_be(kind):
    texts = [text.upper().replace(" ", ", ", 1) + "!" for text in TEXT]
    settings = {"lowercase": True, "split_punctuation": True}
    corpus = vsm.Corpus.from_tokens(texts)
    model = fit(tiny(kind, **settings), corpus)
    assert answers(model, corpus) == answers(fit(tiny(kind, **settings), texts), texts)


def test_an_update_splits_a_corpus_as_the_model_does():
    model = tiny(vsm.Word2Vec, lowercase=True).fit([*TEXT, "great cat"])
    model.update(vsm.Corpus.from_tokens(["GREAT DOG Barks"] * 3))
    assert model.vocabulary.count("great") == 4
    assert all(word.islower() for word in model.vocabulary)
    with pytest.raises(vsm.SettingError, match="keeps its tokeniser"):
        model.set_params(tokenizer="words").update(TEXT)


def test_short_forms_may_not_contradict_a_tokenizer():
    with pytest.raises(vsm.SettingError, match="lowercase=True contradicts"):
        vsm.Word2Vec(tokenizer=vsm.Tokenizer("words"), lowercase=True).fit(TEXT)
    with pytest.warns(UserWarning, match="lowercase=True contradicts"):
        fit(tiny(vsm.DCNN, tokenizer=vsm.Tokenizer("words"), lowercase=True))
    fit(clone(tiny(vsm.DCNN, tokenizer=vsm.Tokenizer("words"))))  # No warning for a default.
    with pytest.raises(vsm.SettingError, match="split_punctuation=True contradicts"):
        vsm.Corpus.from_tokens(TEXT, tokenizer="words", split_punctuation=True)


@pytest.mark.parametrize("tokenizer", ["whitespace", "punctuation", "words"])
@each(models.those(vsm.LanguageModel, ConditionalModel))
def test_markers_around_lines_are_dropped(kind, tokenizer, tmp_path):
    wrapped = [f"<s> {text} </s>" for text in TEXT]
    (tmp_path / "wrapped.txt").write_text("\n".join(wrapped))
    clean = fit(tiny(kind, tokenizer=tokenizer))
    for given in (wrapped, tmp_path / "wrapped.txt", vsm.Corpus.from_tokens(wrapped)):
        model = fit(tiny(kind, tokenizer=tokenizer), given)
        assert answers(model, given) == answers(clean, TEXT)


def test_markers_are_dropped_before_text_is_spelled_and_kept_inside_a_line():
    wrapped = [f"<s> {text} </s>" for text in TEXT]
    letters = tiny(vsm.NgramLM, characters=True)
    assert letters.fit(wrapped).perplexity(wrapped) == letters.fit(TEXT).perplexity(TEXT)
    words = tiny(vsm.NgramLM).fit(TEXT)
    assert words.score("red </s> <s> cat") == words.score("red <unk> <unk> cat")
    assert words.score(["<s> </s>", "<s> cat", "cat </s>"]).tolist() == [
        words.score(text) for text in ("", "cat", "cat")
    ]


@pytest.fixture(scope="module")
def spaced_pieces(tmp_path_factory):
    """As in GPT-2, a word's first piece depends on whether a space comes before it."""
    tokenizers = pytest.importorskip("tokenizers")
    path = tmp_path_factory.mktemp("bpe") / "tokenizer.json"
    words = sorted({word for text in TEXT for word in text.split()})
    pieces = ["?", *words, *(f" {word}" for word in words)]
    made = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({p: n for n, p in enumerate(pieces)}, "?")
    )
    made.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex(" ?[^ ]+"), "isolated")
    made.save(str(path))
    return vsm.Tokenizer.load(path)


@pytest.mark.parametrize("form", ["<s> {} </s>", "<s>{}</s>", " {} ", "{} </s>\r"])
def test_markers_and_outer_spaces_change_no_pieces(spaced_pieces, form, tmp_path):
    wrapped = list(map(form.format, TEXT))
    (path := tmp_path / "wrapped.txt").write_text("\n".join(wrapped))
    expected = answers(tiny(vsm.NgramLM, tokenizer=spaced_pieces).fit(TEXT), TEXT)
    for given in (wrapped, path):
        assert answers(tiny(vsm.NgramLM, tokenizer=spaced_pieces).fit(given), given) == expected


def test_a_word_that_is_a_piece_is_offered(spaced_pieces):
    model = tiny(vsm.Word2Vec, tokenizer=spaced_pieces).fit(TEXT)
    assert model.vocabulary.tokenizer == spaced_pieces
    with pytest.raises(vsm.UnknownKeyError, match="did you mean ' dog'"):
        model.vectors["dog"]


def test_a_pandas_column_with_missing_cells():
    pandas = pytest.importorskip("pandas")
    for dtype in (object, "string"):
        column = pandas.Series(["a b", None, np.nan, "b"], dtype=dtype)
        assert list(vsm.Corpus.from_tokens(column)) == [["a", "b"], [], [], ["b"]]


@each([vsm.Word2Vec, vsm.NeuralLM, vsm.DCNN, vsm.BilingualModel])
def test_pretrained_vectors_are_matched_by_one_rule(kind):
    """The vocabulary's own spelling wins, and otherwise the first that folds to it."""
    pretrained = vsm.Vectors(["Cat", "cat", "DOG", "Dog"], np.eye(4))
    is_bilingual = kind is vsm.BilingualModel
    model = tiny(kind, lowercase=True, learning_rate=1e-9)
    fit(model, vectors={"en": pretrained} if is_bilingual else pretrained)
    vectors = model.word_vectors("en") if is_bilingual else model.vectors
    np.testing.assert_allclose(vectors[["cat", "dog"]], np.eye(4)[1:3], atol=1e-5)


def test_every_model_that_reads_text_takes_a_tokenizer():
    assert set(models.ESTIMATORS) - set(models.OF_TEXT) == {vsm.composition.Decomposition}
