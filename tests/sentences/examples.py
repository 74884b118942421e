"""A small task in which order matters: "not" turns over the word after it."""

import numpy as np

import vsmcore as vsm
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters

FILLERS = ["the", "film", "was", "plot", "so", "it", "quite"]
MOODS = {"good": "pos", "great": "pos", "bad": "neg", "dull": "neg"}
OPPOSITE = {"pos": "neg", "neg": "pos"}
PARSES = [
    "(pos (NP (DT the) (NN film)) (VP (VBD was) (pos (RB not) (neg dull)) (RB so)))",
    "(neg (neg bad))",
    "(neg (NP (JJ zebra) (NN plot)) (neg (RB not) (pos (RB so) (pos good))))",
]

DCNNS = [
    {},
    {"folding": False, "widths": (2, 3, 2), "maps": (2, 1, 2), "activation": "sigmoid"},
    {"dim": 6, "widths": (1, 4), "maps": (2, 3), "top_k": 9},
    {"subwords": (1, 3), "input_dropout": 0.2},
    {"filters": "full"},
    {"filters": "full", "subwords": (2, 3), "input_dropout": 0.2},
    {"filters": "none"},
]
RECURSIVES = [
    *({"composition": name} for name in ["plain", "untied", "matrix-vector", "tensor"]),
    {"trees": "left", "pooling": "mean", "activation": "sigmoid"},
    {"reconstruction": 0.3, "pooling": "mean", "class_weight": {"pos": 3}},
    {"reconstruction": 0.3, "trees": "greedy", "composition": "matrix-vector"},
]
MODELS = [(vsm.DCNN, one) for one in DCNNS] + [(vsm.RecursiveNet, one) for one in RECURSIVES]
NAMES = [f"{kind.__name__}-{'-'.join(map(str, one.values()))}" for kind, one in MODELS]


def reviews(count, seed=0, negated=0.4):
    random, texts, labels = np.random.default_rng(seed), [], []
    for _ in range(count):
        word, is_negated = random.choice(list(MOODS)), random.random() < negated
        around = [list(random.choice(FILLERS, random.integers(3))) for _ in range(2)]
        texts.append(" ".join([*around[0], *["not"] * is_negated, word, *around[1]]))
        labels.append(OPPOSITE[MOODS[word]] if is_negated else MOODS[word])
    return texts, labels


def parses():
    return [vsm.Tree(text) for text in PARSES]


def tiny(kind, settings, **more):
    layers = {"widths": (5, 3), "maps": (3, 4), "top_k": 4} if kind is vsm.DCNN else {}
    return kind(
        **{"dim": 4, "epochs": 1, "activation": "tanh"} | layers | settings | more, device="cpu"
    ).fit(parses())


def weights_of(model):
    return model._fitted.network.parameters.on_host()


def loss_on(device, model):
    """A copy of the network with disturbed weights, and a function for its training loss."""
    random = np.random.default_rng(0)
    values = {
        name: (value + 0.3 * random.normal(size=value.shape)).astype(np.float32)
        for name, value in weights_of(model).items()
    }
    network = model._fitted.network.rebuilt(Parameters(device, 0, lambda name, _: values[name]))
    # No pair of words is in a text twice, or rounding would break pooling's tie.
    texts = network.spec.words.encoded([*parses(), "", "so good so unheard so bad it was"])
    examples = network.examples_of(texts, np.int32([1, 0, 0, 1, 1]))
    chosen, weights = np.arange(len(examples.lengths))[::-1], np.float32([0.5, 2])
    return network, lambda: float(network.losses(examples, chosen, weights, Context(7)).sum())


def gradients_on(device, model):
    with device.active():
        network, loss = loss_on(device, model)
        loss()
        parameters = network.parameters.by_name
        return {name: device.to_host(parameter.gradient) for name, parameter in parameters.items()}


def tagged(count, seed=0):
    """Texts whose labels are those of the words "cat", "dog" and "eel" that they hold."""
    random = np.random.default_rng(seed)
    labels = [
        [word for word in ("cat", "dog", "eel") if random.random() < 0.4] for _ in range(count)
    ]
    texts = [" ".join(random.permutation([*own, *random.choice(FILLERS, 2)])) for own in labels]
    return texts, labels
