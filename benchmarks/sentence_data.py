"""The labelled data sets of the benchmarks."""

import functools
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import vsmcore as vsm
from benchmarks.corpora import data_file

Labelled = tuple[list[Any], list[Any]]

TWO_MOODS = {0: "negative", 1: "negative", 2: None, 3: "positive", 4: "positive"}
N_FOLDS = 10
N_TIMED = 1000


class Split(NamedTuple):
    """With no `dev`, a model holds out its own."""

    train: Labelled
    dev: Labelled | None
    test: Labelled


def read(name: str, **options: Any) -> Labelled:
    return vsm.read_labelled(data_file(f"classification/{name}"), **options)


@functools.cache
def splits(name: str) -> list[Split]:
    if name.startswith("sst"):
        relabel = TWO_MOODS if name == "sst2" else None
        parts = (read(f"sst/{part}.txt.gz", relabel=relabel) for part in ("train", "dev", "test"))
        return [Split(*parts)]
    if name == "trec":
        train = read("trec/train_5500.label.gz", encoding="latin-1")
        return [Split(train, None, read("trec/TREC_10.label"))]
    if name == "sentiment140":
        columns = {"column": 6, "label_column": 1, "relabel": {2: None}}
        train = read("sentiment140/train-sample-20k.csv.gz", header=True, **columns)
        return [Split(train, None, read("sentiment140/testdata.manual.2009.06.14.csv", **columns))]
    return list(_folds(read("rt-polarity", encoding="cp1252")))


def _folds(data: Labelled) -> Iterator[Split]:
    folds = np.random.default_rng(0).permutation(len(data[0])) % N_FOLDS
    for fold in range(N_FOLDS):
        yield Split(part_of(data, folds != fold), None, part_of(data, folds == fold))


def part_of(data: Labelled, is_chosen: Any) -> Labelled:
    texts, labels = ([column[row] for row in np.flatnonzero(is_chosen)] for column in data)
    return texts, labels


def timed_trees() -> Labelled:
    trees, labels = read("sst/train.txt.gz")
    return trees[:N_TIMED], labels[:N_TIMED]


def training_examples(kind: str, settings: dict[str, Any]) -> tuple[Any, Any, int, int]:
    """The settings, the treebank as that model reads it, and the numbers of words and classes."""
    from vsmcore.backend import choose_device
    from vsmcore.nn.parameters import Parameters
    from vsmcore.sentences.words import InputVocabulary
    from vsmcore.text.labels import Classes
    from vsmcore.text.reading import as_corpus

    model, (trees, labels) = getattr(vsm, kind)(**settings), timed_trees()
    words, classes = (
        InputVocabulary.of(as_corpus(trees, model._make_tokenizer()).vocabulary, None, model.dim),
        Classes.of(labels),
    )
    texts = words.encoded(trees)
    network = model._new_network(words, classes, texts, Parameters(choose_device("cpu"), 1))
    examples = network.examples_of(texts, classes.numbers_of(labels))
    return model, examples, words.unknown + 1, len(classes)


def train(kind: str, **settings: Any) -> dict[str, float]:
    model = getattr(vsm, kind)(device="cpu", **settings).fit(*timed_trees())
    return {"words_per_second": model.history[0].words_per_second}


def predict_singly(**settings: Any) -> dict[str, float]:
    """The median time of `DCNN.predict`, for sentences of the treebank given one at a time."""
    model = vsm.DCNN(device="cpu", **settings).fit(*timed_trees())
    seconds = []
    for tree in read("sst/dev.txt.gz")[0]:
        text = " ".join(tree.words)
        start = time.perf_counter()
        model.predict(text)
        seconds.append(time.perf_counter() - start)
    return {"milliseconds": 1000 * float(np.median(seconds))}
