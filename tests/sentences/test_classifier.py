"""The interface that both classifiers share."""

import enum
import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import vsmcore as vsm
from tests.sentences.examples import MODELS, NAMES, parses, reviews, tiny, weights_of

TEXTS, LABELS = reviews(60, negated=0)


class Mood(enum.Enum):
    GLAD = 1
    SAD = 2


@pytest.fixture(params=[vsm.DCNN, vsm.RecursiveNet])
def kind(request):
    return request.param


def test_it_learns_what_a_bag_of_words_cannot(kind):
    assert kind(epochs=30).fit(*reviews(1000)).score(*reviews(200, seed=1)) > 0.95


def test_a_bag_of_words_ignores_order():
    model = vsm.DCNN(filters="none").fit(TEXTS, LABELS)
    np.testing.assert_allclose(*model.encode(["so good the film", "film the good so"]), atol=1e-6)
    assert model.predict(["good", "dull"]).tolist() == ["pos", "neg"]


def test_four_texts_are_enough(kind):
    texts, labels = ["Good film!", "great plot", "Bad film!", "dull plot"], [1, 1, 0, 0]
    model = kind().fit(texts, labels)
    assert model.predict(texts).tolist() == labels
    assert model.predict("GOOD.") == 1
    assert model.predict([]).shape == (0,)
    assert model.encode([]).shape == (0, len(model.encode("")))


@pytest.mark.parametrize(
    "pair", [(True, False), (2.5, 1.0), (("a", 1), ("a", (2,))), (7, "seven"), np.int8([5, 3])]
)
def test_labels_keep_their_kind_through_a_file(pair, tmp_path):
    labels = [pair[int(label == "neg")] for label in LABELS]
    vsm.DCNN().fit(TEXTS, labels).save(tmp_path / "model.vsm")
    found = vsm.load(tmp_path / "model.vsm").predict(TEXTS).tolist()
    assert list(map(str, found)) == list(map(str, labels))
    assert found == labels


def test_other_labels_work_and_pickle_but_are_not_saved(tmp_path):
    labels = [Mood.GLAD if label == "pos" else Mood.SAD for label in LABELS]
    model = pickle.loads(pickle.dumps(vsm.DCNN().fit(TEXTS, labels)))
    assert model.predict("good") is Mood.GLAD
    with pytest.raises(vsm.DataError, match=r"Mood.GLAD.* cannot be saved"):
        model.save(tmp_path / "model.vsm")
    with pytest.raises(vsm.DataError, match="cannot be saved"):
        vsm.DCNN().fit(TEXTS, labels, checkpoint=tmp_path / "c.vsm", callbacks=[pytest.fail])


@pytest.mark.parametrize(("kind", "settings"), MODELS, ids=NAMES)
def test_a_saved_model_predicts_the_same(kind, settings, tmp_path):
    model = tiny(kind, settings)
    model.save(path := tmp_path / "model.vsm")
    assert vsm.load(path).get_params() == model.get_params()
    assert np.array_equal(vsm.load(path).predict_proba(parses()), model.predict_proba(parses()))
    assert np.array_equal(vsm.Vectors.load(path).matrix, model.vectors.matrix)


def test_scikit_learn_can_drive_it(kind):
    model = kind(epochs=8, class_weight={"pos": 2})
    assert is_classifier(model)
    assert clone(model).get_params() == model.get_params()
    assert cross_val_score(model, TEXTS, LABELS, cv=2, scoring="roc_auc").min() > 0.9
    pipeline = make_pipeline(FunctionTransformer(lambda texts: [t.upper() for t in texts]), model)
    name = f"{kind.__name__.lower()}__learning_rate"
    search = GridSearchCV(pipeline, {name: [1e-9, 0.02]}, cv=2).fit(np.array(TEXTS), LABELS)
    assert search.best_params_ == {name: 0.02}
    assert search.predict(["good"]).tolist() == ["pos"]


def test_class_weights_move_the_odds(kind):
    texts, labels = ["same"] * 100, ["rare"] * 10 + ["common"] * 90
    settings = {"dropout": 0, "word_dropout": 0, "epochs": 30}
    for weights, share in [(None, 0.1), ("balanced", 0.5), ({"rare": 27}, 0.75), ("rare=3", 0.25)]:
        model = kind(class_weight=weights, **settings).fit(texts, labels)
        assert model.predict_proba("same")[1] == pytest.approx(share, abs=0.05)


def test_pretrained_vectors(kind):
    keys = ["Good", "great", "superb", "bad", "dull", "awful"]
    vectors = vsm.Vectors(keys, np.repeat([[1, 0, 1, 0], [-1, 0, -1, 0]], 3, axis=0))
    frozen = kind(freeze_vectors=True, l2=1).fit(TEXTS, LABELS, vectors=vectors)
    assert np.array_equal(frozen.vectors[["good", "bad"]], vectors[["Good", "bad"]])
    unseen = pickle.loads(pickle.dumps(frozen)).predict(["so superb", "so awful"])
    assert unseen.tolist() == ["pos", "neg"]
    tuned = kind().fit(TEXTS, LABELS, vectors=vectors)
    assert 0 < np.abs(tuned.vectors["bad"] - vectors["bad"]).max() < 0.9


def test_it_holds_texts_out_and_keeps_the_best_epoch(kind):
    texts = [f"word{number} other{number % 7}" for number in range(600)]
    labels = np.random.default_rng(0).integers(2, size=600)
    model = kind(epochs=50, patience=2).fit(texts, labels)
    assert len(model.vocabulary) == 540 + 7
    assert len(model.history) < 50
    assert kind(epochs=1, held_out=0).fit(texts, labels).history[0].validation_loss is None
    model = kind(epochs=6).fit(texts, labels, validation=(texts, 1 - labels))
    best = min(model.history, key=lambda epoch: epoch.validation_loss)
    assert model.score(texts, 1 - labels) == best.validation_accuracy


def test_labelled_phrases_are_trained_on(kind):
    trees = [vsm.Tree("(pos (neg not) (neg bad))"), vsm.Tree("(neg (neg not) (pos good))")] * 10
    words = ["good", "bad"]
    assert kind(epochs=60, word_dropout=0).fit(trees).predict(words).tolist() == ["pos", "neg"]
    assert kind(epochs=60, subtrees=False).fit(trees).predict(words).tolist() == ["neg", "pos"]


def test_a_resumed_run_equals_an_unbroken_one(kind, tmp_path):
    def stop(model, epoch):
        raise StopIteration

    given = {"checkpoint": tmp_path / "checkpoint.vsm", "validation": reviews(20, seed=1)}
    kind(epochs=3).fit(TEXTS, LABELS, callbacks=[stop], **given)
    with pytest.raises(vsm.DataError, match="other data"):
        kind(epochs=3).fit(TEXTS, LABELS[::-1], resume=True, **given)
    resumed = weights_of(kind(epochs=3).fit(TEXTS, LABELS, resume=True, **given))
    for name, value in weights_of(kind(epochs=3).fit(TEXTS, LABELS, **given)).items():
        assert np.array_equal(value, resumed[name])


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 0.1), ("adagrad", None), ("lbfgs", None)])
def test_other_optimizers(optimizer, rate):
    model = vsm.RecursiveNet(optimizer=optimizer, learning_rate=rate, initialization="uniform")
    assert model.set_params(epochs=30).fit(TEXTS, LABELS).score(TEXTS, LABELS) > 0.95


def test_files_and_items_as_data(kind, tmp_path):
    rows = (f"{text},{label}\n" for text, label in zip(TEXTS, LABELS, strict=True))
    (path := tmp_path / "reviews.csv").write_text("text,label\n" + "".join(rows))
    model = kind().fit(str(path), validation=path)
    assert model.score(path) == vsm.evaluate(model, path).score == 1
    assert model.predict(path).tolist() == LABELS
    items = kind().fit(np.array([[1, 2], [3, 4]]), ["a", "b"])
    assert items.predict([[3, 4], "1 2"]).tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["x", "x"], "every text has the label 'x'"),
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        (["a", "b"], ["x", " "], "text 2: the label is empty"),
        (["a", "b"], np.array([1, np.nan]), "text 2: the label is empty"),
        (["a", "b"], [[["x"]], ["y"]], "text 1: a list cannot be a label"),
        (["a", "b"], "xy", "a label for each text"),
        (["a", "b"], [1, "1"], "look alike"),
        (["a", "b"], None, "a label for each text"),
        (["a", 1.5], [0, 1], "sentence 2"),
        (["", " "], [0, 1], "no tokens"),
        ([], [], "no texts"),
    ],
)
def test_bad_data(texts, labels, message):
    with pytest.raises(vsm.Error, match=message):
        vsm.DCNN().fit(texts, labels)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: vsm.DCNN(widths=(3, 0)), "widths must be at least 1"),
        (lambda: vsm.DCNN(maps=[]), "one or more whole numbers"),
        (lambda: vsm.DCNN(class_weight="even"), "'balanced' or a mapping"),
        (lambda: vsm.DCNN(widths="3,2").fit(TEXTS, LABELS), "for each layer"),
        (lambda: vsm.DCNN(class_weight="poss=2").fit(TEXTS, LABELS), "did you mean 'pos'"),
        (lambda: vsm.DCNN().fit(TEXTS, LABELS, validation=(["a"], ["?"])), "no training text"),
        (lambda: vsm.DCNN(optimizer="lbfgs").fit(TEXTS, LABELS), "lbfgs stalls"),
        (lambda: vsm.DCNN().predict(["a"]), "call fit first"),
        (lambda: vsm.RecursiveNet(trees="greedy").fit(TEXTS, LABELS), "set reconstruction"),
        (lambda: vsm.RecursiveNet(composition="untied").fit(TEXTS, LABELS), "such as NP"),
        (lambda: vsm.RecursiveNet(reconstruction=1).fit(TEXTS, LABELS), "no effect"),
        (lambda: vsm.DCNN(learning_rate=1e6).fit(TEXTS, LABELS), "diverged"),
    ],
)
def test_bad_settings(attempt, message):
    with pytest.raises(vsm.Error, match=message):
        attempt()


def test_a_model_of_a_corpus_with_phrases_takes_trees():
    lines = ["new york is big", "it is new york", "so it is", "big it is"] * 10
    corpus = vsm.Corpus.from_tokens(lines).with_phrases()
    model = vsm.RecursiveNet(dim=8, epochs=1).fit(corpus, ["a", "b"] * 20)
    tree = vsm.Tree("(a (a new) (a york))")
    assert model.encode(tree) == pytest.approx(model.encode("new york"))
    assert list(model.predict_tree("new york").words) == ["new_york"]
