import numpy as np
import pytest
from scipy import stats

from tests.cuda_shim.counting import counted
from vsmcore._cpu import alias_table
from vsmcore._ragged import Ragged
from vsmcore.backend import choose_device
from vsmcore.lm.neural.clustering import huffman_tree
from vsmcore.nn import outputs
from vsmcore.nn.layers import Context
from vsmcore.nn.optimizers import Optimizer
from vsmcore.nn.outputs import scorer
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.settings import TrainingSettings
from vsmcore.nn.tables import EmbeddingTable, SummedEmbeddingTable

N_WORDS = 300
DIM = 8
NEGATIVES = 6
COUNTS = 10**6 // np.arange(1, N_WORDS + 1) ** 2
LAUNCHES = {"softmax": 6, "nce": 3, "class": 3, "tree": 1}


def layer_on(device, name, has_morphemes=False):
    parameters = Parameters(device, 0)
    n_rows = N_WORDS - (name == "tree")
    if has_morphemes:
        parts = Ragged(np.arange(2 * n_rows, dtype=np.int32) % 50, 2 * np.arange(n_rows + 1))
        table = SummedEmbeddingTable(parameters, "output", parts, 50, DIM, uniform(1))
    else:
        table = EmbeddingTable(parameters, "output", n_rows, DIM, uniform(1))
    layer, *extras = {
        "softmax": [outputs.SoftmaxOutput],
        "nce": [outputs.NceOutput, NEGATIVES],
        "class": [outputs.ClassOutput, np.arange(N_WORDS, dtype=np.int32) % 7],
        "tree": [outputs.TreeOutput, huffman_tree(COUNTS)],
    }[name]
    return layer(parameters, table, COUNTS, None, *extras), parameters


def batch_on(device, size):
    random = np.random.default_rng(0)
    hidden = random.standard_normal((size, DIM), np.float32)
    targets = random.integers(N_WORDS, size=size, dtype=np.int32)
    return outputs.Features(device.upload(hidden)), device.upload(targets)


def test_shared_noise_has_the_expected_loss_of_nce():
    """The first word is over half of the noise, so nearly every draw repeats it."""
    device = choose_device("cpu")
    layer, parameters = layer_on(device, "nce")
    values = parameters.on_host()
    features, targets = batch_on(device, 1)
    scores = values["output"] @ features.hidden[0] + values["output.bias"]
    of_noise = np.logaddexp(0, scores) @ COUNTS / COUNTS.sum()
    expected = np.logaddexp(0, -scores[targets[0]]) + NEGATIVES * of_noise

    size = 100_001
    same = outputs.Features(features.hidden.repeat(size, axis=0))
    layer.losses(features, targets, Context(1))  # The batch then grows.
    losses = layer.losses(same, targets.repeat(size), Context(1)).values
    assert losses.mean(dtype=float) == pytest.approx(expected, rel=0.01)
    assert losses[0] == losses[1]
    assert len(np.unique(losses)) > 100


@pytest.mark.parametrize(("n_rows", "width"), [(1, 5), (7, 3), (40, 25)])
def test_stratified_noise_is_fair_to_every_row_and_varies_less(n_rows, width):
    device = choose_device("cpu")
    shares = 1 / np.arange(1, 21) / (1 / np.arange(1, 21)).sum()
    table = alias_table(shares)
    words = np.empty((3000, n_rows, width), np.int32)
    for key, step in enumerate(words):
        device.run("draw_stratified_noise", table, step, key)
    for row in (words[:, 0], words[:, -1]):
        assert stats.chisquare(np.bincount(row.ravel()), shares * row.size).pvalue > 0.001
    independent_variance = n_rows * width * shares[0] * (1 - shares[0])
    assert (words == 0).sum(axis=(1, 2)).var() < 0.9 * independent_variance


@pytest.mark.parametrize("name", ["nce", "tree"])
def test_a_step_changes_only_the_biases_near_its_units(device, name):
    with device.active():
        layer, parameters = layer_on(device, name)
        optimizer = Optimizer(parameters, TrainingSettings())
        bias = parameters.by_name["output.bias"]
        features, _ = batch_on(device, 1)
        for number, word in enumerate([N_WORDS - 1, 0], 1):
            before = device.to_host(bias.value).copy()
            layer.losses(features, device.upload(np.int32([word])), Context(number))
            has_gradient = device.to_host(bias.gradient) != 0
            optimizer.step(1, number, 1)
        changed = device.to_host(bias.value) != before
    assert changed[has_gradient].all()
    assert set(np.flatnonzero(changed) // 16) == set(np.flatnonzero(has_gradient) // 16)


@pytest.mark.parametrize("name", ["softmax", "class"])
def test_a_batch_with_too_many_scores_goes_in_parts(device, name, monkeypatch):
    def results():
        with device.active():
            layer, parameters = layer_on(device, name)
            losses = layer.losses(*batch_on(device, 7), Context(1))
            return [device.to_host(x) for x in (*losses, *(p.gradient for p in parameters))]

    whole = results()
    monkeypatch.setattr(scorer, "_MOST_SCORES", 3 * (N_WORDS if name == "softmax" else 7))
    for found, expected in zip(results(), whole, strict=True):
        np.testing.assert_allclose(found, expected, 1e-5, 1e-6)


@pytest.mark.parametrize("has_morphemes", [False, True])
@pytest.mark.parametrize("name", LAUNCHES)
def test_a_gpu_gets_few_launches_and_is_never_waited_for(shim, name, has_morphemes):
    device = choose_device("cuda")
    with device.active():
        layer, _ = layer_on(device, name, has_morphemes)
        batch = batch_on(device, 30)
        layer.losses(*batch, Context(1))
        with counted() as counts:
            layer.losses(*batch, Context(2))
    assert not counts.waits
    assert has_morphemes or len(counts.launches) == LAUNCHES[name]
