"""What every model in the registry does alike."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn.exceptions
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import vsmcore as vsm
from tests.contract import models
from tests.contract.models import answers, each, fit, tiny
from tests.promises.zoo import LABELS, TEXT
from vsmcore._protocols import Classifier, Encoder
from vsmcore._registry import REGISTRY
from vsmcore.cli import main


def test_the_registry_has_every_public_class_that_is_saved():
    public = [getattr(module, name) for module in (vsm, vsm.composition) for name in module.__all__]
    assert {kind._kind: kind for kind in public if hasattr(kind, "_kind")} == {
        name: entry.load() for name, entry in REGISTRY.items()
    }


@each(models.ESTIMATORS)
def test_files_and_copies_have_the_same_settings_and_answers(kind, tmp_path):
    model = tiny(kind)
    before = dict(model.get_params())
    expected = answers(fit(model))
    assert expected
    assert model.get_params() == before
    model.save(tmp_path / "model.vsm")
    loaded = vsm.load(tmp_path / "model.vsm")
    if kind is vsm.NgramLM:  # Its file is the same whatever made it.
        loaded.set_params(threads=before["threads"])
    for other in (loaded, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert type(other) is kind
        assert other.get_params() == before
        assert answers(other) == expected


@each(models.ESTIMATORS)
def test_a_clone_is_not_fitted_and_learns_the_same(kind, tmp_path):
    model = fit(tiny(kind))
    fresh = clone(model)
    assert fresh.get_params() == model.get_params()
    with pytest.raises(vsm.NotFittedError):
        fresh.save(tmp_path / "model.vsm")
    assert answers(fit(fresh)) == answers(model)


@each(models.ESTIMATORS)
def test_scikit_learn_catches_the_error_of_an_unfitted_model(kind, tmp_path):
    with pytest.raises(sklearn.exceptions.NotFittedError) as caught:
        tiny(kind).save(tmp_path / "model.vsm")
    for error in (pickle.loads(pickle.dumps(caught.value)), copy.copy(caught.value)):
        assert isinstance(error, vsm.NotFittedError)
        assert isinstance(error, sklearn.exceptions.NotFittedError)
        assert str(error) == str(caught.value)


def test_a_setting_that_is_converted_can_be_cloned():
    assert clone(vsm.Word2Vec(subwords=True)).subwords == (3, 6)


@each(models.ESTIMATORS)
def test_repr_and_info_say_what_was_learned(kind, tmp_path, capsys):
    model = tiny(kind)
    unfitted = repr(model)
    assert unfitted.startswith(f"{kind.__name__}(")
    facts = fit(model)._summary()
    name, count = next((name, n) for name, n in facts.items() if name.startswith("n_"))
    assert count > 0
    assert repr(model).startswith(f"<{unfitted}: {count:,} {name[2:]}")
    model.save(tmp_path / "model.vsm")
    with pytest.raises(SystemExit):
        main(["info", str(tmp_path / "model.vsm"), "--verify"])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["kind", kind._kind] in rows
    assert [*name.split("_"), str(count)] in rows
    assert rows[-1][0] == "verified"


@each(models.ESTIMATORS)
def test_threads_share_a_model(kind):
    expected = answers(fit(tiny(kind)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(answers, [fit(tiny(kind))] * 8)) == [expected] * 8


@each(models.those(Encoder, vsm.LanguageModel))
def test_empty_and_missing_texts_keep_their_places(kind):
    model = fit(tiny(kind))
    query = models.query_for(model)
    rows = answers(model, [query, "", None, float("nan"), query])[0]
    assert np.isfinite(rows).all()
    np.testing.assert_allclose(rows[2:4], [rows[1]] * 2, atol=1e-6)
    np.testing.assert_allclose(rows[::4], answers(model)[0] * 2, atol=1e-5)
    assert answers(model, [])[0] == []


@each(models.FITTED_ON_FILES)
def test_text_with_no_tokens_is_refused(kind):
    with pytest.raises(vsm.DataError, match=r"no tokens|no line has text"):
        fit(tiny(kind), [" "] * len(TEXT))


@each(models.those(Encoder))
def test_an_encoder_is_a_step_of_a_pipeline(kind):
    encoder = fit(tiny(kind))
    texts = [models.query_for(encoder), models.query_for(encoder).replace("red", "old")] * 12
    pipeline = make_pipeline(encoder, LogisticRegression()).fit(texts, LABELS)
    np.testing.assert_array_equal(pipeline[:-1].transform(texts), answers(encoder, texts)[0])
    assert set(pipeline.predict(texts)) <= set(LABELS)
    n_columns = pipeline[-1].n_features_in_
    names = [f"{kind.__name__.lower()}{column}" for column in range(n_columns)]
    assert pipeline[:-1].get_feature_names_out().tolist() == names
    with pytest.raises(vsm.NotFittedError):
        tiny(kind).get_feature_names_out()


@each([vsm.Doc2Vec, vsm.SentenceEncoder, vsm.LinearClassifier, vsm.DCNN, vsm.RecursiveNet])
def test_fit_transform_encodes_the_file_that_it_was_fitted_on(kind, tmp_path):
    path = tmp_path / "texts.csv"
    path.write_text("\n".join(["text", *TEXT]))
    vectors = tiny(kind).fit_transform(str(path), LABELS, column="text")
    np.testing.assert_allclose(vectors, tiny(kind).fit_transform(TEXT, LABELS), atol=1e-6)


@each(models.those(Encoder, vsm.LanguageModel))
def test_a_string_with_a_column_was_meant_as_a_file(kind):
    model = fit(tiny(kind))
    with pytest.warns(UserWarning, match="give a file as a pathlib.Path"):
        answers(model, models.query_for(model), column="text")


@each(models.those(Classifier))
def test_a_classifier_is_scikit_learns(kind):
    model = tiny(kind, epochs=20, dim=16)
    if "dropout" in kind._declared:
        model.set_params(dropout=0)
    assert cross_val_score(make_pipeline(model), TEXT, LABELS, cv=2).min() > 0.9
    wrong_first = ["other", *LABELS[1:]]
    weights = [len(TEXT) - 1] + [1] * (len(TEXT) - 1)
    assert fit(model).score(TEXT, wrong_first, sample_weight=weights) == 0.5
    for unusable in ([1], ["1"] * len(TEXT), [0] * len(TEXT)):
        with pytest.raises(vsm.SettingError, match="sample_weight"):
            model.score(TEXT, LABELS, sample_weight=unusable)


@each(models.those(Classifier))
def test_top_labels(kind):
    model = tiny(kind).fit(TEXT, [text.split()[2] for text in TEXT])
    ranked = [
        sorted(zip(model.classes_, row, strict=True), key=lambda pair: -pair[1])
        for row in model.predict_proba(TEXT)
    ]
    for k in (1, 2, 5):
        assert model.top_labels(TEXT, k) == [pairs[:k] for pairs in ranked]
    assert model.top_labels(TEXT, 3, threshold=ranked[0][1][1])[0] == ranked[0][:2]
    assert model.top_labels(TEXT[0], threshold=1.5) == []
