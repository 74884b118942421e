import functools
import math

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, UNSEEN, pictured, said
from tests.lm.examples import assert_same_weights

SOURCES, TARGETS = said(SEEN, "de"), said(SEEN, "en")
TEST = said(UNSEEN, "de"), said(UNSEEN, "en")


def tiny(**settings):
    return vsm.ConditionalLM(
        **{
            "dim": 24,
            "source_dim": 24,
            "dropout": 0,
            "epochs": 12,
            "batch_size": 64,
            "learning_rate": 0.03,
        }
        | CPU
        | settings
    )


@functools.cache
def trained(**settings):
    return tiny(**settings).fit(SOURCES, TARGETS)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"conditioning": "additive", "encoder": "convolution"},
        {"architecture": "lbl", "output": "tree"},
        {"encoder": "lstm", "output": "nce"},
    ],
)
def test_it_learns_to_translate_and_survives_a_file(settings, tmp_path):
    trained(**settings).save(tmp_path / "model.vsm")
    model = vsm.load(tmp_path / "model.vsm")
    assert model.perplexity(*TEST) < 1.5
    assert sum(map(str.__eq__, model.generate(TEST[0]), TEST[1])) >= 4
    assert model.rerank(TEST[0][2], TEST[1])[0][0] == TEST[1][2]


def test_a_loglinear_model_is_conditioned_too():
    model = trained(architecture="loglinear", direct_size=4096)
    assert model.perplexity(*TEST) < 0.7 * model.perplexity(TEST[0][::-1], TEST[1])


def test_shuffling_the_sources_destroys_the_gain():
    plain = vsm.NeuralLM(dim=24, **CPU).fit(TARGETS).perplexity(TEST[1])
    assert (
        trained().perplexity(*TEST)
        < 0.4 * plain
        < 0.9 * plain
        < tiny().fit(SOURCES[::-1], TARGETS).perplexity(*TEST)
    )


@pytest.mark.parametrize(
    "settings",
    [{}, {"encoder": "lstm", "output": "nce"}, {"output": "short-list", "short_list": 5}],
)
def test_a_score_depends_on_nothing_but_its_pair(settings):
    model, sources, targets = (
        trained(**settings),
        ["", "zebra de3 " * 20, *TEST[0]],
        ["en1", "", *TEST[1]],
    )
    alone = [model.score(*pair) for pair in zip(sources, targets, strict=True)]
    assert model.score(sources * 40, targets * 40) == pytest.approx(alone * 40, abs=1e-4)
    given = model.given(sources[2])
    assert given.score(targets)[2] == pytest.approx(alone[2], abs=1e-4)
    chances = dict(given.next_words("en0", k=99))
    assert (sum(chances.values()), math.log(chances["en8"])) == pytest.approx(
        (1, given.score("en0 en8", per_token=True)[1]), abs=1e-4
    )


def test_vectors_as_sources(tmp_path):
    np.save(tmp_path / "features.npy", pictured(SEEN).astype(np.float16))
    model, features = tiny().fit(tmp_path / "features.npy", TARGETS), pictured(UNSEEN)
    assert model.generate(features[1]) == model.generate(features)[1] == TEST[1][1]
    with pytest.raises(vsm.DataError, match="features of 16 numbers, not 3"):
        model.generate(features[:, :3])
    with pytest.raises(vsm.DataError, match="sources are vectors"):
        model.generate("de1")


def test_bleu_is_sacrebleus():
    import sacrebleu

    sources, targets = said(SEEN[:30], "de"), [f"{text} en0" for text in TARGETS[:30]]
    model = tiny(epochs=3).fit(SOURCES, [f"{text} en0" for text in TARGETS])
    theirs = sacrebleu.corpus_bleu(model.generate(sources), [targets], tokenize="none").score
    assert 0 < vsm.evaluate(model, (sources, targets)).score == pytest.approx(theirs)
    assert vsm.evaluate(model, TEST, task="perplexity").score == pytest.approx(
        model.perplexity(*TEST)
    )


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    def stop(model, epoch):
        raise StopIteration

    extras = {"checkpoint": tmp_path / "run.vsm", "resume": True}
    first, second, whole = (tiny(epochs=2, dropout=0.2) for _ in range(3))
    first.fit(SOURCES, TARGETS, callbacks=[stop], **extras)
    assert_same_weights(second.fit(SOURCES, TARGETS, **extras), whole.fit(SOURCES, TARGETS))


def test_a_blank_line_never_shifts_the_pairs():
    with pytest.warns(UserWarning, match="2 pairs with a blank side"):
        found = trained().perplexity(["", "de1", *TEST[0]], ["en1", " ", *TEST[1]])
    assert found == pytest.approx(trained().perplexity(*TEST))
    with pytest.raises(vsm.DataError, match="sources has 400, targets has 399"):
        tiny().fit(SOURCES, TARGETS[1:])
