"""A state that carries from sentence to sentence."""

import numpy as np
import pytest
from click.testing import CliRunner

import vsmcore as vsm
from tests.lm.examples import NOUNS, assert_same_weights, tiny
from vsmcore._ragged import Ragged
from vsmcore.cli.app import app
from vsmcore.text import streams


def lines_of(n_documents, seed=0):
    """Each document is about one animal, so only its first sentence leaves any doubt."""
    random = np.random.default_rng(seed)
    documents = [[f"the {noun}"] * 6 for noun in random.choice(NOUNS, n_documents)]
    return [line for document in documents for line in [*document, ""]]


TEXT, HELD_OUT = lines_of(150), lines_of(20, seed=1)


def trained(architecture="lstm", output="softmax", **settings):
    usual = {"carry_state": True, "epochs": 20, "learning_rate": 0.02, "dropout": 0}
    usual |= {"layers": 1, "dim": 16, "hidden": 32}
    return tiny(architecture, output, **usual | settings).fit(TEXT)


@pytest.fixture(scope="module")
def model():
    return trained()


def test_earlier_sentences_help(model):
    alone, carried = 4 ** (1 / 3), 4 ** (1 / 18)
    assert trained(carry_state=False).perplexity(HELD_OUT) == pytest.approx(alone, rel=0.03)
    assert model.perplexity(HELD_OUT) == pytest.approx(carried, rel=0.03)


def test_score_still_takes_each_sentence_alone(model):
    scores = model.score(["the cat", "the cat", "the dog", "the cat"])
    assert scores[[1, 3]] == pytest.approx(scores[0], abs=1e-6)
    assert scores[0] == pytest.approx(np.log(1 / 4), abs=0.4)


def test_a_blank_line_starts_anew(model):
    documents = ["the cat\nthe cat\nthe dog", "the fox", "the bird\nthe bird"]
    each = model.document_perplexities(documents)
    assert each == pytest.approx([model.perplexity(text.split("\n")) for text in documents])
    together = model.perplexity("\n\n\n".join(documents).split("\n"))
    assert np.log(together) == pytest.approx(np.average(np.log(each), weights=[3, 1, 2]))
    assert model.perplexity("\n".join(documents).split("\n")) > 1.2 * together


@pytest.mark.parametrize("size", [1, 3, 7, 10])
@pytest.mark.parametrize("architecture", ["lstm", "clockwork"])
def test_documents_go_on_across_blocks(architecture, size):
    model = trained(architecture, epochs=1, direct_order=3)
    whole = Ragged.concatenate(model._lexicon.blocks(HELD_OUT, None))
    rows = np.array_split(np.arange(len(whole)), len(whole) // size)
    in_blocks = model._perplexity_of(whole.take(some) for some in rows)
    assert in_blocks == pytest.approx(model.perplexity(HELD_OUT), rel=1e-6)


def test_every_way_to_a_perplexity_agrees(model, tmp_path):
    expected = model.perplexity(HELD_OUT)
    (tmp_path / "text.txt").write_bytes("\r\n".join(HELD_OUT).encode())
    model.save(tmp_path / "model.vsm")
    assert vsm.load(tmp_path / "model.vsm").perplexity(tmp_path / "text.txt") == expected
    assert model.perplexity(vsm.Corpus.from_text(tmp_path / "text.txt")) == expected
    assert vsm.MixtureLM([model, model]).perplexity(HELD_OUT) == pytest.approx(expected)
    assert vsm.evaluate(model, tmp_path / "text.txt", task="perplexity").score == pytest.approx(
        expected
    )
    arguments = ["score", str(tmp_path / "model.vsm"), str(tmp_path / "text.txt"), "--perplexity"]
    assert f"perplexity {expected:.2f} on" in CliRunner().invoke(app, arguments).output


def test_validation_carries_the_state():
    model = tiny("lstm", carry_state=True).fit(TEXT, validation=HELD_OUT)
    best = min(epoch.validation_loss for epoch in model.history)
    assert np.exp(best) == pytest.approx(model.perplexity(HELD_OUT))


def test_training_keeps_a_documents_sentences_in_order(monkeypatch):
    monkeypatch.setattr(streams, "_CUTS_PER_SENTENCE", 0)
    lengths = np.array([0, 2, 1, 0, 0, 3, 0, 1, 1, 0])
    text = streams.TrainingText(
        Ragged.from_lengths(np.arange(8, dtype=np.int32), lengths), np.arange(8, dtype="i4"), 9
    )
    orders = set()
    for seed in range(8):
        (stream,) = text.shuffled_documents(np.random.default_rng(seed))
        documents = tuple(map(tuple, np.split(stream.tokens, stream.document_starts[1:])))
        assert sorted(documents) == [(0, 1, 9, 2, 9), (3, 4, 5, 9), (6, 9, 7, 9)]
        assert stream.document_positions().tolist() == [n for d in documents for n in range(len(d))]
        orders.add(documents)
    assert len(orders) > 1


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def stop(model, epoch):
        if epoch.number == 3:
            raise StopIteration

    regularized = {"variational_dropout": True, "weight_dropout": 0.2, "averaging": 0.5}
    model = tiny("lstm", carry_state=True, epochs=4, **regularized)
    path = tmp_path / "checkpoint"
    model.fit(TEXT, checkpoint=path, callbacks=[stop]).fit(TEXT, checkpoint=path, resume=True)
    assert_same_weights(model, vsm.NeuralLM(**model.get_params()).fit(TEXT))


@pytest.mark.parametrize(
    "setting", [{"carry_state": True}, {"variational_dropout": True}, {"weight_dropout": 0.1}]
)
def test_a_window_has_no_state(setting):
    with pytest.raises(vsm.SettingError, match="needs a recurrent model, not lbl"):
        tiny("lbl", **setting).fit(TEXT)
