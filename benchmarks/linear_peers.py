"""fastText and TF-IDF with a linear SVM, tuned on development data.

Both get lower-cased texts with their punctuation split off. The figure is precision at 1, which
for one label a text is the accuracy.
"""

import dataclasses
import functools
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

Settings = dict[str, Any]


@dataclasses.dataclass(eq=False)
class Trial:
    """Texts to train on and texts to answer, each with the list of its labels."""

    train_texts: list[str]
    train_labels: list[list[str]]
    texts: list[str]
    labels: list[list[str]]

    @property
    def is_multilabel(self) -> bool:
        return any(len(own) > 1 for own in self.train_labels)

    def precision_of(self, predicted: Sequence[str]) -> float:
        pairs = zip(predicted, self.labels, strict=True)
        return float(np.mean([label in own for label, own in pairs]))


@dataclasses.dataclass
class Peer:
    predict: Callable[..., list[str]]  # It takes a trial and the settings.
    choices: dict[str, list[Any]]
    start: Settings

    def score(self, trials: list[Trial], settings: Settings) -> float:
        return float(np.mean([one.precision_of(self.predict(one, **settings)) for one in trials]))

    def tuned(self, trials: list[Trial]) -> tuple[Settings, float]:
        """Moves a setting at a time to its next value, for as long as any such move gains."""
        score = functools.cache(lambda **settings: self.score(trials, settings))
        best = self.start
        while True:
            before = best
            for name, values in self.choices.items():
                at = values.index(best[name])
                nearby = [best | {name: value} for value in values[max(at - 1, 0) : at + 2]]
                best = max([best, *nearby], key=lambda settings: score(**settings))
            if best == before:
                return best, score(**best)


def _tokenized(texts: list[str]) -> list[str]:
    return [" ".join(re.findall(r"\w+|\S", text.lower())) for text in texts]


def _fasttext(trial: Trial, subwords: tuple[int, int], **settings: Any) -> list[str]:
    import fasttext

    pairs = zip(_tokenized(trial.train_texts), trial.train_labels, strict=True)
    lines = ["".join(f"__label__{label} " for label in own) + f"{text}\n" for text, own in pairs]
    np.random.default_rng(0).shuffle(lines)
    settings |= {"minn": subwords[0], "maxn": subwords[1], "bucket": 10**6}
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "train.txt").write_text("".join(lines), encoding="utf-8")
        model = fasttext.train_supervised(str(path), thread=1, verbose=0, **settings)
    found, _ = model.predict(_tokenized(trial.texts))
    return [labels[0].removeprefix("__label__") for labels in found]


@functools.lru_cache(maxsize=16)
def _tf_idf(trial: Trial, analyzer: str, shortest: int, longest: int) -> tuple[Any, Any]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = {"token_pattern": r"\S+"} if analyzer == "word" else {}
    features = TfidfVectorizer(
        analyzer=analyzer, ngram_range=(shortest, longest), sublinear_tf=True, **words
    )
    train = features.fit_transform(_tokenized(trial.train_texts))
    return train, features.transform(_tokenized(trial.texts))


def _svm(trial: Trial, cost: float, word_ngrams: int, characters: bool) -> list[str]:
    from scipy import sparse
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import MultiLabelBinarizer
    from sklearn.svm import LinearSVC

    parts = [_tf_idf(trial, "word", 1, word_ngrams)]
    if characters:
        parts.append(_tf_idf(trial, "char_wb", 2, 5))
    train, test = (sparse.hstack(side, format="csr") for side in zip(*parts, strict=True))
    svm = LinearSVC(C=cost, dual=True, tol=0.1, random_state=0)  # LIBLINEAR's own tolerance.
    if not trial.is_multilabel:
        return list(svm.fit(train, [own[0] for own in trial.train_labels]).predict(test))
    columns = MultiLabelBinarizer()
    model = OneVsRestClassifier(svm).fit(train, columns.fit_transform(trial.train_labels))
    return list(columns.classes_[model.decision_function(test).argmax(axis=1)])


PEERS = {
    "fastText": Peer(
        _fasttext,
        {
            "lr": [0.02, 0.05, 0.1, 0.2, 0.5, 1.0],
            "epoch": [2, 5, 10, 25, 50],
            "wordNgrams": [1, 2, 3, 4],
            "loss": ["softmax", "ova"],
            "subwords": [(0, 0), (3, 5)],
            "dim": [16, 50],
        },
        {"lr": 0.2, "epoch": 10, "wordNgrams": 2, "loss": "softmax", "subwords": (0, 0), "dim": 16},
    ),
    "TF-IDF and SVM": Peer(
        _svm,
        {
            "cost": [0.01, 0.03, 0.1, 0.3, 1, 3, 10],
            "word_ngrams": [1, 2, 3],
            "characters": [True, False],
        },
        {"cost": 0.1, "word_ngrams": 2, "characters": True},
    ),
}
