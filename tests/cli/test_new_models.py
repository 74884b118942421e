"""A model that has only its protocol and a line in the registry gets the commands."""

import contextlib
import types
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from vsmcore._model import Estimator
from vsmcore._protocols import Classifier, Encoder
from vsmcore._registry import REGISTRY
from vsmcore._settings import setting
from vsmcore.text.labels import Classes


class Untrained(Estimator):
    size: int = setting(2, "Labels, letters or the order.")

    def _contents(self):
        return {"settings": self.get_params()}, {"nothing": np.zeros(1)}

    def _restore(self, stored):
        return types.SimpleNamespace(settings=self.get_params())

    def _summary(self):
        return {}


class Remainder(Untrained, Classifier):
    """A text is a number, and its class is the remainder."""

    _kind = "remainder"

    def _classes(self):
        return Classes([f"r{number}" for number in range(self.size)])

    def _probabilities(self, texts, reading):
        batches = (
            (np.array([row]), np.eye(1, self.size, int(text) % self.size))
            for row, text in enumerate(texts)
        )
        return len(texts), batches


class Letters(Untrained, Encoder):
    _kind = "letters"

    def encode(self, texts):
        return np.float32([[text.count(letter) for letter in "abc"[: self.size]] for text in texts])


class Royal(Untrained, vsm.LanguageModel):
    _kind = "royal"

    @contextlib.contextmanager
    def _predictor(self):
        with vsm.NgramLM(order=self.size).fit("topics.txt")._predictor() as predictor:
            yield predictor

    @property
    def vectors(self):
        return vsm.load("royal.vec")


@pytest.fixture(autouse=True)
def registered(folder, monkeypatch):
    for kind in (Remainder, Letters, Royal):
        monkeypatch.setitem(
            REGISTRY, kind._kind, types.SimpleNamespace(load=lambda kind=kind: kind)
        )
        for size in (2, 3):
            kind(size=size).save(f"{kind._kind}{size}.vsm")


def test_a_classifier(cli):
    Path("test.csv").write_text("text,label\n0,r0\n1,r1\n2,r0\n3,r1\n4,r1\n")
    [result] = cli.json("evaluate remainder2.vsm test.csv")
    assert (result["score"], result["confusion"]) == (0.8, [[2, 0], [1, 2]])
    [comparison] = cli.json("compare remainder2.vsm remainder3.vsm -t test.csv")
    assert comparison["models"]["remainder3.vsm"]["score"] == 0.6
    cli.out("plot confusion remainder2.vsm test.csv -o out.svg")


def test_an_encoder(cli):
    Path("pairs.tsv").write_text("aa\tac\t3\na\tab\t2\na\tb\t1\n")
    assert cli.json("evaluate letters2.vsm pairs.tsv")[0]["score"] == pytest.approx(1)
    assert cli.json("compare letters2.vsm letters3.vsm -t pairs.tsv")[0]["n_shared"] == 3
    Path("lines.txt").write_text("aaa\nbbb\nab\n")
    assert cli.out("nearest letters2.vsm b --texts lines.txt -k 1").split() == ["bbb", "1.000"]
    assert "needs --texts" in cli.error("nearest letters2.vsm b")


@pytest.mark.filterwarnings("ignore:the text is too small")
def test_a_language_model(cli):
    expected = vsm.NgramLM(order=2).fit("topics.txt").perplexity("topics.txt")
    assert cli.json("evaluate royal2.vsm topics.txt")[0]["score"] == pytest.approx(expected)
    assert cli.json("compare royal2.vsm royal3.vsm -t topics.txt")[0]["metric"] == "perplexity"
    assert cli.out("nearest royal2.vsm king -k 1").split()[0] == "queen"


def test_ten_thousand_labels_are_summarised(cli):
    model = Remainder(size=10_000)
    model.save("many.vsm")
    texts = [*map(str, range(2_000)), "9999", "9999", "7"]
    labels = [*(f"r{number}" for number in range(2_000)), "r5", "r5", "r6"]
    Path("test.csv").write_text("text,label\n" + "".join(map("{},{}\n".format, texts, labels)))

    printed = cli.out("evaluate many.vsm test.csv")
    assert len(printed) < 1000
    assert "2,000 labels have texts" in printed
    assert printed.split()[-6:] == ["r5", "r9999", "2", "r6", "r7", "1"]
    assert "r1999" in cli.out("evaluate many.vsm test.csv --sections")
    assert cli.json("evaluate many.vsm test.csv")[0]["confusion"] is None

    result = vsm.evaluate(model, (texts, labels))
    assert result.sections["r5"].score == 0.5
    assert len(result.confusion) == len(result.confusion[5]) == 10_000
    assert (result.confusion[5][5], result.confusion[5][9999], sum(result.confusion[5])) == (
        1,
        2,
        3,
    )
    assert result.confusion[5:7] == [result.confusion[5], result.confusion[6]]
    drawn = [tick.get_text() for tick in vsm.plots.confusion(result).axes[0].get_xticklabels()]
    assert len(drawn) == 100
    assert "r9999" in drawn
