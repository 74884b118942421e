"""Training moves each weight on a GPU as it does on the CPU.

The tolerance is a share of the move itself, so a step that is lost or doubled cannot pass. The
sizes fill several of a kernel's tiles and part of another.
"""

import functools

import numpy as np
import pytest

import vsmcore as vsm
from tests.joint.examples import SEEN, parallel, pictured, said
from tests.lm.examples import weights_of
from tests.nn.step_counts import zipfian_text

TEXT = list(zipfian_text(n_sentences=24, n_words=300))
LABELLED = TEXT, np.arange(len(TEXT)) % 3
PAIRS = parallel(SEEN[:12], "en", "de")

LANGUAGE_MODEL = functools.partial(vsm.NeuralLM, batch_size=270, clip=0.5)
SENTENCE_MODEL = {"batch_size": 12, "held_out": 0, "activation": "tanh"}
MODELS = {
    **{
        f"{architecture}-{output}-{dim}": (
            functools.partial(LANGUAGE_MODEL, architecture=architecture, output=output, dim=dim),
            [TEXT],
        )
        for architecture, output, dim in [
            ("lbl", "nce", 132),
            ("lbl", "nce", 37),
            ("lbl", "tree", 132),
            ("lbl", "tree", 37),
            ("lbl", "class", 37),
            ("lstm", "class", 68),
            ("lstm", "softmax", 37),
        ]
    },
    "dcnn-rows": (
        functools.partial(vsm.DCNN, dim=24, widths=(7, 5), maps=(3, 5), top_k=4, **SENTENCE_MODEL),
        LABELLED,
    ),
    "dcnn-full": (
        functools.partial(vsm.DCNN, filters="full", dim=10, maps=37, **SENTENCE_MODEL),
        LABELLED,
    ),
    "recursive": (functools.partial(vsm.RecursiveNet, dim=5, **SENTENCE_MODEL), LABELLED),
    "bilingual": (functools.partial(vsm.BilingualModel, dim=5, batch_size=6), [PAIRS]),
    **{
        f"conditional-{encoder}": (
            functools.partial(
                vsm.ConditionalLM, encoder=encoder, dim=6, source_dim=5, batch_size=24
            ),
            PAIRS.values(),
        )
        for encoder in ["convolution", "lstm"]
    },
    "image-text": (
        functools.partial(vsm.ImageTextModel, dim=5, min_count=1, captioner=False, batch_size=6),
        [pictured(SEEN[:12]), said(SEEN[:12], "en")],
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_each_weight_moves_as_on_the_cpu(gpu, name):
    kind, data = MODELS[name]

    def weights_after(rate, device):
        model = kind(optimizer="sgd", learning_rate=rate, epochs=1, device=device)
        return weights_of(model.fit(*data))

    start = weights_after(1e-30, "cpu")
    expected = weights_after(0.3, "cpu")
    found = weights_after(0.3, gpu.name)
    assert found.keys() == expected.keys()
    for part, values in expected.items():
        move = np.linalg.norm(values - start[part])
        assert np.linalg.norm(found[part] - values) < 0.01 * move, part
