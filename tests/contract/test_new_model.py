"""A model that has only a protocol and a line in the registry gets the whole command line."""

import dataclasses
import json
import sys
import types
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.promises.zoo import LABELS, TEXT
from vsmcore._protocols import Classifier
from vsmcore._registry import REGISTRY, Entry
from vsmcore.cli import main
from vsmcore.cli.train import train
from vsmcore.cli.train.generic import command_for
from vsmcore.text.labels import Classes, labelled_data, listed_texts
from vsmcore.text.reading import as_corpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.text.word_index import WordIndex


@dataclasses.dataclass
class Fitted:
    settings: dict
    words: vsm.Vocabulary
    classes: Classes
    counts: np.ndarray


class NaiveBayes(TokenizerSettings, Classifier):
    """Counts each class's words."""

    _kind = "naive-bayes"

    def fit(self, texts, labels=None, *, progress=None, **reading):
        texts, labels = labelled_data(texts, labels, reading)
        corpus = as_corpus(texts, self._make_tokenizer())
        classes = Classes.of(labels)
        counts = np.ones((len(corpus.vocabulary) + 1, len(classes)))
        np.add.at(counts, (corpus.ids, classes.numbers_of(labels).repeat(corpus._text.lengths)), 1)
        self._fitted = Fitted(self.get_params(), corpus.vocabulary, classes, counts)
        return self

    def _classes(self):
        return self._require_fitted().classes

    def _probabilities(self, texts, reading):
        words, counts = self._fitted.words, self._fitted.counts
        text = WordIndex(words._keys, len(words)).read(listed_texts(texts, reading))
        rows = np.split((counts / counts.sum(axis=0))[text.ids], text.offsets[1:-1])
        odds = np.array([row.prod(axis=0) for row in rows])
        return len(text), iter([(np.arange(len(text)), odds / odds.sum(axis=1, keepdims=True))])

    def _contents(self):
        fitted = self._require_fitted()
        records = {"settings": fitted.settings, "tokenizer": fitted.words._keys.tokenizer}
        return records, fitted.words._arrays() | fitted.classes.arrays() | {"table": fitted.counts}

    def _restore(self, stored):
        words, classes = vsm.Vocabulary._from_stored(stored), Classes.from_stored(stored)
        return Fitted(self.get_params(), words, classes, stored.array("table", float, None, None))

    def _summary(self):
        return {"n_words": len(self._fitted.words)}


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "vsmcore.bayes", types.SimpleNamespace(Model=NaiveBayes))
    monkeypatch.setitem(REGISTRY, NaiveBayes._kind, Entry("bayes", "Model", "bayes"))
    monkeypatch.setitem(train.commands, "bayes", command_for(NaiveBayes))

    def run(line):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        out, err = capsys.readouterr()
        assert ended.value.code == 0, err
        return out

    return run


def test_it_is_trained_described_applied_and_evaluated(run):
    rows = [f"{label},{text.upper()}\n" for label, text in zip(LABELS, TEXT, strict=True)]
    Path("rows.csv").write_text("label,text\n" + "".join(rows))
    Path("new.txt").write_text("a Cat purrs\nthe dog\n")
    assert "2 classes" in run("train bayes rows.csv --lowercase -o m.vsm")
    assert json.loads(run("info m.vsm --json"))["n_words"] == 11
    assert run("predict m.vsm new.txt") == "cat\nother\n"
    assert json.loads(run("evaluate m.vsm rows.csv --json"))[0]["score"] == 1


def test_any_other_model_is_trained_on_text(run, monkeypatch):
    command = command_for(vsm.RankingEmbeddings)
    monkeypatch.setitem(train.commands, "ranking", command)
    Path("text").write_text("\n".join(TEXT))
    assert "11 words" in run("train ranking text --validation text --epochs 1 -o m.vec")
    assert len(vsm.load("m.vec")) == 11
