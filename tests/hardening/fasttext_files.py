"""Tiny fastText models of every layout for the fuzzer, and damage that keeps their length."""

import re
import struct
from dataclasses import replace

import numpy as np

import vsmcore as vsm
from vsmcore import _files
from vsmcore.compat.fasttext import load_model
from vsmcore.vectors import fasttext

NAMES = ["words.ft", "classifier.ft", "quantized.ft", "pruned.ft"]
TEXTS = ["cat é cats and __label__a dogs", ""]
INTEGERS = [0, 1, -1, 2, 3, 4, 7, 255, 2**31 - 1, -(2**31), 0x7FC00000, 0x7F7FFFFF]


def write_sound_files(folder):
    arguments = fasttext.Arguments(dim=3, n_buckets=7, shortest=2, longest=3, word_ngrams=2)
    dictionary = fasttext.Dictionary(
        words=["</s>", "cat", "é"],
        word_counts=np.array([9, 5, 1]),
        labels=["__label__a", "__label__b", "__label__c"],
        label_counts=np.array([4, 3, 2]),
        n_tokens=24,
    )
    rows = np.random.default_rng(0).normal(size=(10, 3)).astype(np.float32)
    classifier = fasttext.FastTextFile(arguments, dictionary, rows, rows[:3])
    models = [
        replace(classifier, arguments=replace(arguments, model="skipgram", loss="ns")),
        classifier,
        replace(
            classifier,
            arguments=replace(arguments, loss="ova"),
            input=fasttext.QuantizedMatrix.of(rows),
        ),
        fasttext.FastTextFile(
            replace(arguments, loss="hs"),
            replace(dictionary, kept_buckets=np.array([[5, 1], [2, 0], [6, 2]], np.int32)),
            fasttext.QuantizedMatrix.of(rows[:6], norms=True),
            fasttext.QuantizedMatrix.of(rows[:3], norms=True),
        ),
    ]
    for name, model in zip(NAMES, models, strict=True):
        fasttext.write(folder / name, model)


def damaged_field(contents, chance):
    """Most of a quantised file is centroids, so this aims at the small numbers between them."""
    small = [found.start() for found in re.finditer(rb"(?s)[\x01-\x1f](?=\0..)", contents)]
    contents = bytearray(contents)
    for _ in range(chance.choice([1, 1, 2])):
        struct.pack_into("<i", contents, chance.choice(small), chance.choice(INTEGERS))
    return bytes(contents)


def use(path):
    """Mapped and as a stream, and then through the native code."""
    mapped = fasttext.read(path)
    contents = b"".join(_files.read_blocks(path))
    blocks = (contents[at : at + 50] for at in range(0, len(contents), 50))
    streamed = fasttext.read("-", blocks)
    assert streamed.dictionary.words == mapped.dictionary.words
    assert streamed.trailer == mapped.trailer
    for ours, theirs in [(streamed.input, mapped.input), (streamed.output, mapped.output)]:
        assert fasttext.rows_of(ours).tobytes() == fasttext.rows_of(theirs).tobytes()
    model = load_model(path)
    for word in ("cat", "cafés"):
        assert model[word].shape == model.get_sentence_vector(word).shape == (model.dim,)
        assert all(row < mapped.input.shape[0] for row in model.get_subwords(word)[1])
    if mapped.arguments.model == "supervised":
        assert np.isfinite(vsm.load(path).predict_proba(TEXTS)).all()
        assert np.isfinite(np.concatenate(model.predict(TEXTS, -1, 0, "replace")[1])).all()
