"""The DCNN has the gradients and the training curve of the paper's model, written in PyTorch."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import vsmcore as vsm
from benchmarks.paper_dcnn import PaperDcnn
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters

SIZES = {"dim": 8, "widths": (7, 5), "maps": (3, 4), "top_k": 4, "dropout": 0}
# No word is twice in a text, so pooling meets no tie.
TEXTS = [np.random.default_rng(n).permutation(list("abcdefghijklmnop"))[:n] for n in (1, 4, 9, 15)]
LABELS = [0, 1, 2, 1]
# The paper folds adjacent rows, and vsmcore folds halves. These are its rows in the paper's order.
ROWS = [[0, 4, 2, 6, 1, 5, 3, 7], [0, 2, 1, 3], [0, 1]]


def fitted(**settings):
    model = vsm.DCNN(activation="tanh", word_dropout=0, batch_size=4, device="cpu", **SIZES)
    return model.set_params(**settings).fit([text.tolist() for text in TEXTS], LABELS)


def in_the_papers_layout(arrays):
    """Weights or gradients, by the names of `PaperDcnn`'s."""
    output = arrays["output.weights"].reshape(SIZES["top_k"], SIZES["maps"][-1], 2, -1)
    laid_out = {
        "words.weight": arrays["input"][:, ROWS[0]],
        "output.weight": output.transpose(3, 2, 1, 0).reshape(3, -1),
        "output.bias": arrays["output.bias"],
    }
    for layer, (width, n_maps) in enumerate(zip(SIZES["widths"], SIZES["maps"], strict=True)):
        n_rows = len(ROWS[layer])
        filters = arrays[f"layer{layer}.filters"].reshape(width, -1, 2, n_maps, n_rows // 2)
        filters = filters.transpose(2, 4, 3, 1, 0).reshape(n_rows, n_maps, -1, width)
        biases = arrays[f"layer{layer}.bias"].reshape(n_maps, -1).T
        laid_out[f"filters.{layer}"] = filters[ROWS[layer]]
        laid_out[f"biases.{layer}"] = biases[ROWS[layer + 1]]
    return {name: torch.tensor(array.copy()) for name, array in laid_out.items()}


def peer_with(weights):
    peer = PaperDcnn(len(weights["input"]), 3, **SIZES)
    peer.load_state_dict(in_the_papers_layout(weights))
    return peer


def losses_of(peer, vocabulary):
    ids = [torch.tensor([[vocabulary[word] for word in text.tolist()]]) for text in TEXTS]
    scores = torch.cat([peer(own) for own in ids])
    return functional.cross_entropy(scores, torch.tensor(LABELS), reduction="none")


def test_losses_and_gradients(device):
    model = fitted(epochs=3, learning_rate=0.05)
    weights = model._network.parameters.on_host()
    peer = peer_with(weights)
    expected = losses_of(peer, model.vocabulary)
    expected.sum().backward()

    with device.active():
        network = model._network.rebuilt(Parameters(device, 0, lambda name, _: weights[name]))
        texts = network.spec.words.encoded([text.tolist() for text in TEXTS])
        examples = network.examples_of(texts, np.int32(LABELS))
        losses = network.losses(examples, np.arange(4), np.ones(3, np.float32), Context(1))
        by_name = network.parameters.by_name
        gradients = {name: device.to_host(one.gradient) for name, one in by_name.items()}
        np.testing.assert_allclose(device.to_host(losses), expected.detach(), 1e-4)
    for name, gradient in in_the_papers_layout(gradients).items():
        assert gradient.abs().max() > 1e-3, name
        np.testing.assert_allclose(
            gradient, peer.get_parameter(name).grad, 1e-3, 1e-6, err_msg=name
        )


def test_adagrad_follows_the_same_curve():
    model = fitted(epochs=12, optimizer="adagrad", learning_rate=0.05, decay="none")
    untrained = model._network.rebuilt(Parameters(model._network.device, model.seed))
    peer = peer_with(untrained.parameters.on_host())
    optimizer = torch.optim.Adagrad(peer.parameters(), 0.05, eps=1e-8)
    curve = []
    for _ in model.history:
        loss = losses_of(peer, model.vocabulary).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        curve.append(loss.item())
    assert curve[-1] < curve[0] / 2
    assert [epoch.loss for epoch in model.history] == pytest.approx(curve, rel=2e-3)
