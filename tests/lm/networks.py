"""One fixed batch through a model's network, on any device."""

import numpy as np

from tests.lm.examples import weights_of
from vsmcore.lm.neural.batches import DeviceText
from vsmcore.nn.parameters import Parameters

SENTENCES = ["the old cats sing zebra the red dog walks the fox jumps", "", "the red fox", "birds"]


def loss_on(device, model):
    """A copy of the network with disturbed weights, and a function for its training loss."""
    random = np.random.default_rng(0)
    values = {
        name: (value + 0.3 * random.normal(size=value.shape)).astype(np.float32)
        for name, value in weights_of(model).items()
    }
    network = model._fitted.network.rebuilt(Parameters(device, 0, lambda name, _: values[name]))
    lexicon = network.spec.lexicon
    stream = next(lexicon.streams_in(SENTENCES, keep_blank=True))
    indices = device.xp.asarray(np.arange(20, dtype=np.int32).reshape(2, 10).T.copy())
    batch = DeviceText(device, stream, network.history_length).batch_at(indices)
    return network, lambda: float(network.losses(batch, {}, key=7).sum())


def gradients_on(device, model):
    with device.active():
        network, loss = loss_on(device, model)
        loss()
        gradients = {}
        for name, parameter in network.parameters.by_name.items():
            gradients[name] = device.to_host(parameter.gradient)
            if parameter.is_sparse:
                marks = device.to_host(parameter.touched).repeat(parameter.row_size)
                assert not gradients[name].ravel()[~marks[: gradients[name].size]].any()
        return gradients
