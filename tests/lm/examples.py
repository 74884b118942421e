"""A tiny language, and tiny models of it."""

import itertools

import numpy as np

import vsmcore as vsm

ARCHITECTURES = {
    "loglinear": {"architecture": "loglinear"},
    "lbl": {"architecture": "lbl", "context": 3},
    "diagonal": {"architecture": "lbl", "context": 3, "diagonal": True},
    "feedforward": {"architecture": "feedforward", "context": 3, "layers": 2, "hidden": 9},
    "rnn": {"architecture": "rnn", "hidden": 9},
    "lstm": {"architecture": "lstm", "layers": 2, "hidden": 9},
    "clockwork": {"architecture": "clockwork", "hidden": 9},
    "multiplicative": {"architecture": "multiplicative", "hidden": 9},
}
OUTPUTS = ["softmax", "nce", "class", "tree", "short-list"]
PAIRINGS = list(itertools.product(ARCHITECTURES, OUTPUTS))

NOUNS, VERBS = ["cat", "dog", "bird", "fox"], ["walk", "sing", "jump"]
MORPHEMES = {word + "s": [word, "s"] for word in NOUNS + VERBS} | {w: [w] for w in NOUNS + VERBS}


def sentences(count, seed=0):
    """Such as "the old cats sing": the verb agrees with the noun."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        noun, verb = random.choice(NOUNS), random.choice(VERBS)
        ending = f"{noun}s {verb}" if random.random() < 0.5 else f"{noun} {verb}s"
        yield f"the {random.choice(['old', 'red'])} {ending}"


# Two adjectives, eight nouns and three verbs, over five predictions.
BEST_PERPLEXITY = (2 * 8 * 3) ** (1 / 5)
TEXT, HELD_OUT = list(sentences(300)), list(sentences(50, seed=1))


def tiny(architecture="lbl", output="softmax", **settings):
    usual = {"dim": 7, "epochs": 2, "batch_size": 64, "bptt": 8, "direct_size": 4096}
    usual |= {"negatives": 5, "dropout": 0.1, "device": "cpu", "threads": 1, "output": output}
    usual |= {"short_list": 12}
    return vsm.NeuralLM(**usual | ARCHITECTURES[architecture] | settings)


def weights_of(model):
    parameters = model._fitted.network.parameters
    with parameters.device.active():
        return {name: value.copy() for name, value in parameters.on_host().items()}


def assert_same_weights(a, b):
    np.testing.assert_equal(weights_of(a), weights_of(b))
