import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.nn_reference import ReferenceDevice
from tests.lm.examples import HELD_OUT, MORPHEMES, OUTPUTS, PAIRINGS, TEXT, tiny, weights_of
from tests.lm.networks import gradients_on

FEW = TEXT[:8]


@pytest.mark.parametrize(("architecture", "output"), PAIRINGS)
def test_gradients_match_the_reference(device, architecture, output):
    model = tiny(architecture, output, epochs=1, direct_order=3, direct_size=64)
    model.fit(FEW, morphemes=None if architecture in ("loglinear", "rnn") else MORPHEMES)
    expected = gradients_on(ReferenceDevice(), model)
    for name, gradient in gradients_on(device, model).items():
        np.testing.assert_allclose(gradient, expected[name], 1e-3, 2e-5, False, name)


@pytest.mark.parametrize("optimizer", ["adam", "lbfgs"])
@pytest.mark.parametrize("output", OUTPUTS)
def test_training_and_questions_follow_the_cpu(gpu, output, optimizer):
    def fitted(**settings):
        model = tiny("lstm", output, clip=0.1, l2=0.1, layers=1, epochs=1, **settings)
        return model.fit(FEW[:3], validation=FEW[:2], vectors=vsm.Vectors(["the"], [[1] * 7]))

    start = weights_of(fitted(optimizer="sgd", learning_rate=1e-30))
    cpu = fitted(optimizer=optimizer)
    here = fitted(optimizer=optimizer, device=gpu.name)
    found = weights_of(here)
    for name, expected in weights_of(cpu).items():
        update = np.linalg.norm(expected - start[name])
        assert np.linalg.norm(found[name] - expected) < 0.01 * update, name
    assert here.score(HELD_OUT[:3]) == pytest.approx(cpu.score(HELD_OUT[:3]), rel=1e-3)
    assert here.generate("the", beams=2, max_tokens=3) == cpu.generate("the", beams=2, max_tokens=3)
    vector_update = np.linalg.norm(found["input"] - start["input"])
    assert np.linalg.norm(here.vectors.matrix - cpu.vectors.matrix) < 0.01 * vector_update


def test_a_model_moves_between_devices(gpu, tmp_path):
    def stop(model, epoch):
        raise StopIteration

    path = tmp_path / "run.vsm"
    whole = tiny("rnn").fit(FEW)
    tiny("rnn", device=gpu.name).fit(FEW, checkpoint=path, callbacks=[stop])
    loaded = vsm.load(path)
    loaded.score(FEW)  # The machine that opens a file may have no GPU.
    assert (loaded.device, loaded._network.parameters.device.name) == (gpu.name, "cpu")
    resumed = tiny("rnn").fit(FEW, checkpoint=path, resume=True)
    for name, value in weights_of(resumed).items():
        np.testing.assert_allclose(value, weights_of(whole)[name], atol=1e-4)
    expected = whole.score(FEW)
    assert whole.set_params(device=gpu.name).score(FEW) == pytest.approx(expected, rel=1e-5)
    assert whole._fitted.network.parameters.device is gpu


def test_ranking_embeddings_follow_the_cpu(gpu):
    cpu, here = (
        vsm.RankingEmbeddings(
            dim=5, hidden=4, epochs=1, min_count=1, optimizer="sgd", device=name
        ).fit(FEW)
        for name in ("cpu", gpu.name)
    )
    np.testing.assert_allclose(here.vectors.matrix, cpu.vectors.matrix, atol=1e-5)
