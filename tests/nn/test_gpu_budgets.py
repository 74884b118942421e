"""What a training step may ask of a GPU. `make bench-gpu_steps` prints the counts."""

import pytest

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
