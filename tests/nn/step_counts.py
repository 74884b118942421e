"""What one training step of each model asks of a GPU, counted on the emulator."""

import contextlib
import functools
from unittest import mock

import numpy as np

import vsmcore as vsm
from tests.cuda_shim.counting import counted
from vsmcore.backend.cuda import Cuda
from vsmcore.nn.optimizers import Optimizer

# Classes and trees come from counts, which is quicker than learning them from random text.
_LANGUAGE_MODEL = functools.partial(vsm.NeuralLM, clustering="frequency", tree="huffman")
MODELS = {
    "lbl-nce": functools.partial(_LANGUAGE_MODEL, architecture="lbl", output="nce"),
    "lbl-tree": functools.partial(_LANGUAGE_MODEL, architecture="lbl", output="tree"),
    "lbl-class": functools.partial(_LANGUAGE_MODEL, architecture="lbl", output="class"),
    "lstm": functools.partial(_LANGUAGE_MODEL, architecture="lstm", bptt=16, clip=5),
    "dcnn": functools.partial(vsm.DCNN, held_out=0),
    "dcnn-sst": functools.partial(
        vsm.DCNN, dim=48, widths=(7, 5), maps=(6, 14), top_k=4, held_out=0
    ),
}


class _EnoughSteps(Exception):
    pass


@functools.cache
def zipfian_text(n_sentences=52_000, n_words=10_000):
    """By default, about as many tokens and words as the Penn Treebank has."""
    random = np.random.default_rng(0)
    weights = 1 / np.arange(1, n_words + 1)
    lengths = random.integers(10, 30, n_sentences)
    ids = random.choice(n_words, lengths.sum(), p=weights / weights.sum())
    words = np.array([f"w{number}" for number in range(n_words)], object)[ids]
    return vsm.Corpus.from_tokens(map(list, np.split(words, lengths.cumsum()[:-1])))


def counts_of_a_step(model, text):
    """The counts of the second step, and its examples.

    To save half the time, the first step's kernels do not run, so the gradients are not numbers.
    """
    with contextlib.ExitStack() as first_step:
        first_step.enter_context(mock.patch.object(Cuda, "run"))
        counts, [size] = counts_of_steps(model, text, 1, first_step.close)
    return counts, size


def counts_of_steps(model, text, n_steps, after_first_step=lambda: None):
    """From the end of the first step, which pays for the set-up, to the end of `n_steps` more.

    Returns the counts, and the examples in each of those steps.
    """
    real_step = Optimizer.step
    sizes = []
    counts = None

    def step(optimizer, n_examples, *arguments, **options):
        nonlocal counts
        real_step(optimizer, n_examples, *arguments, **options)
        if counts is None:
            after_first_step()
            counts = counting.enter_context(counted())
            return
        sizes.append(n_examples)
        if len(sizes) == n_steps:
            counting.close()
            raise _EnoughSteps

    labels = [np.arange(len(text)) % 5] if isinstance(model, vsm.DCNN) else []
    with contextlib.ExitStack() as counting, mock.patch.object(Optimizer, "step", step):
        try:
            model.fit(text, *labels)
        except _EnoughSteps:
            return counts, sizes
    raise AssertionError(f"training ended before {n_steps} steps were counted")
