"""Made-up texts, and models with random weights."""

import numpy as np

import vsmcore as vsm
from vsmcore.vectors import fasttext

LOSSES = ["softmax", "hs", "ns", "ova"]
WORDS = ["</s>", "the", "cat", "café", "寿司", "a", "antidisestablishmentarianism"]
ODD_TEXTS = [
    "the cat",
    "",
    " \t ",
    "a",
    "cafés and 寿司 🐈 naïve",
    "the\0cat\0\0a",
    "the\vcat\fa\rthe\xa0cat",
    "the cat </s> a café",
    "</s>",
    "</s>x <s> the",
    "__label__0 the __label__new cat x__label__0",
    "\ufeffthe cat",
    "antidisestablishmentarianism antidisestablishmentarianist",
]
AS_FASTTEXT = {"lowercase": False, "split_punctuation": False}


def random_file(dim=10, n_labels=5, loss="softmax", **settings):
    """No sum of its labels' counts is another's, so only one Huffman tree fits them."""
    generator = np.random.default_rng(dim)
    usual = {"word_ngrams": 3, "n_buckets": 293, "shortest": 1, "longest": 4}
    arguments = fasttext.Arguments(dim=dim, loss=loss, **usual | settings)
    dictionary = fasttext.Dictionary(
        words=WORDS,
        word_counts=np.full(len(WORDS), 10**12),
        labels=[f"__label__{label:02}" for label in range(n_labels)],
        label_counts=np.sort(generator.integers(1, 10**9, n_labels))[::-1].copy(),
        n_tokens=10**13,
    )
    inputs = generator.standard_normal((len(WORDS) + arguments.n_buckets, dim), np.float32)
    output = generator.standard_normal((n_labels, dim), np.float32) * np.float32(4 / dim**0.5)
    return fasttext.FastTextFile(arguments, dictionary, inputs, output)


def classifier_of(file):
    return vsm.LinearClassifier._from_fasttext(file)


def topics(n_texts, n_labels=3, seed=0, noise=0.0, n_cues=4):
    """Two of a text's eight words are its label's cues. `noise` is the share of random labels."""
    generator = np.random.default_rng(seed)
    labels = generator.permutation(n_texts) % n_labels
    cues = generator.integers(n_cues, size=(n_texts, 2)).tolist()
    others = generator.integers(300, size=(n_texts, 6)).tolist()
    texts = [
        " ".join([*(f"t{label}c{cue}" for cue in own), *(f"w{word}" for word in rest)])
        for label, own, rest in zip(labels.tolist(), cues, others, strict=True)
    ]
    is_random = generator.random(n_texts) < noise
    labels = np.where(is_random, generator.integers(n_labels, size=n_texts), labels)
    return texts, [f"t{label}" for label in labels.tolist()]


def write_labelled(path, texts, labels):
    lines = (f"__label__{label} {text}\n" for text, label in zip(texts, labels, strict=True))
    path.write_text("".join(lines), encoding="utf-8")
    return path
