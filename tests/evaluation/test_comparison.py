import numpy as np
import pytest
from scipy import stats

import vsmcore as vsm
from tests.samples import as_text, topic_sentences
from tests.vectors.examples import random_vectors

GOOD = random_vectors(100)
PAIRS = [(f"k{row}", f"k{row + 1}") for row in range(99)]


@pytest.fixture
def ratings(tmp_path):
    (path := tmp_path / "pairs.txt").write_text(
        "".join(f"{a} {b} {GOOD.similarity(a, b)}\n" for a, b in PAIRS)
    )
    return path


def test_scores_are_on_the_shared_items(ratings):
    noise = np.random.default_rng(1).normal(0, 2, (60, 8))
    noisy = vsm.Vectors(GOOD.keys[:60], GOOD.matrix[:60] + noise)
    result = vsm.compare({"noisy": noisy, "good": GOOD}, ratings)
    first, second = result.models.values()
    wanted = stats.spearmanr(
        *([one.similarity(*pair) for pair in PAIRS[:59]] for one in (GOOD, noisy))
    )[0]
    assert (result.n_shared, result.n_items) == (59, 99)
    assert (first.score, second.score, second.difference) == pytest.approx((wanted, 1, 1 - wanted))
    assert (first.coverage, second.coverage) == pytest.approx((59 / 99, 1))
    assert 0 < second.difference_interval[0] < second.difference < second.difference_interval[1]


def test_intervals_are_paired(ratings):
    other = random_vectors(100, seed=1)
    twin = vsm.compare({"a": other, "b": other}, ratings).models["b"]
    assert twin.interval[1] - twin.interval[0] > 0.2
    assert twin.difference_interval == (0, 0)


def test_language_models_are_compared_on_words_that_all_know(tmp_path):
    (tmp_path / "test").write_text(as_text(topic_sentences(50, seed=1)) + "strange\n")
    models = {
        order: vsm.NgramLM(order=order, smoothing="witten-bell").fit(topic_sentences())
        for order in (1, 2)
    }
    result = vsm.compare(models, tmp_path / "test")
    assert result.n_items - result.n_shared == 1
    assert result.models["2"].score == pytest.approx(
        vsm.evaluate(models[2], tmp_path / "test").score
    )
    assert result.models["2"].difference_interval[1] < 0
    whole = models[2].perplexity(tmp_path / "test")
    assert result.models["2"].overall_score == pytest.approx(whole)
    caption, *_, last_row = str(result).splitlines()
    assert "leaving out the words that are unknown" in caption
    assert last_row.endswith(f"{whole:.3f}")


def test_one_model_is_no_comparison(ratings):
    with pytest.raises(vsm.SettingError, match="two or more"):
        vsm.compare({"a": GOOD}, ratings)


def test_names_stay_text_in_a_notebook(ratings):
    name = "<script>$x$"
    hostile = ratings.rename(ratings.with_name(name))
    shown = [
        vsm.compare({name: GOOD, "b": GOOD}, hostile),
        vsm.evaluate(GOOD, hostile),
        vsm.Vectors([name], [[1]]),
        vsm.ImageTextModel(image_encoder=name),
    ]
    for html in (one._repr_html_() for one in shown):
        assert "&lt;script&gt;$x$" in html
        assert "<script" not in html


def test_next_item():
    angles = np.array([0, 0.1, 0.3, 1.5])
    vectors = vsm.Vectors([10, 20, 30, 40], np.column_stack([np.cos(angles), np.sin(angles)]))
    sessions = [[40, 10, 20], [10, 30, 30], [10, 40], [10, 99], [20], [], [30, 30]]
    hits = [vsm.evaluate(vectors, sessions, task="next-item", k=k) for k in (1, 2, 3)]
    assert [one.score for one in hits] == pytest.approx([1 / 3, 2 / 3, 1])
    assert (hits[0].n_items, hits[0].n_covered, hits[0].metric) == (4, 3, "hit rate at 1")
    with pytest.raises(vsm.DataError, match="two different items"):
        vsm.evaluate(vectors, [[10]], task="next-item")
