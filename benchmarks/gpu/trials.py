"""What the measurements share: their text, and a run of word2vec on it."""

import contextlib
import itertools
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import smart_open

import vsmcore as vsm
from benchmarks import corpora
from benchmarks.gpu.card import Card
from benchmarks.neural_lm import treebank
from benchmarks.word2vec import SETTINGS

ARCHITECTURES_AND_LOSSES = list(itertools.product(("skipgram", "cbow"), ("ns", "nce", "hs")))

# Each test set has items among these words, so that a rehearsal has something to score.
_TESTED_WORDS = "king queen boy girl old new smart intelligent tiger cat good better young younger"


def first_lines(path: Path, count: int | None) -> list[str]:
    with smart_open.open(path, encoding="utf-8") as file:
        return [line.strip() for line in itertools.islice(file, count)]


def treebank_sample(n_sentences: int, has_every_word: bool) -> vsm.Corpus:
    """With every word, the output layer has its true size however short the sample is."""
    sentences = [line.split() for line in first_lines(treebank("train"), None)]
    sample = sentences[:n_sentences]
    if has_every_word:
        words = sorted({word for sentence in sentences for word in sentence})
        sample += [words[start : start + 20] for start in range(0, len(words), 20)]
    return vsm.Corpus.from_tokens(sample)


class Word2VecTrials:
    """Runs on Wikipedia, with the settings of the CPU's benchmarks."""

    def __init__(self, card: Card, text: Path) -> None:
        self.card = card
        self.text = text
        self.corpus = vsm.Corpus.from_text(text, min_count=SETTINGS["min_count"])
        self.settings = SETTINGS | {"device": "cuda"}
        if card.is_emulated:
            self.settings |= {"sample": 0, "epochs": 2}

    def model(self, **changes: Any) -> vsm.Word2Vec:
        return vsm.Word2Vec(**self.settings | changes)

    def train(self, **changes: Any) -> tuple[vsm.Vectors, float]:
        """The vectors, and the words a second."""
        model = self.model(**changes)
        speed = self.card.training_speed(model, self.corpus)
        return model.vectors, speed


@contextlib.contextmanager
def on_wikipedia(card: Card) -> Iterator[Word2VecTrials]:
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "wikipedia.txt")
        if card.is_emulated:
            lines = [*first_lines(corpora.wikipedia(), 1), *[_TESTED_WORDS] * 5]
            text.write_text("\n".join(lines), encoding="utf-8")
        else:
            corpora.unpack(corpora.wikipedia(), text)
        yield Word2VecTrials(card, text)


def scores(vectors: vsm.Vectors, tests: Iterable[str]) -> list[float]:
    on_card = vectors.to("cuda")
    return [vsm.evaluate(on_card, test).score for test in tests]


def cells(words_per_second: float, found_scores: Iterable[float]) -> list[str]:
    return [f"{words_per_second / 1e6:.1f}", *(f"{score:.3f}" for score in found_scores)]
