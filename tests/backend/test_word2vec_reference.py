"""The reference against the models' definitions, so that agreeing with it means something."""

import numpy as np
import pytest
from scipy.stats import chisquare

from tests.backend import word2vec_reference as reference
from tests.backend.word2vec_problems import FIRST_TOKEN, make_problem
from vsmcore.words.spec import noise_probabilities

CONTEXT, TARGET, NOISE = [1, 4, 4, 9], 7, [0, 2, 2, 7, 3, 5, 8]


def true_loss(model):
    """Minus the log probability of the right label, summed over a window's decisions."""
    spec, inputs = model.spec, model.input[CONTEXT]
    if spec.loss == "hs":
        path = spec.path_steps[spec.path_offsets[TARGET] : spec.path_offsets[TARGET + 1]]
        labelled = [(step // 2, step % 2) for step in path]
    else:
        noise = [word for word in NOISE if word != TARGET or spec.loss == "nce"]
        labelled = [(TARGET, 1)] + [(word, 0) for word in noise]
    loss = 0.0
    for hidden in [inputs.mean(axis=0)] if spec.cbow else inputs:
        for row, label in labelled:
            yes = 1 / (1 + np.exp(-(hidden @ model.output[row] + model.shift[row])))
            loss -= np.log(yes if label else 1 - yes)
    return loss


def finite_differences(model, table, step=1e-5):
    slopes = np.zeros_like(table)
    for index in np.ndindex(table.shape):
        middle = table[index]
        table[index] = middle + step
        above = true_loss(model)
        table[index] = middle - step
        slopes[index] = (above - true_loss(model)) / (2 * step)
        table[index] = middle
    return slopes


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["ns", "nce", "hs"])
def test_a_step_follows_the_gradient(architecture, loss):
    problem = make_problem(n_words=10, architecture=architecture, loss=loss, dim=3)
    before, after = (reference.Reference(problem.spec, problem.weights) for _ in range(2))
    rate = 1e-7
    steps = list(reference.decisions(problem.spec, TARGET, NOISE))
    tokens = reference.Tokens(after, CONTEXT)
    getattr(after, architecture)(tokens, list(range(len(CONTEXT))), steps, rate)
    assert after.loss == pytest.approx(true_loss(before))
    for name in ["input", "output", "shift"] if loss == "nce" else ["input", "output"]:
        # CBOW gives each input the whole gradient of their mean.
        scale = len(CONTEXT) if (architecture, name) == ("cbow", "input") else 1
        slopes = scale * finite_differences(before, getattr(before, name))
        moved = (getattr(before, name) - getattr(after, name)) / rate
        assert np.abs(slopes).max() > 0.1
        np.testing.assert_allclose(moved, slopes, atol=1e-5)


def test_radii_are_uniform():
    problem = make_problem([20_000], sample=0)
    found = reference.windows(problem.spec, problem.text, FIRST_TOKEN, FIRST_TOKEN + 20_000)
    radii = [len(context) // 2 for _, context in found][5:-5]
    assert set(radii) == {1, 2, 3, 4, 5}
    assert chisquare(np.bincount(radii)[1:]).pvalue > 0.001


def test_words_are_kept_as_word2vec_keeps_them():
    problem = make_problem([50_000], n_words=5, sample=0.01, window=1)
    found = reference.windows(problem.spec, problem.text, FIRST_TOKEN, FIRST_TOKEN + 50_000)
    kept = np.bincount([word for word, _ in found])
    share = (1 / np.arange(1, 6)) / (1 / np.arange(1, 6)).sum()
    expected = np.bincount(problem.text.ids)[:5] * (np.sqrt(share / 0.01) + 1) * 0.01 / share
    assert np.all(np.abs(kept - expected) < 4 * np.sqrt(expected))


@pytest.mark.parametrize("negative", [0, 3, 6])
def test_each_negative_follows_the_noise_distribution(negative):
    problem = make_problem(n_words=20, negatives=7)
    draws = [
        list(reference.noise_words(problem.spec, problem.text, begin, number))[negative]
        for begin in range(10)
        for number in range(300)
    ]
    expected = noise_probabilities(10_000 // np.arange(1, 21), 0.75) * len(draws)
    assert chisquare(np.bincount(draws), expected).pvalue > 0.001
