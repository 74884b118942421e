import numpy as np
import pytest

from tests.backend import word2vec_reference as reference
from tests.backend.word2vec_problems import FIRST_TOKEN, make_problem
from vsmcore.backend import crowding


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["nce", "hs"])
def test_damping_evens_out_the_changes_that_rows_really_get(architecture, loss):
    problem = make_problem([20_000], n_words=8, sample=0.05, architecture=architecture, loss=loss)
    rules, text, warps = problem.rules, problem.text, 1000
    windows = list(reference.windows(rules, text, FIRST_TOKEN, FIRST_TOKEN + 20_000))
    changes = np.zeros((2, 8))
    for number, (target, context) in enumerate(windows):
        np.add.at(changes[0], context, 1)
        noise = reference.noise_words(rules, text, 0, number)
        for rows, _ in reference.decisions(rules, target, noise):
            np.add.at(changes[1], rows, 1 if rules.cbow else len(context))
    rates = changes / len(windows) * warps * rules.first_rate * crowding.damping_for(rules, warps)
    assert rates[changes > 0] == pytest.approx(crowding.CROWD_RATE, rel=0.1)


def test_rare_rows_are_not_damped():
    damping = crowding.damping_for(make_problem(n_words=5000).rules, 1000)
    assert damping.input[0] < 1 == damping.input[-1] == damping.output[-1]
