"""Held-out data is scored after each epoch."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vsmcore as vsm
from tests.sentences.linear.examples import LOSSES, topics, write_labelled

TEXTS, LABELS = topics(200, noise=0.3)
HELD_OUT = topics(90, seed=1, noise=0.3)


def fitted(validation, **settings):
    return vsm.LinearClassifier(epochs=2, **settings).fit(TEXTS, LABELS, validation=validation)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_last_figures_are_those_of_the_model(loss):
    texts, labels = HELD_OUT
    model = fitted(HELD_OUT, loss=loss)
    probabilities = model.predict_proba(texts)
    is_right = np.array(labels)[:, None] == model.classes_
    outcomes = probabilities[is_right]
    if loss in ("ns", "ova"):
        outcomes = np.where(is_right, probabilities, 1 - probabilities)
    expected = -np.log(outcomes.clip(1e-5, 1)).sum() / len(texts)
    assert model.history[-1].validation_loss == pytest.approx(expected, rel=1e-4)
    assert model.history[-1].validation_accuracy == model.score(texts, labels)
    assert_array_equal(probabilities, fitted(None, loss=loss).predict_proba(texts))


def test_ties_count_as_they_are_predicted():
    model = fitted(HELD_OUT, loss="ova", optimizer="sgd", learning_rate=1e-3)
    assert np.ptp(model.predict_proba(HELD_OUT[0]), axis=1).min() == 0
    assert model.history[-1].validation_accuracy == model.score(*HELD_OUT)


@pytest.mark.parametrize("form", ["lists", "fasttext", "table"])
def test_data_of_one_class(form, tmp_path):
    texts, labels = HELD_OUT[0], ["t1"] * 90
    validation = texts, labels
    if form == "fasttext":
        validation = write_labelled(tmp_path / "held.txt", texts, labels)
    elif form == "table":
        validation = tmp_path / "held.csv"
        validation.write_text("label,text\n" + "".join(f"t1,{text}\n" for text in texts))
    model = fitted(validation)
    assert model.history[-1].validation_accuracy == np.mean(model.predict(texts) == "t1")


def test_a_label_that_no_training_text_has_is_a_miss(tmp_path):
    texts, labels = HELD_OUT[0], ["new"] * 30 + HELD_OUT[1][30:]
    for validation in ((texts, labels), write_labelled(tmp_path / "held.txt", texts, labels)):
        with pytest.warns(UserWarning, match="30 of the validation data's 90 labels"):
            model = fitted(validation)
        assert model.history[-1].validation_accuracy == np.mean(model.predict(texts) == labels)
    with pytest.raises(vsm.DataError, match="none of the model's labels"):
        fitted((texts, ["new"] * 90))


def test_a_label_that_was_too_rare_is_a_miss_with_no_warning():
    model = vsm.LinearClassifier(min_label_count=2)
    validation = ["odd", "t0c0 t0c1"], ["rare", "t0"]
    model.fit(["odd", *TEXTS], ["rare", *LABELS], validation=validation)
    assert model.history[-1].validation_accuracy == 0.5


def test_texts_with_no_label_do_not_count_in_accuracy():
    validation = ["t0c0 t0c1", "t1c0 t1c1", "w1"], [["t0", "t2"], ["t0"], []]
    assert fitted(validation, loss="ova").history[-1].validation_accuracy == 0.5
    with pytest.raises(vsm.DataError, match="no text of the validation data has a label"):
        fitted((["w1"], [[]]))
