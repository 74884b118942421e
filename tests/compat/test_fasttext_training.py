"""Models trained through fastText's functions, which fastText itself must open."""

import gzip
import itertools
import os
import time

import fasttext as original
import pytest
from numpy.testing import assert_allclose

import vsmcore as vsm
from tests.compat.fasttext_examples import SMALL, TEXTS, TOPICS, trained_by_fasttext, write_labelled
from vsmcore.compat import fasttext
from vsmcore.compat.fasttext import autotuning

OURS = SMALL | {"thread": 1}


def counts_of(pairs):
    return dict(zip(pairs[0], pairs[1].tolist(), strict=True))


def assert_fasttext_agrees(ours, folder):
    ours.save_model(folder / "ours")
    theirs = original.load_model(str(folder / "ours"))
    assert theirs.is_quantized() == ours.is_quantized()
    for word in ("cat", "cats", "</s>"):
        assert_allclose(ours[word], theirs[word], atol=1e-6)
    if ours.f.getArgs().model == fasttext.FastText.model_name.supervised:
        assert ours.predict(TEXTS)[0] == theirs.predict(TEXTS)[0]
        assert_allclose(ours.predict(TEXTS)[1], theirs.predict(TEXTS)[1], atol=1e-5)


@pytest.mark.parametrize(
    "settings",
    [{}, {"loss": "hs", "wordNgrams": 2, "minCount": 3}, {"loss": "ova", "minn": 2, "maxn": 3}],
    ids=str,
)
def test_a_classifier_is_like_that_of_fasttext(tmp_path, settings):
    theirs, _ = trained_by_fasttext(tmp_path, **settings)
    ours = fasttext.train_supervised(tmp_path / "train.txt", 0.5, **OURS | settings)
    assert counts_of(ours.get_words(True)) == counts_of(theirs.get_words(True))
    assert counts_of(ours.get_labels(True)) == counts_of(theirs.get_labels(True))
    assert ours.get_input_matrix().shape == theirs.get_input_matrix().shape
    for name in ("lr", "dim", "epoch", "minCount", "minn", "maxn", "bucket", "label", "ws", "t"):
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.test(write_labelled(tmp_path / "test.txt", seed=1))[1] > 0.95
    assert_fasttext_agrees(ours, tmp_path)
    ours.quantize(input=tmp_path / "train.txt", cutoff=100, retrain=True, qnorm=True, dsub=3)
    assert len(ours.words) <= 100
    assert ours.test(tmp_path / "test.txt")[1] > 0.95
    assert_fasttext_agrees(ours, tmp_path)


@pytest.mark.parametrize("settings", [{}, {"model": "cbow", "loss": "hs", "maxn": 0}], ids=str)
def test_word_vectors_are_like_those_of_fasttext(tmp_path, settings):
    theirs, _ = trained_by_fasttext(tmp_path, supervised=False, lr=0.05, **settings)
    ours = fasttext.train_unsupervised(tmp_path / "train.txt", **OURS | settings, t=1, epoch=20)
    assert counts_of(ours.get_words(True)) == counts_of(theirs.get_words(True))
    assert ours.get_input_matrix().shape == theirs.get_input_matrix().shape
    ranking = [word for _, word in ours.get_nearest_neighbors("cat", k=1000)]
    assert max(map(ranking.index, TOPICS["pets"][1:])) < min(map(ranking.index, TOPICS["sea"]))
    assert_fasttext_agrees(ours, tmp_path)


def test_calls_as_text_pipelines_make_them(tmp_path):
    path = write_labelled(tmp_path / "train.txt")
    trained = fasttext.train_supervised(
        input=path, lr=1, thread=0, pretrainedVectors=None, minCountLabel=1, verbose=False
    )
    trained.save_model(str(tmp_path / "no-suffix"))
    model = fasttext.FastText._FastText(str(tmp_path / "no-suffix"))
    labels, scores = model.predict("cat dog", k=-1)
    scores.round(2, out=scores)
    assert model
    assert (labels[0], scores[0].item()) == ("__label__pets", 1.0)


def test_another_prefix_and_older_names(tmp_path):
    path = write_labelled(tmp_path / "train.txt", prefix="#")
    model = fasttext.train_supervised(path, label_prefix="#", word_ngrams=2, lr=1, **OURS)
    assert (model.predict("#sea #sea cat purrs")[0], model.wordNgrams) == (("#pets",), 2)
    assert model.test(path)[0] == 300
    assert_fasttext_agrees(model, tmp_path)


def test_a_model_of_vsmcore_keeps_its_tokeniser(tmp_path):
    classifier = vsm.LinearClassifier().fit(["A ship, waves", "the cat"] * 9, ["sea", "pets"] * 9)
    with pytest.warns(UserWarning, match="splits only at white space"):
        classifier.save(tmp_path / "model.bin")
    model = fasttext.load_model(tmp_path / "model.bin")
    ((label, chance),) = classifier.top_labels(["SHIP, Waves!"], k=1)[0]
    assert model.predict("SHIP, __label__pets Waves!") == (
        (f"__label__{label}",),
        pytest.approx([chance], abs=1e-4),
    )
    assert model.to_model().predict("SHIP!") == "sea"


def test_pretrained_words_join_the_dictionary(tmp_path):
    vectors = vsm.Vectors(["cat", "lion"], [[1] * 8, [2] * 8])
    vectors.save(tmp_path / "pets.vec")
    path = write_labelled(tmp_path / "train.txt")
    model = fasttext.train_supervised(path, pretrainedVectors=tmp_path / "pets.vec", **OURS)
    assert model["lion"].tolist() == [2] * 8
    assert model.predict("lion")[0] == ("__label__pets",)


@pytest.mark.parametrize("train", [fasttext.train_supervised, fasttext.train_unsupervised])
def test_bytes_that_fasttext_accepts(tmp_path, train):
    contents = b"\xef\xbb\xbf__label__a caf\xe9\0x\r\n__label__b y\r\n__label__b y\n"
    (tmp_path / "train.gz").write_bytes(gzip.compress(contents))
    with pytest.warns(UserWarning, match="not UTF-8"):
        model = train(tmp_path / "train.gz", minCount=1, t=1, **OURS)
    assert counts_of(model.get_words(True)) == {"</s>": 3, "y": 2, "caf\ufffd": 1, "x": 1}


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_other_line_endings(tmp_path, ending):
    path = tmp_path / "train.txt"
    expected = fasttext.train_supervised(write_labelled(path), **OURS).test(path)
    path.write_bytes(path.read_bytes().replace(b"\n", ending.encode()))
    assert fasttext.train_supervised(path, **OURS).test(path) == expected


def test_a_toy_text_is_not_subsampled_to_nothing(tmp_path):
    (tmp_path / "toy.txt").write_text("the cat\nthe dog")
    with pytest.warns(UserWarning, match="so short a text"):
        model = fasttext.train_unsupervised(tmp_path / "toy.txt", minCount=1, **OURS)
    assert counts_of(model.get_words(True)) == {"the": 2, "cat": 1, "dog": 1, "</s>": 1}


def test_wrong_arguments(tmp_path):
    path = write_labelled(tmp_path / "train.txt")
    for settings, kind, message in [
        ({"epochs": 3}, TypeError, "did you mean 'epoch'"),
        ({"input": path}, TypeError, "multiple values"),
        ({"loss": "hinge"}, ValueError, "Unrecognized loss"),
        ({"dim": "ten"}, TypeError, "dim"),
        ({"autotuneValidationFile": path, "autotuneMetric": "auc"}, ValueError, "Unknown metric"),
        ({"autotuneValidationFile": path, "autotuneModelSize": "2X"}, ValueError, "model size"),
        ({"autotuneValidationFile": "absent"}, ValueError, "cannot read absent"),
        ({"autotuneValidationFile": path, "autotuneDuration": 0}, RuntimeError, "enough time"),
    ]:
        with pytest.raises(kind, match=message):
            fasttext.train_supervised(path, verbose=0, **settings)


@pytest.fixture
def ticking_clock(monkeypatch):
    """Each look at the clock takes a second, so a search has the same trials on any machine."""
    clock = itertools.count(time.monotonic())
    monkeypatch.setattr(autotuning, "monotonic", lambda: next(clock))
    return clock


@pytest.mark.parametrize("metric", ["f1", "f1:__label__sea", "recallAtPrecision:99.5"])
def test_autotuning_improves_on_the_first_trial_in_time(tmp_path, ticking_clock, metric):
    path = write_labelled(tmp_path / "train.txt", n_lines=40)
    validation = write_labelled(tmp_path / "valid.txt", seed=1)
    start = next(ticking_clock)
    tuning = {"autotuneValidationFile": validation, "autotuneMetric": metric}
    model = fasttext.train_supervised(path, **tuning, autotuneDuration=400, **OURS)
    assert next(ticking_clock) - start < 410
    assert model.dim == 8
    plain = fasttext.train_supervised(path, **OURS)
    assert model.test(validation)[1] > plain.test(validation)[1] + 0.05


def test_autotuning_meets_a_size(tmp_path, ticking_clock):
    path = write_labelled(tmp_path / "train.txt")
    tuning = {"autotuneValidationFile": path, "autotuneDuration": 40, "wordNgrams": 2, "lr": 1}
    model = fasttext.train_supervised(path, **tuning, autotuneModelSize="15k", **OURS)
    assert_fasttext_agrees(model, tmp_path)
    assert 13_000 < os.path.getsize(tmp_path / "ours") <= 15_000
    with pytest.raises(RuntimeError, match="model size constraint"):
        fasttext.train_supervised(path, **tuning, autotuneModelSize=5000, **OURS)


def test_a_downloaded_archive_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fasttext.util, "_MODELS_URL", str(tmp_path / "site"))
    (tmp_path / "site").mkdir()
    (tmp_path / "site/cc.en.300.bin.gz").write_bytes(gzip.compress(b"model"))
    assert (tmp_path / fasttext.util.download_model("en")).read_bytes() == b"model"
    assert fasttext.util.download_model("en") is None
    assert fasttext.util.download_model("en", if_exists="ignore") == "cc.en.300.bin"
