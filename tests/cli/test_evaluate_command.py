from pathlib import Path

import pytest

import vsmcore as vsm

# The cosines are 0.64, 0.6 and 0, so the ranks of the first two are swapped: rho is 0.5.
PAIRS = "king queen 8\nking man 9\nman woman 1\nking prince 7\n"
QUESTIONS = ": right\nman king woman queen\n: wrong\nman king woman café\n: unknown\na b c d\n"


@pytest.fixture(autouse=True)
def sets(folder, monkeypatch):
    monkeypatch.delenv("VSMCORE_DATA", raising=False)
    Path("pairs.txt").write_text(PAIRS)
    Path("questions.txt").write_text(QUESTIONS, encoding="utf-8")


def test_json(cli):
    pairs, questions = cli.json("evaluate royal.vec pairs.txt questions.txt")
    assert (pairs["task"], pairs["coverage"]) == ("similarity", 0.75)
    assert pairs["score"] == pytest.approx(0.5)
    assert questions["overall_score"] == pytest.approx(1 / 3)
    scores = {name: section["score"] for name, section in questions["sections"].items()}
    assert scores == {"right": 1, "wrong": 0, "unknown": None}


def test_table(cli):
    lines = cli.out("evaluate royal.vec questions.txt --sections").splitlines()
    assert [line.split() for line in lines[1:]] == [
        ["questions.txt", "accuracy", "0.500", "0.000..1.000", "66.7%", "3", "0.333"],
        ["right", "accuracy", "1.000", "1.000..1.000", "100.0%", "1", "1.000"],
        ["wrong", "accuracy", "0.000", "0.000..0.000", "100.0%", "1", "0.000"],
        ["unknown", "accuracy", "-", "-..-", "0.0%", "1", "0.000"],
    ]
    assert len(cli.out("evaluate royal.vec questions.txt").splitlines()) == 2


@pytest.mark.parametrize(("options", "covered"), [("", 2), ("--among 4", 1), ("--limit 4", 1)])
def test_options(cli, options, covered):
    Path("latin.txt").write_text(QUESTIONS, encoding="latin-1")
    [result] = cli.json(f"evaluate royal.vec latin.txt --encoding latin-1 {options}")
    assert result["n_covered"] == covered


def test_standard_sets(cli, folder, monkeypatch):
    assert "VSMCORE_DATA" in cli.error("evaluate royal.vec")
    assert "did you mean 'rg65'" in cli.error("evaluate royal.vec rg66")
    monkeypatch.setenv("VSMCORE_DATA", str(folder))
    Path("similarity/rg65").mkdir(parents=True)
    Path("similarity/rg65/EN-RG-65.txt").write_text(PAIRS)
    [result] = cli.json("evaluate royal.vec")
    assert (result["name"], result["score"]) == ("rg65", pytest.approx(0.5))


def test_pairs_of_sentences_are_scored_as_sentences(cli):
    rows = ["man king\tking man\t5", "man king\twoman queen\t3", "man man\twoman woman\t1"]
    Path("sentences.tsv").write_text("\n".join(rows))
    [result] = cli.json("evaluate royal.vec sentences.tsv")
    assert (result["task"], result["coverage"]) == ("phrases", 1)
    assert result["score"] == pytest.approx(1)
    with pytest.warns(UserWarning, match="--task phrases"):
        vsm.evaluate(vsm.load("royal.vec"), "sentences.tsv", task="similarity")
    keys = ["man king", "king man", "woman queen", "man man", "woman woman"]
    phrases_as_keys = vsm.Vectors(keys, vsm.load("royal.vec").matrix)
    assert vsm.evaluate(phrases_as_keys, "sentences.tsv").task == "similarity"
