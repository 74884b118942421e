"""Synonyms, categories, preference, phrases and perplexity."""

import numpy as np
import pytest
import scipy.stats

import vsmcore as vsm
from tests.counting.test_counts import PARSE
from tests.ngram.reference import fitted
from tests.vectors.examples import random_vectors

VECTORS = vsm.Vectors(
    ["cat", "dog", "mouse", "car", "bus", "chase", "big", "large"],
    [[9, 1, 0], [8, 2, 0], [7, 0, 1], [0, 9, 1], [1, 8, 0], [0, 5, 1], [0, 1, 9], [1, 0, 9]],
)
FLAT = vsm.Vectors(VECTORS.keys, np.ones((8, 2)))
CHOICES = [
    ["big", "large", "cat", "car"],
    ["car", "dog", "bus", "big"],
    ["zebra", "cat", "car", "big"],
]
CATEGORIES = [
    ["cat", "animal"],
    ["dog", "animal"],
    ["zebra", "animal"],
    ["car", "vehicle"],
    ["bus", "vehicle"],
    ["mouse", "vehicle"],
]


def table(rows, delimiter, end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        table([["question", "answer", "b", "c"], *CHOICES], " "),
        table(
            [
                ["Question", "c1", "c2", "c3", "Answer"],
                *([q, b, a, c, a] for q, a, b, c in CHOICES),
            ],
            ";",
            "\r\n",
        ).upper(),
        table(
            [
                ["id", "b", "question", "answer", "c", "Notes"],
                *([1, b, q, a, c, "ok"] for q, a, b, c in CHOICES),
            ],
            ",",
        ),
        table([[q, c, b, a, a] for q, a, b, c in CHOICES], ","),
    ],
)
def test_synonym_choice(evaluate, text):
    result = evaluate(VECTORS, text)
    assert (result.task, result.score, result.n_covered, result.n_items) == ("synonyms", 0.5, 2, 3)
    assert result.overall_score == pytest.approx(1 / 3)


def test_a_tie_earns_chance_though_the_answer_is_listed_first(evaluate):
    assert evaluate(FLAT, table(CHOICES, " | "), task="synonyms").score == pytest.approx(1 / 3)


def test_equal_vectors_earn_chance_on_esl(real_data):
    words = sorted(set(vsm.datasets.path("esl50").read_text().split()))
    assert vsm.evaluate(
        vsm.Vectors(words, np.ones((len(words), 2))), "esl50"
    ).score == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        table(CATEGORIES, "\t"),
        table([row[::-1] for row in CATEGORIES], " "),
        table(
            [
                ["", "Category", "Word"],
                [0, "animal", ""],
                *([1, kind, word.title()] for word, kind in CATEGORIES),
            ],
            ",",
            "\r\n",
        ),
        table([["word", "class"], *([word + "_N", kind] for word, kind in CATEGORIES)], ";"),
    ],
)
def test_purity(evaluate, text):
    result = evaluate(VECTORS, text)
    assert (result.metric, result.score, result.n_covered, result.n_items) == ("purity", 0.8, 5, 6)
    assert result.overall_score == pytest.approx(4 / 6)


def test_the_interval_of_purity_is_around_the_score(evaluate):
    """Random vectors fill each cluster with near ties, which is where a maximum gains most."""
    vectors = random_vectors(400)
    rows = [[key, f"kind{row % 20}"] for row, key in enumerate(vectors.keys)]
    result = evaluate(vectors, table(rows, "\t"))
    margin = 1.96 * (result.score * (1 - result.score) / 400) ** 0.5
    expected = (result.score - margin, result.score + margin)
    assert result.interval == pytest.approx(expected, abs=0.01)


def test_preference_with_and_without_parses(evaluate, tmp_path):
    rows = [("obj", "cat", 7), ("obj", "bus", 3), ("sbj", "dog", 6), ("sbj", "car", 1)]
    text = table([(f"chase-v_{role}", f"{noun}-n", rating) for role, noun, rating in rows], "\t")
    (tmp_path / "a.conllu").write_text(PARSE)
    assert evaluate(VECTORS, text).score == pytest.approx(-1)
    assert evaluate(VECTORS, text, parses=tmp_path / "a.conllu").score == pytest.approx(0.8)
    assert evaluate(VECTORS, text.replace("-v_", "\t").replace("-n", "")).task == "preference"


def test_phrases_are_scored_against_single_ratings_as_scipy_would(evaluate):
    rows = [
        ["big cat", "large dog", 6],
        ["big cat", "large dog", 2],
        ["big car", "cat", 1],
        ["dog", "mouse", 5],
        ["bus", "cat dog", 2],
    ]
    model = vsm.composition.Multiplicative().fit(VECTORS)
    left, right = (model.encode([row[side] for row in rows]) for side in (0, 1))
    cosines = (
        (left * right).sum(axis=1) / np.linalg.norm(left, axis=1) / np.linalg.norm(right, axis=1)
    )
    result = evaluate(
        model, table([["Sentence 1", "Sentence 2", "Score"], *rows, ["a zebra", "cat", 3]], ",")
    )
    assert result.score == pytest.approx(
        scipy.stats.spearmanr(cosines, [row[2] for row in rows])[0]
    )
    assert (result.n_covered, result.n_items) == (5, 6)


def test_the_interval_agrees_with_scipys_bootstrap(evaluate):
    random = np.random.default_rng(0)
    vectors = vsm.Vectors([f"w{n}" for n in range(201)], random.standard_normal((201, 5)))
    cosines = np.array([vectors.similarity("w200", f"w{n}") for n in range(200)])
    ratings = np.round(cosines + random.normal(0, 0.5, 200), 1)
    result = evaluate(vectors, table([["w200", f"w{n}", r] for n, r in enumerate(ratings)], " "))
    theirs = scipy.stats.bootstrap(
        (cosines, ratings),
        lambda a, b: scipy.stats.spearmanr(a, b)[0],
        paired=True,
        vectorized=False,
        n_resamples=1000,
        method="percentile",
        random_state=random,
    )
    assert result.interval == pytest.approx(tuple(theirs.confidence_interval), abs=0.02)


def test_perplexity_comes_with_the_share_of_known_words(evaluate):
    model, lines = fitted(["a b", "b c"], order=2), ["a b", "a zebra c"]
    result = evaluate(model, "\n".join(lines))
    assert (result.overall_score, result.n_covered, result.n_items) == (
        pytest.approx(model.perplexity(lines)),
        6,
        7,
    )
    known = np.delete(np.concatenate(model.score(lines, per_token=True)), 4)
    assert result.score == pytest.approx(np.exp(-known.mean()))


@pytest.mark.parametrize(
    ("text", "task", "message"),
    [
        (
            "question,a,b,answer\nbig,large,cat,2\n",
            None,
            "line 2: the answer '2' is not one of the words",
        ),
        ("cat animal\ndog animal\n", "categories", "two categories or more"),
        ("chase cat 3\nchase dog 4\n", "preference", "line 1: expected a verb and a role"),
        ("phrase1,phrase2,score\nbig cat,dog,high\n", None, "line 2"),
    ],
)
def test_faults_are_named(evaluate, text, task, message):
    with pytest.raises(vsm.DataError, match=message):
        evaluate(VECTORS, text, task=task)
