"""What must hold for every architecture with every output layer."""

import functools
import math

import numpy as np
import pytest

import vsmcore as vsm
from tests.backend.nn_reference import ReferenceDevice
from tests.lm.examples import BEST_PERPLEXITY, HELD_OUT, MORPHEMES, OUTPUTS, PAIRINGS, TEXT, tiny
from tests.lm.networks import gradients_on, loss_on
from tests.nn.gradients import check_gradient
from vsmcore.lm.neural import prediction

pairings = pytest.mark.parametrize(("architecture", "output"), PAIRINGS)
VARIED = ["", "fox", "the old cats sing", "zebra the the red dog jumps " * 9, "the red"]


@functools.cache
def trained(architecture, output):
    size = {"dim": 16, "hidden": 24, "layers": 1, "dropout": 0}
    return tiny(architecture, output, epochs=16, learning_rate=0.03, **size).fit(TEXT)


def check_network(model):
    network, loss = loss_on(ReferenceDevice(), model)
    gradients = gradients_on(ReferenceDevice(), model)
    for name, parameter in network.parameters.by_name.items():
        check_gradient(loss, parameter.value, gradients[name], name)


@pairings
def test_gradients_by_finite_differences(architecture, output):
    check_network(tiny(architecture, output, epochs=1, direct_order=3).fit(TEXT[:20]))


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("architecture", ["lbl", "lstm"])
def test_gradients_with_morphemes_and_tied_vectors(architecture, output):
    model = tiny(architecture, output, epochs=1, tied=output not in ("tree", "short-list"))
    check_network(model.fit(TEXT[:20], morphemes=MORPHEMES))


@pairings
def test_it_learns_the_language(architecture, output):
    assert (
        BEST_PERPLEXITY * 0.98
        < trained(architecture, output).perplexity(HELD_OUT)
        < BEST_PERPLEXITY * 1.1
    )


@pairings
def test_next_words_sum_to_one_and_agree_with_scores(architecture, output):
    model, words = (
        trained(architecture, output),
        ["the", "zebra", "old", "cats", "the", "red", "dog", "walks", "fox"],
    )
    scores = model.score(" ".join(words), per_token=True)
    for length, word in enumerate([*words, "</s>"]):
        following = dict(model.next_words(words[:length], k=1000))
        assert len(following) == len(model.vocabulary) + 2
        assert sum(following.values()) == pytest.approx(1, abs=1e-9)
        assert math.log(following.get(word, following["<unk>"])) == pytest.approx(
            scores[length], abs=1e-4
        )


@pairings
def test_a_score_does_not_depend_on_the_batch(architecture, output, monkeypatch):
    model = trained(architecture, output)
    alone = np.array([model.score(sentence) for sentence in VARIED])
    order = np.random.default_rng(0).integers(len(VARIED), size=150)
    assert model.score([VARIED[i] for i in order]) == pytest.approx(alone[order], rel=1e-5)
    monkeypatch.setattr(prediction, "_BATCH_SIZE", 7)
    monkeypatch.setattr(prediction, "_MAX_SEQUENCES", 3)
    assert model.score(VARIED) == pytest.approx(alone, rel=1e-5)


@pairings
def test_a_saved_model_gives_the_same_bits(architecture, output, tmp_path):
    model = trained(architecture, output)
    model.save(tmp_path / "lm.vsm")
    loaded = vsm.load(tmp_path / "lm.vsm")
    assert (loaded.get_params(), loaded.history) == (model.get_params(), model.history)
    assert loaded.score(VARIED).tolist() == model.score(VARIED).tolist()
    assert loaded.generate(beams=3) == model.generate(beams=3)
