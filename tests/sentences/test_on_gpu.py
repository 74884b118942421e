import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.nn_reference import ReferenceDevice
from tests.sentences.examples import MODELS, NAMES, gradients_on, reviews, tiny


@pytest.mark.parametrize(("kind", "settings"), MODELS, ids=NAMES)
def test_gradients_are_the_references(device, kind, settings):
    model = tiny(kind, settings)
    expected = gradients_on(ReferenceDevice(), model)
    for name, gradient in gradients_on(device, model).items():
        np.testing.assert_allclose(gradient, expected[name], 2e-3, 2e-4, err_msg=name)


@pytest.mark.parametrize("kind", [vsm.DCNN, vsm.RecursiveNet])
def test_a_model_trains_on_a_gpu_and_moves_to_the_cpu(gpu, kind, tmp_path):
    texts, labels = reviews(12)
    vectors = vsm.Vectors(["good", "superb"], np.eye(2, 4))
    model = kind(epochs=2, batch_size=6, device=gpu.name)
    model.fit(texts, labels, validation=(texts, labels), vectors=vectors).save(tmp_path / "m.vsm")
    on_cpu = vsm.load(tmp_path / "m.vsm").set_params(device="cpu")
    asked = [*texts, "so superb"]
    np.testing.assert_allclose(model.predict_proba(asked), on_cpu.predict_proba(asked), atol=1e-5)
    if kind is vsm.DCNN:
        assert_same_top_ngrams(model, on_cpu, texts)
    else:
        assert model.predict_tree(texts[0]) == on_cpu.predict_tree(texts[0])


def assert_same_top_ngrams(model, on_cpu, texts):
    found = model.top_ngrams(texts, k=3)
    expected = on_cpu.top_ngrams(texts, k=3)
    assert found.keys() == expected.keys()
    for channel, best in expected.items():
        ngrams, activations = zip(*found[channel], strict=True)
        assert list(ngrams) == [ngram for ngram, _ in best]
        assert activations == pytest.approx([activation for _, activation in best], abs=1e-5)
