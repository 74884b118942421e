"""DCNN with several labels a text."""

import pickle

import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.nn_reference import ReferenceDevice
from tests.nn.gradients import check_gradient
from tests.sentences.examples import parses, tagged, weights_of
from vsmcore._ragged import Ragged
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters

TEXTS, LABELS = tagged(300)


@pytest.fixture(scope="module")
def model():
    return vsm.DCNN(dim=8, dropout=0, learning_rate=0.02, device="cpu").fit(TEXTS, LABELS)


def test_each_text_gets_its_labels(model):
    texts, labels = tagged(40, seed=1)
    assert [sorted(own) for own in model.predict(texts)] == labels
    assert model.score(texts, labels) == 1
    assert model.predict_proba("the cat so eel").round().tolist() == [1, 0, 1]
    assert model.predict("the dog so") == ["dog"]
    assert model.predict("the dog so", threshold=0)[0] == "dog"
    assert len(model.predict("the dog so", threshold=0)) == 3
    assert model.predict([]) == []


def test_a_file_and_a_pickle_keep_the_kind_of_answer(model, tmp_path):
    model.save(tmp_path / "m.vsm")
    for copy in (vsm.load(tmp_path / "m.vsm"), pickle.loads(pickle.dumps(model))):
        assert copy.predict(TEXTS) == model.predict(TEXTS)


def loss_on(device, model):
    """For three texts with two labels, none and one, whose weights are 2, 1 and 4."""
    values = {name: 0.2 * value for name, value in weights_of(model).items()}
    network = model._network.rebuilt(Parameters(device, 0, lambda name, _: values[name]))
    targets = Ragged.from_lengths(np.int32([0, 1, 2]), [2, 0, 1])
    examples = network.examples_of(network.spec.words.encoded(TEXTS[:3]), targets)
    weights = np.float32([1, 3, 4])
    return (
        network,
        examples,
        lambda context: network.losses(examples, np.arange(3), weights, context),
    )


def test_the_loss_is_binary_cross_entropy_with_its_gradient(model):
    network, examples, losses = loss_on(ReferenceDevice(), model)
    p = network.probabilities(examples)
    likelihoods = np.where([[1, 1, 0], [0, 0, 0], [0, 0, 1]], p, 1 - p).prod(axis=1)
    np.testing.assert_allclose(losses(Context()), -np.log(likelihoods) * [2, 1, 4], rtol=1e-6)
    losses(Context(7))
    weights = network.parameters.by_name["output.weights"]
    gradient = weights.gradient.copy()
    check_gradient(lambda: float(losses(Context(7)).sum()), weights.value, gradient, "output")


def test_every_device_has_the_same_gradients(device, model):
    expected, _, losses = loss_on(ReferenceDevice(), model)
    losses(Context(7))
    with device.active():
        network, _, losses = loss_on(device, model)
        losses(Context(7))
        for found, wanted in zip(network.parameters, expected.parameters, strict=True):
            np.testing.assert_allclose(device.to_host(found.gradient), wanted.gradient, 2e-3, 2e-4)


def test_it_trains_on_a_gpu_as_on_the_cpu(gpu):
    def trained(device):
        model = vsm.DCNN(dim=4, epochs=1, batch_size=6, device=device)
        return model.fit(TEXTS[:12], LABELS[:12], validation=tagged(4)).predict_proba(TEXTS[:4])

    np.testing.assert_allclose(trained(gpu.name), trained("cpu"), atol=1e-3)


def test_trees_and_a_single_class():
    model = vsm.DCNN(epochs=1).fit(parses(), [["pos", "long"], ["neg"], ["neg", "long"]])
    assert model.classes_.tolist() == ["long", "neg", "pos"]
    labels = [[label for label in own if label == "cat"] for own in LABELS]
    model = vsm.DCNN(dim=8, learning_rate=0.02, device="cpu").fit(TEXTS, labels)
    assert model.predict(["so cat it", "so dog it"]) == [["cat"], []]


def test_what_takes_only_one_label():
    with pytest.raises(vsm.DataError, match="RecursiveNet takes one label a text"):
        vsm.RecursiveNet().fit(TEXTS, LABELS)
    with pytest.raises(vsm.DataError, match="give the training labels as lists"):
        vsm.DCNN().fit(["a", "b"], ["x", "y"], validation=(["a"], [["x", "y"]]))
    with pytest.raises(vsm.SettingError, match="threshold does not apply"):
        vsm.DCNN(epochs=1).fit(["a", "b"], ["x", "y"]).predict("a", threshold=0.2)
