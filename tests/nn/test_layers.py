import numpy as np
import pytest

from tests.backend.nn_reference import ReferenceDevice
from tests.nn.gradients import check_gradient
from vsmcore.backend import choose_device, cpu
from vsmcore.nn import layers, recurrent
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.recurrent import RecurrentContext

ACTIVATIONS = ["tanh", "sigmoid", "relu"]
LAYERS = {
    "linear": lambda p: layers.linear(p, "layer", 6, 5),
    "weighted_sum": lambda p: layers.weighted_sum(p, "layer", 3, 2),
    "dropout": lambda p: layers.dropout(p.device, 0.4),
    "reshape": lambda p: layers.reshape(12),
    "lstm": lambda p: recurrent.Lstm(p, "layer", 6, 5),
    "variational dropout": lambda p: layers.dropout(p.device, 0.4, is_variational=True),
    "lstm, weight dropout": lambda p: recurrent.Lstm(p, "layer", 6, 5, 0.4),
    "clockwork, weight dropout": lambda p: recurrent.Clockwork(p, "layer", 6, 9, "tanh", 0.4),
    "multiplicative, weight dropout": lambda p: recurrent.MultiplicativeRnn(
        p, "x", 6, 5, "tanh", 0.4
    ),
    "clockwork": lambda p: recurrent.Clockwork(p, "layer", 6, 9, "tanh"),
    "multiplicative": lambda p: recurrent.MultiplicativeRnn(p, "layer", 6, 5, "tanh"),
    **{g: lambda p, g=g: layers.activation(p.device, g) for g in ACTIVATIONS},
    **{f"elman, {g}": lambda p, g=g: recurrent.Elman(p, "layer", 6, 5, g) for g in ACTIVATIONS},
}
AGES = np.array([np.arange(10), [5, 6, 7, 0, 1, 2, 0, 0, 1, 2]], np.int32).T.copy()


@pytest.mark.parametrize("name", LAYERS)
def test_gradients_by_finite_differences(name):
    parameters, random = Parameters(ReferenceDevice(), 0), np.random.default_rng(1)
    layer, inputs = LAYERS[name](parameters), random.normal(size=(AGES.size, 6))
    state = {}
    layer(inputs, RecurrentContext(AGES, state))

    def run():
        return layer(inputs, RecurrentContext(AGES, dict(state), key=3))

    outputs, backward = run()
    weights = random.normal(size=outputs.shape)
    pairs = [(inputs, backward(weights.copy())), *((p.value, p.gradient) for p in parameters)]
    for values, gradient in pairs:
        check_gradient(lambda: (run()[0] * weights).sum(), values, gradient)


def test_clockwork_blocks_keep_their_periods_and_hear_only_slower_ones():
    parameters = Parameters(choose_device("cpu"), 0)
    layer = recurrent.Clockwork(parameters, "layer", 3, 8, "tanh")
    inputs, positions = (
        np.random.default_rng(0).normal(size=(17, 3)).astype("f4"),
        np.arange(17, dtype=np.int32)[:, None],
    )
    states = layer(inputs, RecurrentContext(positions, {}))[0]
    for unit in range(8):
        changes = np.flatnonzero(np.diff(states[:, unit])) + 1
        assert changes.tolist() == list(range(2 ** (unit // 2), 17, 2 ** (unit // 2)))
    inputs[1] += 1  # Only the fastest block is awake.
    moved = (layer(inputs, RecurrentContext(positions, {}))[0] != states).any(axis=0)
    assert moved.tolist() == [True] * 2 + [False] * 6


def test_dropout_is_only_for_training():
    drop, ones = layers.dropout(choose_device("cpu"), 0.5), np.ones((40, 50), np.float32)
    assert (drop(ones, layers.Context())[0] == 1).all()
    context = layers.Context(0)
    first, second = drop(ones, context)[0], drop(ones, context)[0]
    assert set(first.flat) == {0, 2}
    assert 0.4 < (first == second).mean() < 0.6


def test_variational_dropout_keeps_a_sequences_mask():
    drop = layers.dropout(choose_device("cpu"), 0.5, is_variational=True)
    context = RecurrentContext(AGES, {}, key=1)
    steps = drop(np.ones((AGES.size, 200), np.float32), context)[0].reshape(*AGES.shape, -1)
    assert (steps == steps[0]).all()
    assert 0.35 < (steps[0, 0] == steps[0, 1]).mean() < 0.65


@pytest.mark.parametrize("n_sequences", [1, 3, 19, 43])
def test_an_lstm_does_not_depend_on_the_threads_or_on_how_steps_are_cut(monkeypatch, n_sequences):
    monkeypatch.setattr(cpu, "allowed_cores", lambda: 5)
    random = np.random.default_rng(0)
    positions = random.integers(9, size=(12, n_sequences), dtype=np.int32)
    inputs = random.normal(size=(positions.size, 6)).astype(np.float32)

    def results(threads):
        layer = recurrent.Lstm(Parameters(choose_device("cpu", threads), 0), "layer", 6, 300)
        outputs, backward = layer(inputs, RecurrentContext(positions, {}, key=1))
        state = {}
        steps = zip(np.split(inputs, 12), positions, strict=True)
        one_by_one = [layer(rows, RecurrentContext(own[None], state))[0] for rows, own in steps]
        np.testing.assert_array_equal(np.vstack(one_by_one), outputs)
        return outputs, backward(outputs.copy())

    np.testing.assert_equal(results(1), results(5))
