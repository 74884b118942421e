"""Each loss's gradient, on every device."""

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, check_gradients, parallel, pictured, said
from tests.lm.examples import ARCHITECTURES
from vsmcore._ragged import Ragged
from vsmcore.backend import choose_device
from vsmcore.backend.nn_kernels import Bags
from vsmcore.joint.images.network import CaptionExamples
from vsmcore.joint.sentence_encoder.pairs import Pairs
from vsmcore.joint.sentence_encoder.task import PairTask
from vsmcore.lm.neural.batches import DeviceText
from vsmcore.nn.layers import Context

LINES = Ragged.from_lengths(np.int32([0, 1, 2, 3, 3, 4, 5, 6, 7, 0, 2, 8, 9]), [3, 1, 0, 5, 2, 2])
ENCODERS = ["sum", "convolution", "lstm"]


@pytest.mark.parametrize(
    "loss", [{"margin": 1, "negatives": 3}, {"scale": 3}], ids=["margin", "softmax"]
)
@pytest.mark.parametrize("documents", [None, np.array([2, 1, 3])])
@pytest.mark.parametrize("composition", ["add", "bi"])
def test_the_bilingual_loss(device, composition, documents, loss):
    def losses_of(network):
        chosen = network.device.xp.arange(6, dtype=np.int32)
        sides = [
            Bags.of_ragged(network.device, LINES.with_ids(ids)).take(chosen)
            for ids in (LINES.ids, LINES.ids[::-1] + 1)
        ]
        return network.losses(("en", "de"), sides, documents)

    model = vsm.BilingualModel(composition=composition, dim=5, epochs=1, **loss, **CPU)
    check_gradients(model.fit(parallel(SEEN[:20], "en", "de")), losses_of, device)


def check_conditional(device, **settings):
    def losses_of(network):
        rows = np.arange(6)
        stream, owners = network.stream_of(LINES, rows), rows[::-1].repeat(LINES.lengths + 1)
        own = network.parameters.device
        indices = np.arange(18, dtype=np.int32).reshape(2, 9).T.copy()
        batch = DeviceText(own, stream, network.history_length).batch_at(own.xp.asarray(indices))
        return network.learn(LINES, owners, batch, indices.ravel(), {}, 7)

    sizes = {"dim": 4, "source_dim": 3, "direct_size": 64, "short_list": 5, "epochs": 1}
    model = vsm.ConditionalLM(**sizes | settings, **CPU).fit(
        said(SEEN[:20], "de"), said(SEEN[:20], "en")
    )
    check_gradients(model, losses_of, device)


@pytest.mark.parametrize("conditioning", ["additive", "multiplicative"])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_conditional_loss(device, encoder, conditioning):
    check_conditional(device, encoder=encoder, conditioning=conditioning)


@pytest.mark.parametrize("architecture", sorted(set(ARCHITECTURES) - {"loglinear"}))
def test_every_architecture_can_be_conditioned(architecture):
    check_conditional(choose_device("cpu"), **ARCHITECTURES[architecture], output="short-list")


@pytest.mark.parametrize("loss", ["softmax", "margin"])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_the_ranking_loss(device, encoder, loss):
    examples = CaptionExamples(pictured(SEEN[:4]), LINES, np.array([0, 1, 1, 2, 3, 0]))
    model = vsm.ImageTextModel(
        encoder=encoder, loss=loss, dim=5, word_dim=4, epochs=1, captioner=False, **CPU
    )
    model.fit(pictured(SEEN[:20]), said(SEEN[:20], "en"))
    check_gradients(
        model, lambda network: network.losses(examples, np.arange(6), Context(7)), device
    )


PAIRS = parallel(SEEN[:6], "en", "de")


@pytest.mark.parametrize(
    "scores", [None, np.array([0, 3, 1, 5, 2, 4.0])], ids=["matches", "scored"]
)
def test_the_sentence_encoders_losses(device, scores):
    def losses_of(network):
        pairs = Pairs(PAIRS["en"], said(SEEN[3:9], "en"), scores)
        return PairTask(network, pairs, None, model, 1)._learn(np.arange(6), {}, 0)

    model = vsm.SentenceEncoder(dim=5, scale=3, **CPU).fit(said(SEEN[:20], "en"))
    check_gradients(model, losses_of, device)


def answers_here_and_on_the_cpu(model, ask):
    here = ask()
    model.set_params(device="cpu")
    return here, ask()


def test_a_bilingual_model_trains_on_a_gpu_and_moves_to_the_cpu(gpu):
    model = vsm.BilingualModel(composition="bi", dim=4, epochs=1, device=gpu.name)
    model.fit(PAIRS, validation=PAIRS)
    vectors = answers_here_and_on_the_cpu(
        model, lambda: model.encode(["en1 en2\nen3", "en4"], "en")
    )
    np.testing.assert_allclose(*vectors, atol=1e-5)


@pytest.mark.parametrize("scores", [None, range(6)], ids=["matches", "scored"])
def test_a_sentence_encoder_trains_on_a_gpu_and_moves_to_the_cpu(gpu, scores):
    pairs = list(zip(*PAIRS.values(), strict=True))
    model = vsm.SentenceEncoder(dim=4, epochs=1, device=gpu.name)
    model.fit(pairs, scores, validation=pairs)
    vectors = answers_here_and_on_the_cpu(model, lambda: model.encode(["en1 unseen", "", "de4"]))
    np.testing.assert_allclose(*vectors, atol=1e-5)


def test_a_conditional_model_trains_on_a_gpu_and_moves_to_the_cpu(gpu):
    def ask():
        return model.score(*PAIRS.values()), dict(model.given("en1").next_words())

    model = vsm.ConditionalLM(dim=4, source_dim=4, batch_size=32, epochs=1, device=gpu.name)
    model.fit(*PAIRS.values())
    (scores, next_words), (cpu_scores, cpu_next_words) = answers_here_and_on_the_cpu(model, ask)
    np.testing.assert_allclose(scores, cpu_scores, atol=1e-4)
    assert next_words == pytest.approx(cpu_next_words, abs=1e-5)


def test_an_image_model_trains_on_a_gpu_and_moves_to_the_cpu(gpu):
    def ask():
        return model.score(images, PAIRS["en"]), model.caption(images, max_tokens=2)

    images = pictured(SEEN[:6])
    model = vsm.ImageTextModel(dim=4, min_count=1, captioner=False, epochs=1, device=gpu.name)
    model.fit(images, PAIRS["en"])
    model.fit_captioner(PAIRS["en"], dim=4, epochs=1, batch_size=32)
    (scores, captions), (cpu_scores, cpu_captions) = answers_here_and_on_the_cpu(model, ask)
    np.testing.assert_allclose(scores, cpu_scores, atol=1e-4)
    assert captions == cpu_captions
    assert len(set(captions)) > 2
