import numpy as np
import pytest

from vsmcore.nn.optimizers import Optimizer
from vsmcore.nn.parameters import Parameters, constant
from vsmcore.nn.settings import TrainingSettings


class Toy:
    """A dense vector and a table, all ones."""

    def __init__(self, device, **settings):
        self.device, self.parameters = device, Parameters(device, 0)
        self.dense = self.parameters.add("dense", (1500,), constant(1))
        self.table = self.parameters.add("table", (5, 3), constant(1), sparse=True)
        self.bias = self.parameters.add("bias", (2,), constant(1), penalized=False)
        self.optimizer = Optimizer(self.parameters, TrainingSettings(learning_rate=0.1, **settings))

    def step(self, number, gradient, row=2):
        self.dense.gradient[...] = gradient
        self.table.gradient[row] = gradient
        self.table.touched[row] = True
        self.optimizer.step(4, number, decay=0.5)

    def values(self, name):
        return self.parameters.on_host()[name]


def adam(first, second):
    mean, square = 0.09 * first + 0.1 * second, 0.000999 * first**2 + 0.001 * second**2
    return 1 + (mean / (1 - 0.9**2)) / (square / (1 - 0.999**2)) ** 0.5


@pytest.mark.parametrize(
    ("optimizer", "distance"), [("sgd", 3 - 4), ("adagrad", 1 - 4 / 5), ("adam", adam(3, -4))]
)
def test_two_steps_follow_the_textbook(device, optimizer, distance):
    with device.active():
        toy = Toy(device, optimizer=optimizer)
        toy.step(1, 12)
        toy.step(2, -16)
        assert toy.values("dense") == pytest.approx(1 - 0.05 * distance)
        assert toy.values("table")[2] == pytest.approx(1 - 0.05 * distance)
        toy.step(3, 8, row=0)
        assert toy.values("table")[2] == pytest.approx(1 - 0.05 * distance)
        assert (toy.values("table")[[1, 3, 4]] == 1).all()


@pytest.mark.parametrize(("clip", "norm"), [(2.0, 2), (1000.0, 3 * 1503**0.5)])
def test_clipping_bounds_the_norm_of_the_whole_step(device, clip, norm):
    with device.active():
        toy = Toy(device, optimizer="sgd", clip=clip)
        toy.step(1, 12)
        change = np.concatenate([1 - toy.values(name).ravel() for name in ("dense", "table")])
    assert np.linalg.norm(change) == pytest.approx(0.05 * norm, rel=1e-4)


@pytest.mark.parametrize(
    ("penalty", "left"), [({"l2": 0.5}, np.exp(-21 * 0.05)), ({"l1": 0.2}, 0.58), ({"l1": 9.0}, 0)]
)
def test_penalties_count_every_step_and_reach_untouched_rows(device, penalty, left):
    with device.active():
        toy = Toy(device, **penalty)
        for batch in range(21):
            toy.optimizer.step(4, batch + 1, decay=1, batch=batch, is_last=batch == 20)
        assert toy.values("table") == pytest.approx(left, rel=1e-5, abs=0)
        assert (toy.values("bias") == 1).all()
