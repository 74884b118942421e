"""A DCNN's batches: neither their layout nor the threads change the gradient."""

import itertools

import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.nn_reference import ReferenceDevice
from tests.sentences.examples import reviews, tagged, weights_of
from vsmcore.backend import choose_device, cpu
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters
from vsmcore.sentences.task import ClassificationTask
from vsmcore.text.labels import first_targets

SMALL = {"dim": 8, "widths": (3, 2), "maps": (3, 5), "epochs": 1, "device": "cpu"}


def copy_on(device, model):
    values = weights_of(model)
    return model._network.rebuilt(Parameters(device, 0, lambda name, _: values[name].copy()))


def labelled_ids(network, texts, labels):
    classes = network.spec.classes
    targets = classes.targets_of(labels)
    return network.spec.words.encoded(texts), (
        targets if classes.is_multilabel else first_targets(targets)
    )


def step_on(device, model, texts, labels):
    """The losses and the gradients of one batch."""
    with device.active():
        network = copy_on(device, model)
        examples = network.examples_of(*labelled_ids(network, texts, labels))
        weights = np.arange(1, len(model.classes_) + 1, dtype=np.float32)
        losses = network.losses(examples, np.arange(len(texts)), weights, Context(7))
        return [*map(device.to_host, [losses, *(one.gradient for one in network.parameters)])]


@pytest.mark.parametrize("filters", ["rows", "full"])
@pytest.mark.parametrize("data", [reviews, tagged])
@pytest.mark.parametrize("n_texts", [15, 60])
def test_a_large_batch_has_the_references_gradient(device, filters, data, n_texts):
    texts, labels = data(n_texts)
    # Longer than a thread's share. Its words differ, or rounding would break pooling's ties.
    texts[3] = " ".join(f"w{place}" for place in range(len(" ".join(texts).split())))
    sizes = {"dim": 19, "maps": (21, 5)} if n_texts < 20 else {}  # Past a whole vector.
    model = vsm.DCNN(filters=filters, activation="tanh", **SMALL | sizes).fit(texts, labels)
    expected = step_on(ReferenceDevice(), model, texts, labels)
    for found, wanted in zip(step_on(device, model, texts, labels), expected, strict=True):
        np.testing.assert_allclose(found, wanted, 1e-3, 1e-5)


@pytest.mark.parametrize("filters", ["rows", "full"])
def test_threads_do_not_change_a_bit(monkeypatch, filters):
    monkeypatch.setattr(cpu, "allowed_cores", lambda: 5)
    data = reviews(900)
    model = vsm.DCNN(**SMALL | {"filters": filters, "dim": 48, "maps": (20, 20)}).fit(*data)
    one, many = (step_on(choose_device("cpu", n), model, *data) for n in (1, 5))
    assert all(map(np.array_equal, one, many))


@pytest.mark.parametrize("data", [reviews, tagged])
def test_batches_laid_out_together_are_those_laid_out_alone(device, data):
    texts, labels = data(9)
    model = vsm.DCNN(**SMALL).fit(texts, labels)
    order = np.random.default_rng(0).permutation(9)
    bounds = [0, 4, 5, 9]
    weights = np.ones(len(model.classes_), np.float32)
    with device.active():
        network = copy_on(device, model)
        examples = network.examples_of(*labelled_ids(network, texts, labels))
        batches = network.batches(examples, order, bounds, weights)
        for batch, (first, end) in zip(batches, itertools.pairwise(bounds), strict=True):
            alone = network.losses(examples, order[first:end], weights, Context(7))
            np.testing.assert_array_equal(device.to_host(batch(Context(7))), device.to_host(alone))


def test_pretrained_words_outside_the_vocabulary_are_read_and_not_learned(device):
    vectors = vsm.Vectors(["good", "idle", "rare", "odd"], np.eye(4, 8))
    texts, labels = ["good good good", "bad bad bad", "odd rare"], ["pos", "neg", "pos"]
    model = vsm.DCNN(min_count=2, word_dropout=0, activation="tanh", **SMALL)
    model.fit(texts, labels, vectors=vectors)
    with device.active():
        network = copy_on(device, model)
        examples = network.examples_of(*labelled_ids(network, texts, labels))
        batch = next(network._laid_out(examples, np.array([2]), [0, 1]))
        words, _ = network.words.of_runs(batch.words, batch.starts, batch.segments[0], Context())
        np.testing.assert_array_equal(device.to_host(words), vectors[["odd", "rare"]])
    _, to_table, to_filters, *_ = step_on(device, model, texts[2:], labels[2:])
    assert to_filters.any()
    assert not to_table.any()


@pytest.mark.parametrize(("batch_size", "expected"), [(None, 256), (16, 16)])
def test_only_the_default_batch_follows_the_devices_scale(batch_size, expected):
    data = reviews(1024)
    network = vsm.DCNN(batch_size=batch_size, **SMALL).fit(*data)._network
    network.parameters.batch_scale = 8
    task = ClassificationTask(network, labelled_ids(network, *data), None, seed=0)
    assert task.examples_per_batch == expected


@pytest.mark.parametrize("threshold", [0.0, 0.999999])
def test_one_text_is_answered_as_a_list_is(threshold):
    model = vsm.DCNN(**SMALL).fit(*reviews(40))
    for text in ["not so good", "", "two\nlines", "Unheard-of"]:
        assert model.top_labels(text, 1, threshold) == model.top_labels([text], 1, threshold)[0]
