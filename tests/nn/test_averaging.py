import numpy as np
import pytest

from tests.lm.examples import HELD_OUT, TEXT, tiny, weights_of
from vsmcore.nn.optimizers import Optimizer


@pytest.fixture
def iterates(monkeypatch):
    """One parameter's values after each step."""
    seen, step = [], Optimizer.step

    def recording(optimizer, *arguments):
        step(optimizer, *arguments)
        seen.append(optimizer._parameters.on_host()["input"].copy())

    monkeypatch.setattr(Optimizer, "step", recording)
    return seen


def test_the_model_ends_as_the_mean_of_its_last_steps(iterates):
    model = tiny(batch_size=50, decay="none", averaging=0.25).fit(TEXT)
    assert len(iterates) == 60
    np.testing.assert_allclose(weights_of(model)["input"], np.mean(iterates[44:], 0), atol=1e-6)
    assert np.abs(iterates[-1] - weights_of(model)["input"]).max() > 1e-3


def test_validation_judges_the_mean_and_leaves_training_alone(iterates):
    settings = {"decay": "none", "learning_rate": 0.1, "epochs": 4, "patience": 4}
    plain = tiny(**settings).fit(TEXT, validation=HELD_OUT)
    averaged = tiny(averaging=0.7, **settings).fit(TEXT, validation=HELD_OUT)
    np.testing.assert_array_equal(*np.split(np.array(iterates), 2))
    best = min(epoch.validation_loss for epoch in averaged.history)
    assert averaged.perplexity(HELD_OUT) == pytest.approx(np.exp(best))
    assert averaged.perplexity(HELD_OUT) < plain.perplexity(HELD_OUT)
