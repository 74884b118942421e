"""Files, pickles and quantised models."""

import pickle
from dataclasses import replace

import fasttext as original
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vsmcore as vsm
from tests.sentences.linear.examples import AS_FASTTEXT, ODD_TEXTS, random_file, topics
from vsmcore.vectors import fasttext

TEXTS, LABELS = topics(240)
UNSEEN = topics(300, seed=1)
QUERIES = [*ODD_TEXTS, *TEXTS[:5], "T0C1, T0C2!"]


def fitted(labels=LABELS, **settings):
    return vsm.LinearClassifier(buckets=5000, **settings).fit(TEXTS, labels)


def copies_of(model, folder, suffix=".bin"):
    for name in ("model.vsm", f"model{suffix}"):
        model.save(folder / name)
        yield (loaded := vsm.load(folder / name))
        yield pickle.loads(pickle.dumps(loaded))
    yield pickle.loads(pickle.dumps(model))


def assert_same(copy, model):
    assert repr(copy.predict(QUERIES)) == repr(model.predict(QUERIES))
    assert_array_equal(copy.predict_proba(QUERIES), model.predict_proba(QUERIES))


@pytest.mark.parametrize(
    "names",
    [
        (10, 9, -1),
        (0.5, True, "x"),
        ((1, "a"), (1, "b"), ()),
        ("a b", "c\nd", "__label__寿"),
        (["a"], ["a", "b"], []),
        (["a"], ["b"], ["c"]),
    ],
    ids=ascii,
)
def test_labels_keep_their_types(names, tmp_path):
    model = fitted([names[int(label[1])] for label in LABELS], **AS_FASTTEXT)
    for copy in copies_of(model, tmp_path):
        assert_same(copy, model)


def test_only_a_pickle_holds_other_labels(tmp_path):
    model = fitted([frozenset([label]) for label in LABELS])
    assert_same(pickle.loads(pickle.dumps(model)), model)
    for name in ("model.vsm", "model.bin"):
        with pytest.raises(vsm.DataError, match="cannot be saved"):
            model.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_words_and_labels_that_are_not_utf8(tmp_path):
    file = random_file(n_labels=2)
    words = [*file.dictionary.words[:-1], "caf\udce9"]
    dictionary = replace(
        file.dictionary, words=words, labels=["__label__a", "__label__\udce9t\udce9"]
    )
    fasttext.write(tmp_path / "latin.bin", replace(file, dictionary=dictionary))
    model = vsm.load(tmp_path / "latin.bin")
    for copy in copies_of(model, tmp_path):
        assert_same(copy, model)
        copy.save(tmp_path / "again.bin")
        assert (tmp_path / "again.bin").read_bytes() == (tmp_path / "latin.bin").read_bytes()


def test_a_tokeniser_follows_fasttexts_own_data(tmp_path):
    model = fitted()
    with pytest.warns(UserWarning, match="fastText splits only at white space"):
        model.save(path := tmp_path / "model.bin")
    assert_same(vsm.load(path), model)
    theirs = original.load_model(str(path)).get_sentence_vector("t0c1 , t0c2 !")
    assert_allclose(model.encode("T0C1, T0C2!"), theirs, atol=1e-5)

    whole = path.read_bytes()
    size = len(fasttext.read(path).trailer)
    for n_cut in (1, size // 2, size - 8, size - 3):
        (tmp_path / "cut.bin").write_bytes(whole[:-n_cut])
        with pytest.raises(vsm.DataError, match="damaged or cut short"):
            vsm.load(tmp_path / "cut.bin")


def test_a_model_that_fasttext_could_have_made_has_no_trailer(tmp_path):
    fitted(**AS_FASTTEXT).save(tmp_path / "model.bin")
    assert fasttext.read(tmp_path / "model.bin").trailer == b""


def test_a_mapped_model_is_saved_over_its_own_file(tmp_path):
    model = fitted(**AS_FASTTEXT)
    for path in (tmp_path / "model.vsm", tmp_path / "model.bin"):
        model.save(path)
        (mapped := vsm.load(path)).save(path)
        assert_same(mapped, model)
        assert_same(vsm.load(path), model)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"norms": False, "output": True},
        {"max_rows": 300},
        {"max_rows": 300, "texts": TEXTS, "labels": LABELS},
    ],
    ids=lambda options: ",".join(options),
)
@pytest.mark.parametrize("source", ["fitted", "model.vsm", "model.bin"])
def test_a_quantised_model_is_as_accurate(options, source, tmp_path):
    model = fitted(**AS_FASTTEXT)
    if source != "fitted":
        model.save(tmp_path / source)
        model = vsm.load(tmp_path / source)
    model.predict(TEXTS)  # Its sums of rows must not outlive them.
    assert model.quantize(**options).score(*UNSEEN) > 0.95
    if "max_rows" in options:
        assert model._as_fasttext().input.shape[0] == 300
        assert "</s>" in model.vocabulary
    for copy in copies_of(model, tmp_path, ".ftz"):
        assert_same(copy, model)


def test_quantising_shrinks_a_file(tmp_path):
    model = fitted(dim=32, **AS_FASTTEXT)
    model.save(dense := tmp_path / "model.bin")
    model.quantize(part_size=4).save(small := tmp_path / "model.ftz")
    assert small.stat().st_size < dense.stat().st_size / 6


def test_a_refusal_to_quantise_leaves_the_model(tmp_path):
    model = fitted()
    with pytest.raises(vsm.SettingError, match="call quantize first"):
        model.save(tmp_path / "model.ftz")
    with pytest.raises(vsm.SettingError, match="max_rows"):
        model.quantize(max_rows=0)
    with pytest.raises(vsm.SettingError, match="give the texts"):
        model.quantize(labels=LABELS, max_rows=10)
    with pytest.raises(vsm.DataError, match="none of the model's labels"):
        model.quantize(["a", "b"], ["x", "y"], max_rows=10)
    assert_same(model, fitted())
    with pytest.raises(vsm.SettingError, match="quantised already"):
        model.quantize().quantize()


def test_word_vectors_are_fasttexts_and_leave_the_model(tmp_path):
    model = fitted(**AS_FASTTEXT)
    model.save(path := str(tmp_path / "model.bin"))
    theirs = original.load_model(path)
    for vectors in (model.vectors, vsm.load(path).vectors):
        for word in ("t0c1", "w7", "</s>"):
            assert_allclose(vectors[word], theirs.get_word_vector(word), atol=1e-5)
    assert_same(model, fitted(**AS_FASTTEXT))
