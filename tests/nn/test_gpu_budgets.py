"""What a training step may ask of a GPU. `make bench-gpu_steps` prints the counts."""

import numpy as np
import pytest

import vsmcore as vsm
from tests.nn.step_counts import MODELS, counts_of_a_step, counts_of_steps, zipfian_text

TIME_STEPS = 16
FEWEST_WARPS = 1000
STEPS_PER_WAIT = 50
BUDGETS = {  # A GPU's default batch, and the most launches.
    "lbl-nce": (4096, 12),
    "lbl-tree": (4096, 12),
    "lbl-class": (4096, 12),
    "lstm": (4096, 4 * TIME_STEPS + 20),
    "dcnn": (256, 20),
    "dcnn-sst": (256, 20),
}


@pytest.mark.parametrize("name", BUDGETS)
def test_a_step_is_a_few_wide_launches_and_no_wait(shim, name):
    batch_size, most_launches = BUDGETS[name]
    counts, size = counts_of_a_step(MODELS[name](device="cuda"), zipfian_text())
    assert 0.9 * batch_size < size <= batch_size
    assert not counts.waits, str(counts)
    assert len(counts.launches) <= most_launches, str(counts)
    assert counts.fewest_warps() >= FEWEST_WARPS, str(counts)


@pytest.mark.parametrize("name", BUDGETS)
def test_the_host_waits_once_in_fifty_steps(shim, name):
    model = MODELS[name](device="cuda", dim=4, batch_size=2)
    counts, _ = counts_of_steps(model, zipfian_text(200, 30), STEPS_PER_WAIT)
    assert len(counts.waits) <= 1, str(counts)


def test_a_larger_default_batch_has_a_larger_default_rate(shim, monkeypatch):
    def stop(optimizer, n_examples, *_):
        raise InterruptedError(n_examples, optimizer.rate)

    def first_step(**settings):
        with pytest.raises(InterruptedError) as caught:
            vsm.NeuralLM(architecture="lbl", dim=4, **settings).fit(items)
        return caught.value.args

    monkeypatch.setattr("vsmcore.nn.optimizers.Optimizer.step", stop)
    items = np.random.default_rng(0).integers(20, size=(4100, 100))
    assert first_step(device="cpu") == pytest.approx((512, 0.005), rel=0.01)
    assert first_step(device="cuda") == pytest.approx((2048, 0.01), rel=0.01)
    assert first_step(device="cuda", batch_size=2048) == pytest.approx((2048, 0.005), rel=0.01)
