from dataclasses import replace

import numpy as np
import pytest

from tests.backend import word2vec_reference as reference
from tests.backend.word2vec_problems import FIRST_TOKEN, make_problem, with_subwords
from vsmcore.backend import crowding


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
@pytest.mark.parametrize("loss", ["nce", "hs"])
def test_damping_evens_out_the_changes_that_rows_really_get(architecture, loss):
    problem = make_problem([20_000], n_words=8, sample=0.05, architecture=architecture, loss=loss)
    spec, text, warps = problem.spec, problem.text, 1000
    windows = list(reference.windows(spec, text, FIRST_TOKEN, FIRST_TOKEN + 20_000))
    changes = np.zeros((2, 8))
    for number, (target, context) in enumerate(windows):
        np.add.at(changes[0], context, 1)
        noise = reference.noise_words(spec, text, 0, number)
        for rows, _ in reference.decisions(spec, target, noise):
            np.add.at(changes[1], rows, 1 if spec.cbow else len(context))
    rates = changes / len(windows) * warps * spec.first_rate * crowding.damping_for(spec, warps)
    assert rates[changes > 0] == pytest.approx(crowding.CROWD_RATE, rel=0.1)


@pytest.mark.parametrize(
    ("cbow", "most_contexts", "steps_held"),
    [(False, np.inf, 11), (False, 2, 3), (True, np.inf, 11 / 6)],
)
def test_inputs_held_in_a_ring_are_damped_for_every_step_there(cbow, most_contexts, steps_held):
    spec = replace(make_problem(n_words=8).spec, cbow=cbow, most_contexts=most_contexts)
    plain = crowding.gpu_damping_for(spec, 1000, has_ring=False)
    ring = crowding.gpu_damping_for(spec, 1000, has_ring=True)
    np.testing.assert_array_equal(plain, crowding.damping_for(spec, 1000))
    np.testing.assert_allclose(ring.input * steps_held, plain.input, rtol=1e-6)
    np.testing.assert_array_equal(ring.output, plain.output)


def test_subwords_are_held_in_a_ring_by_both_kernels():
    spec = with_subwords(make_problem()).spec
    general, ring = (crowding.gpu_damping_for(spec, 1000, has_ring) for has_ring in (False, True))
    np.testing.assert_array_equal(general.input, ring.input)
    assert (ring.input < crowding.damping_for(spec, 1000).input).all()


def test_rare_rows_are_not_damped():
    damping = crowding.damping_for(make_problem(n_words=5000).spec, 1000)
    assert damping.input[0] < 1 == damping.input[-1] == damping.output[-1]
