import copy
import math
import pickle
import signal

import numpy as np
import pytest
from sklearn.base import clone

import vsmcore as vsm
from tests.lm.examples import BEST_PERPLEXITY, HELD_OUT, MORPHEMES, TEXT, assert_same_weights, tiny
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.nn.optimizers import Optimizer
from vsmcore.text import streams

UNGRAMMATICAL = [" ".join(reversed(sentence.split())) for sentence in HELD_OUT]


def on_call(monkeypatch, owner, name, number, action):
    original, calls = getattr(owner, name), []

    def counted(*arguments, **options):
        calls.append(None)
        if len(calls) == number:
            action(*arguments)
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, counted)


def press_ctrl_c(*_):
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", "adam", "lbfgs"])
def test_every_optimizer_learns(optimizer):
    model = tiny(optimizer=optimizer, epochs=12, dim=16, dropout=0).fit(TEXT)
    assert model.perplexity(HELD_OUT) < 1.1 * BEST_PERPLEXITY
    assert math.exp(model.history[-1].loss) == pytest.approx(model.perplexity(TEXT), rel=0.02)


def test_no_arguments_suit_a_small_text():
    assert vsm.NeuralLM().fit(TEXT).perplexity(HELD_OUT) < 1.1 * BEST_PERPLEXITY


def test_a_seed_fixes_every_bit():
    first, again, other = (tiny("lstm", "nce", seed=seed).fit(TEXT) for seed in (1, 1, 2))
    assert_same_weights(first, again)
    assert first.score("the") != other.score("the")


@pytest.mark.parametrize("call", [3, 24, 25, 40])  # In a batch, in an epoch's last, in validation.
@pytest.mark.parametrize(
    "settings",
    [
        {"architecture": "lstm", "output": "nce", "l2": 0.1},
        {"architecture": "lbl", "output": "class", "optimizer": "adagrad", "direct_order": 2},
        {"architecture": "clockwork", "output": "tree", "optimizer": "sgd", "decay": "plateau"},
        {"architecture": "lbl", "optimizer": "lbfgs", "batch_size": 1000},
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(settings, call, tmp_path, monkeypatch):
    arguments = {"validation": HELD_OUT, "morphemes": MORPHEMES}
    whole = tiny(epochs=3, **settings).fit(TEXT, **arguments)
    arguments |= {"checkpoint": tmp_path / "run.vsm", "resume": True}
    on_call(monkeypatch, LanguageNetwork, "losses", call, press_ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        tiny(epochs=3, **settings).fit(TEXT, **arguments)
    for _ in range(2):  # The second time, there is nothing left to do.
        resumed = tiny(epochs=3, **settings).fit(TEXT, **arguments)
        assert_same_weights(resumed, whole)
        assert [(e.loss, e.validation_loss) for e in resumed.history] == [
            (e.loss, e.validation_loss) for e in whole.history
        ]


def test_a_crash_resumes_from_the_timed_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_TOKENS", 250)
    whole = tiny("rnn").fit(TEXT)
    monkeypatch.setattr("vsmcore._supervisor.CHECKPOINT_SECONDS", 0)
    on_call(monkeypatch, LanguageNetwork, "losses", 13, lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tiny("rnn").fit(TEXT, checkpoint=tmp_path / "run.vsm")
    assert vsm.load(tmp_path / "run.vsm")._fitted.state.steps == 12
    assert_same_weights(tiny("rnn").fit(TEXT, checkpoint=tmp_path / "run.vsm", resume=True), whole)


def test_resuming_needs_the_same_settings_and_data_and_a_checkpoint(tmp_path):
    path = tmp_path / "run.vsm"
    model = tiny().fit(TEXT, checkpoint=path)
    with pytest.raises(vsm.SettingError, match="dim=7, not 8"):
        tiny(dim=8).fit(TEXT, checkpoint=path, resume=True)
    for data, validation in [(HELD_OUT, None), (TEXT, HELD_OUT)]:
        with pytest.raises(vsm.DataError, match="other data"):
            tiny().fit(data, validation=validation, checkpoint=path, resume=True)
    model.save(path)
    with pytest.raises(vsm.DataError, match="finished model"):
        tiny().fit(TEXT, checkpoint=path, resume=True)


def test_it_stops_early_with_its_best_epoch():
    model = tiny(epochs=50, patience=2).fit(TEXT, validation=UNGRAMMATICAL)
    losses = [epoch.validation_loss for epoch in model.history]
    assert len(losses) == np.argmin(losses) + 3
    assert math.log(model.perplexity(UNGRAMMATICAL)) == pytest.approx(min(losses))


@pytest.mark.parametrize(
    ("decay", "rates"),
    [("linear", [1, 0.75, 0.5, 0.25]), ("plateau", [1, 1, 0.5, 0.25]), ("none", [1] * 4)],
)
def test_the_rate_decays(decay, rates, monkeypatch):
    seen, step = [], Optimizer.step
    monkeypatch.setattr(Optimizer, "step", lambda *given: (seen.append(given[3]), step(*given)))
    model = tiny(epochs=4, patience=9, decay=decay, learning_rate=0.01)
    model.fit(TEXT, validation=UNGRAMMATICAL)
    assert seen[:: len(seen) // 4] == rates


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize("output", ["softmax", "nce", "class", "tree"])
def test_a_wild_rate_is_an_error_and_the_model_is_as_it_was(optimizer, output):
    model = tiny("lbl", output).fit(TEXT)
    before = model.score("the")
    with pytest.raises(vsm.DivergenceError, match="learning rate below 1000"):
        model.set_params(optimizer=optimizer, learning_rate=1000).fit(TEXT)
    assert model.score("the") == before


def test_divergence_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def poison(optimizer, *_):
        optimizer._parameters.by_name["input"].value[-1] = np.nan  # A row that no batch reads.

    on_call(monkeypatch, Optimizer, "step", 30, poison)
    with pytest.raises(vsm.DivergenceError):
        tiny().fit(TEXT, checkpoint=tmp_path / "run.vsm")
    saved = vsm.load(tmp_path / "run.vsm")
    assert len(saved.history) == 1
    assert math.isfinite(saved.score("zebra"))


def test_callbacks_can_ask_questions_without_changing_the_run():
    seen = []

    def watch(model, epoch):
        seen.append(math.log(model.perplexity(HELD_OUT)) - epoch.validation_loss)
        model.generate(seed=1), model.vectors

    watched = tiny("lstm").fit(TEXT, validation=HELD_OUT, callbacks=[watch])
    assert seen == [0, 0]
    assert_same_weights(watched, tiny("lstm").fit(TEXT, validation=HELD_OUT))


def test_blank_lines_change_nothing():
    spaced = [line for sentence in TEXT for line in ("", sentence)]
    assert_same_weights(tiny("rnn").fit(spaced), tiny("rnn").fit(TEXT))


@pytest.mark.parametrize("output", ["softmax", "nce", "class", "tree"])
def test_one_word_is_enough(output):
    model = tiny("lstm", output, epochs=60, learning_rate=0.05).fit(["a"])
    assert model.generate(temperature=0) == "a"


def test_the_default_min_count():
    text = [*TEXT * 9, "zebra"]
    for data, is_kept in [
        (text, False),
        (text[-50:], True),
        ([*text, "<unk>"], True),
        (vsm.Corpus.from_tokens(text), True),
    ]:
        assert ("zebra" in tiny(epochs=1, batch_size=4096).fit(data).vocabulary) == is_kept


def test_pretrained_vectors_are_where_training_starts(tmp_path):
    given = vsm.Vectors(["zebra", "cats", "dog"], np.arange(21).reshape(3, 7) / 20)
    given.save(tmp_path / "given.vec")
    for extras in ({"vectors": given}, {"vectors": tmp_path / "given.vec", "morphemes": MORPHEMES}):
        model = tiny(learning_rate=1e-9).fit(TEXT, **extras)
        assert model.vectors[["cats", "dog"]] == pytest.approx(given.matrix[1:], abs=1e-5)


@pytest.mark.parametrize(
    ("settings", "extras", "message"),
    [
        ({"output": "tree", "tied": True}, {}, "tied needs"),
        ({"architecture": "rnn", "diagonal": True}, {}, "diagonal applies to lbl"),
        ({"optimizer": "lbfgs", "l1": 0.1}, {}, "smooth"),
        ({}, {"classes": {"cat": 1}}, "class output"),
        ({}, {"tags": {"cat": 1}}, "direct_order"),
        ({"architecture": "loglinear"}, {"morphemes": MORPHEMES}, "no word vectors"),
        ({}, {"vectors": vsm.Vectors(["cat"], [[1]])}, "dimension 1"),
        ({"dim": 1}, {"vectors": vsm.Vectors(["zebra"], [[1]])}, "no word of the vocabulary"),
        ({}, {"morphemes": ["cat"]}, "a path or a mapping"),
        ({}, {"validation": [""]}, "empty"),
    ],
)
def test_what_cannot_work_is_refused(settings, extras, message):
    with pytest.raises(vsm.Error, match=message):
        tiny(**settings).fit(TEXT, **extras)


def test_copies_and_clones():
    model = tiny("lstm", "class").fit(TEXT)
    for same in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert same.score("the red cat") == model.score("the red cat")
    with pytest.raises(vsm.NotFittedError):
        clone(model).score("the")


@pytest.mark.parametrize("saved_device", ["auto", "cpu", "cuda:63"])
def test_a_loaded_model_can_be_fitted_and_saved_again_on_any_machine(tmp_path, saved_device):
    lines = ["the cat sat on the mat"] * 20
    path = tmp_path / "model.vsm"
    model = vsm.NeuralLM(dim=8, epochs=1, device="cpu").fit(lines)
    model._fitted.settings["device"] = saved_device
    model.save(path)
    vsm.load(path).fit(lines).save(path)
    assert vsm.load(path).device == saved_device
    assert vsm.load(path).score(lines[0]) == model.score(lines[0])
