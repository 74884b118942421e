import io

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, parallel
from tests.samples import topic_sentences
from tests.sentences.examples import reviews
from tests.vectors.examples import random_vectors, unit

AWKWARD = ["<script>", "$\\broken$", "_under"]


def texts_in(figure):
    """As drawn. Matplotlib fails here if it takes a text for mathematics."""
    figure.savefig(io.BytesIO(), format="svg")
    return {one.get_text() for one in figure.findobj(lambda one: hasattr(one, "get_text"))}


def points_in(figure):
    return np.vstack([dots.get_offsets() for dots in figure.axes[0].collections])


def test_a_map_of_a_plane_keeps_its_distances():
    vectors = random_vectors(9, 2)
    figure = vsm.plots.word_map(vectors, vectors.keys)
    np.testing.assert_allclose(pdist(points_in(figure)), pdist(unit(vectors.matrix)), atol=1e-6)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_tsne_keeps_clusters_apart():
    noise = np.random.default_rng(0).normal(0, 0.05, (30, 3))
    vectors = vsm.Vectors(range(30), np.eye(3).repeat(10, axis=0) + noise)
    points = points_in(vsm.plots.word_map(vectors, range(30), method="tsne"))
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort()[:, 1]
    assert (nearest // 10 == np.arange(30) // 10).all()


def test_languages_share_a_map():
    model = vsm.BilingualModel(dim=8, epochs=1, **CPU).fit(parallel(SEEN, "en", "de"))
    figure = vsm.plots.word_map(model, {"en": ["en1", "en2"], "de": ["de1"]})
    assert {"en", "de", "en1", "en2", "de1"} <= texts_in(figure)


def test_arrows_run_from_the_first_word_to_the_second():
    figure = vsm.plots.analogies(random_vectors(4), [("k0", "k1"), ("k2", "k3")])
    arrows = [(one.xyann, one.xy) for one in figure.axes[0].texts if one.arrow_patch]
    np.testing.assert_allclose(np.reshape(arrows, (4, 2)), points_in(figure))


def test_training_curves_are_the_history():
    model = vsm.Word2Vec(dim=8, epochs=3).fit(topic_sentences(100))
    figure = vsm.plots.training(dict.fromkeys(AWKWARD, model))
    assert figure.axes[0].lines[0].get_ydata().tolist() == [one.loss for one in model.history]
    assert set(AWKWARD) <= texts_in(figure)
    with pytest.raises(vsm.SettingError, match="no epochs"):
        vsm.plots.training(vsm.Word2Vec())


def test_a_confusion_matrix_shows_counts_and_labels():
    texts, labels = reviews(60)
    labels = [AWKWARD[label == "pos"] for label in labels]
    result = vsm.evaluate(vsm.DCNN(epochs=1).fit(texts, labels), (texts, labels))
    assert {*AWKWARD[:2], str(max(result.confusion[0]))} <= texts_in(vsm.plots.confusion(result))


def test_users_words_stay_text():
    vectors = vsm.Vectors(AWKWARD, np.eye(3))
    assert set(AWKWARD) <= texts_in(vsm.plots.word_map(vectors, {one: [one] for one in AWKWARD}))
    tree = vsm.Tree("(4 (2 {}) (3 (2 {}) (0 {})))".format(*AWKWARD))
    assert {*AWKWARD, *"0234"} <= texts_in(vsm.plots.tree(tree))


def test_the_projector_gets_one_line_for_each_key(tmp_path):
    vectors = vsm.Vectors(["a\tb", "", "two\nlines"], [[0.5, 1], [2, 3], [4, -5]])
    vsm.plots.export_projector(vectors, tmp_path / "logs")
    assert (tmp_path / "logs/metadata.tsv").read_text() == "a b\n''\ntwo lines\n"
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "logs/vectors.tsv"), vectors.matrix)
