"""A tiny world: sentences that list things, in three languages and as features of images."""

import numpy as np

from tests.backend.nn_reference import ReferenceDevice
from tests.lm.examples import weights_of
from tests.nn.gradients import check_gradient
from vsmcore.nn.parameters import Parameters

N_THINGS = 12
CPU = {"device": "cpu", "threads": 1}


def scenes(count, seed=0):
    """Three things each, in order."""
    random = np.random.default_rng(seed)
    return [sorted(random.choice(N_THINGS, 3, replace=False).tolist()) for _ in range(count)]


SEEN, UNSEEN = scenes(400), [[0, 4, 8], [1, 5, 9], [2, 6, 10], [3, 7, 11], [0, 1, 11]]


def said(things, language):
    return [" ".join(f"{language}{thing}" for thing in scene) for scene in things]


def parallel(things, *languages):
    return {language: said(things, language) for language in languages}


def pictured(things):
    looks = np.random.default_rng(0).normal(size=(N_THINGS, 16))
    return np.array([looks[scene].sum(axis=0) for scene in things], np.float32)


def disturbed(model, device):
    """A copy of its network, away from the weights that make some gradients vanish."""
    random = np.random.default_rng(0)
    values = {
        name: (value + 0.3 * random.normal(size=value.shape)).astype("f4")
        for name, value in weights_of(model).items()
    }
    return model._fitted.network.rebuilt(Parameters(device, 0, lambda name, _: values[name]))


def check_gradients(model, losses_of, device):
    """By finite differences on the reference, and then on `device` against the reference."""
    found = []
    for own in (device, ReferenceDevice()):
        with own.active():
            losses_of(network := disturbed(model, own))
            found.append(
                {
                    name: own.to_host(one.gradient).copy()
                    for name, one in network.parameters.by_name.items()
                }
            )
    for name, parameter in network.parameters.by_name.items():
        np.testing.assert_allclose(found[0][name], found[1][name], 2e-3, 3e-4, err_msg=name)
        check_gradient(
            lambda: float(losses_of(network).sum()), parameter.value, found[1][name], name
        )
