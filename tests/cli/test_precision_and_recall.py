"""predict and evaluate with several labels a text, on a model whose texts are its answers."""

import csv
import io
import json
import math
import types
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.cli.test_new_models import Untrained
from vsmcore._protocols import Classifier
from vsmcore._registry import REGISTRY
from vsmcore.text.labels import Classes

TEXTS = ["0.9 0.6 0.1", "0.2 0.7 0.3", "0.3 0.1 0.4", "0.8 0.1 0.2"]
LABELS = [["a", "b"], ["c"], ["c", "new"], ["new"]]


class Echo(Untrained, Classifier):
    _kind = "echo"

    def _classes(self):
        return Classes("abc", is_multilabel=True)

    def _probabilities(self, texts, reading):
        rows = np.arange(len(texts))[::-1]
        return len(texts), iter([(rows, np.array([texts[row].split() for row in rows], float))])


@pytest.fixture(autouse=True)
def files(folder, monkeypatch):
    monkeypatch.setitem(REGISTRY, "echo", types.SimpleNamespace(load=lambda: Echo))
    Echo().save("m.vsm")
    pairs = list(zip(TEXTS, LABELS, strict=True))
    lines = ("".join(f"__label__{one} " for one in own) + f"{text}\n" for text, own in pairs)
    Path("test.txt").write_text("".join(lines))
    Path("test.csv").write_text("text,label\n" + "".join(f"{a},{'|'.join(b)}\n" for a, b in pairs))
    Path("new.txt").write_text("\n".join(TEXTS))


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ("", ["a\tb", "b", "", "a"]),
        ("--threshold 0.3", ["a\tb", "b\tc", "c\ta", "a"]),
        ("--top 1", ["a", "b", "c", "a"]),
        ("--top 2 --threshold 0.65 --probability", ["a\t0.9000", "b\t0.7000", "", "a\t0.8000"]),
    ],
)
@pytest.mark.parametrize("texts", ["new.txt", "test.csv", "test.txt --format fasttext"])
def test_predict(cli, texts, options, lines):
    assert cli.out(f"predict m.vsm {texts} {options}").splitlines() == lines


def test_predict_in_json_and_csv(cli):
    records = map(json.loads, cli.out("predict m.vsm new.txt --json").splitlines())
    assert next(records) == {"labels": ["a", "b"], "probabilities": {"a": 0.9, "b": 0.6, "c": 0.1}}
    rows = list(csv.reader(io.StringIO(cli.out("predict m.vsm new.txt --csv --threshold 0.35"))))
    assert [row[1] for row in rows] == ["labels", "a,b", "b", "c", "a"]


@pytest.mark.parametrize(
    ("options", "metric", "score", "precision", "recall", "overall"),
    [
        ("", "precision@1", 2 / 3, 2 / 3, 2 / 4, 2 / 4),
        ("--top 2", "precision@2", 4 / 6, 4 / 6, 1, 4 / 8),
        ("--top 2 --threshold 0.5", "precision@2", 2 / 3, 2 / 3, 2 / 4, 2 / 4),
        ("--threshold 0.35", "f1", 3 / 4, 3 / 4, 3 / 4, 6 / 11),
    ],
)
@pytest.mark.parametrize("test", ["test.txt", "test.csv --label-separator |"])
def test_evaluate(cli, test, options, metric, score, precision, recall, overall):
    (result,) = cli.json(f"evaluate m.vsm {test} {options}")
    found = [result[name] for name in ("score", "precision", "recall", "overall_score")]
    assert found == pytest.approx([score, precision, recall, overall])
    assert (result["metric"], result["n_covered"], result["n_items"]) == (metric, 3, 4)


def test_each_label_has_its_own_figures(cli):
    sections = vsm.evaluate(Echo(), (TEXTS, LABELS), top=2).sections
    found = {name: (part.n_items, part.precision, part.recall) for name, part in sections.items()}
    assert found == {"a": (1, 0.5, 1), "b": (1, 0.5, 1), "c": (2, 1, 1), "new": (2, math.nan, 0)}
    lines = cli.out("evaluate m.vsm test.txt --top 2").splitlines()
    assert lines[0] == "test.txt: precision@2 0.667, recall@2 1.000 on 3 texts"
    assert lines[3].split() == ["a", "1", "0.500", "1.000", "0.667"]


def test_a_text_with_no_label_counts_only_against_a_threshold():
    data = TEXTS[:2], [["a"], []]
    assert vsm.evaluate(Echo(), data).precision == Echo().score(*data) == 1
    assert vsm.evaluate(Echo(), data, threshold=0.65).precision == 0.5


def test_models_are_compared_by_precision():
    result = vsm.compare({"one": Echo(), "other": Echo()}, "test.txt", top=2)
    assert (result.metric, result.models["other"].score) == ("precision@2", pytest.approx(4 / 6))


def test_k_is_not_ignored_in_silence():
    with pytest.warns(UserWarning, match="give --top"):
        vsm.evaluate(Echo(), "test.txt", k=2)
