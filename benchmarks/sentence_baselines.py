"""fastText and a TF-IDF linear model, each with the settings that do best on development data.

They get the same tokens as vsmcore's models, and a treebank's labelled phrases if those help.
"""

import itertools
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import vsmcore as vsm
from benchmarks.sentence_data import Labelled, Split, part_of

Predict = Callable[[list[str]], list[str]]


def tf_idf(data: Labelled, order: int, strength: float) -> Predict:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    features = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, order), sublinear_tf=True)
    return make_pipeline(features, LinearSVC(C=strength, tol=1e-2)).fit(*data).predict


def fast_text(data: Labelled, order: int, rate: float, epochs: int) -> Predict:
    import fasttext

    lines = [f"__label__{label} {text}\n" for text, label in zip(*data, strict=True)]
    np.random.default_rng(0).shuffle(lines)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "train.txt").write_text("".join(lines))
        settings = {"wordNgrams": order, "lr": rate, "epoch": epochs, "dim": 10, "bucket": 10**6}
        model = fasttext.train_supervised(str(path), thread=1, verbose=0, **settings)
    return lambda texts: [found[0].removeprefix("__label__") for found in model.predict(texts)[0]]


GRIDS: dict[Callable[..., Predict], list[list[Any]]] = {
    fast_text: [[1, 2, 3], [0.1, 0.5], [5, 25]],
    tf_idf: [[1, 2, 3], [0.1, 0.5, 3]],
}


def accuracy(peer: Callable[..., Predict], splits: list[Split]) -> float:
    """The settings are chosen on the first split."""
    train, dev, _ = splits[0]
    if dev is None:
        is_held = np.random.default_rng(0).random(len(train[0])) < 0.1
        train, dev = part_of(train, ~is_held), part_of(train, is_held)
    forms = [_plain, *([_phrases] if isinstance(train[0][0], vsm.Tree) else [])]
    texts = {form: form(train) for form in forms}
    grid = itertools.product(forms, *GRIDS[peer])
    form, *best = max(grid, key=lambda way: _score(peer(texts[way[0]], *way[1:]), dev))
    return float(np.mean([_score(peer(form(one.train), *best), one.test) for one in splits]))


def _score(predict: Predict, data: Labelled) -> float:
    texts, labels = _plain(data)
    return float(np.mean(np.array(predict(texts)) == labels))


def _plain(data: Labelled) -> Labelled:
    tokens = (t.words if isinstance(t, vsm.Tree) else re.findall(r"\w+|\S", t) for t in data[0])
    return [" ".join(words).lower() for words in tokens], data[1]


def _phrases(data: Labelled) -> Labelled:
    found = {" ".join(node.words): node.label for tree in data[0] for node in _nodes(tree)}
    labelled = {text: label for text, label in found.items() if label}
    return [text.lower() for text in labelled], list(labelled.values())


def _nodes(tree: vsm.Tree) -> Iterator[vsm.Tree]:
    yield tree
    for child in tree.children:
        yield from _nodes(child)
