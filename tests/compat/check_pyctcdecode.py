"""pyctcdecode needs an old NumPy, so `make test-oldest` runs this in an environment of its own."""

import sys

import numpy as np

import vsmcore as vsm
import vsmcore.compat.kenlm

sys.modules["kenlm"] = vsmcore.compat.kenlm

LETTERS = ["", " ", *"abcehmnost"]


def heard(text):
    """Each `a` sounds a little more like `o`."""
    chances = np.full((len(text), len(LETTERS)), 1e-4)
    for frame, letter in zip(chances, text, strict=True):
        frame[LETTERS.index(letter)] = 1
        frame[LETTERS.index("o")] += 1.3 * (letter == "a")
    return np.log(chances / chances.sum(axis=1, keepdims=True))


def test_the_language_model_corrects_what_was_heard(tmp_path):
    from pyctcdecode import build_ctcdecoder

    text = ["the cat sat on the mat"] * 20 + ["a cot", "a sot", "a mot"]
    vsm.NgramLM(order=3, smoothing="witten-bell").fit(text).save(tmp_path / "lm.arpa")
    sounds = heard(text[0])
    assert build_ctcdecoder(LETTERS).decode(sounds) == "the cot sot on the mot"
    assert build_ctcdecoder(LETTERS, str(tmp_path / "lm.arpa")).decode(sounds) == text[0]
