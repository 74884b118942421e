from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm


@pytest.fixture
def pairs():
    rows = [f"cat {n},dog {n % 3},{n % 5}" for n in range(30)]
    Path("pairs.csv").write_text("\n".join(["a,b,score", *rows]))


def test_training_on_text_and_encoding(cli):
    assert "from plain text" in cli.out("train sentence-encoder topics.txt -o m.vsm --dim 8")
    expected = vsm.SentenceEncoder(dim=8).fit("topics.txt").encode(Path("topics.txt"))
    cli.out("encode m.vsm topics.txt -o vectors.npy")
    np.testing.assert_allclose(np.load("vectors.npy"), expected, atol=1e-6)
    printed = np.loadtxt(cli.out("encode m.vsm topics.txt").splitlines(), np.float32)
    np.testing.assert_array_equal(printed, np.load("vectors.npy"))


def test_training_on_pairs_and_evaluating(cli, pairs):
    line = "train sentence-encoder pairs.csv -o m.vsm --dim 8 --validation pairs.csv"
    history = cli.json(f"{line} --columns a,b,score")["history"]
    best = min(epoch["validation_loss"] for epoch in history)
    assert cli.json("evaluate m.vsm pairs.csv")[0]["score"] == pytest.approx(1 - best, abs=0.01)
    assert "give the columns by name" in cli.error(f"{line} --columns 1,2,3")
    assert "no column 'c'" in cli.error(f"{line} --columns a,c")


def test_a_folder_is_written_read_and_fine_tuned(cli, pairs):
    pytest.importorskip("safetensors")
    cli.out("train sentence-encoder pairs.csv --columns a,b -o m.vsm --dim 8 --subwords 0")
    cli.out("convert m.vsm static/")
    cli.out("convert static back.vsm")
    for model in ("m.vsm", "static", "back.vsm"):
        cli.out(f"encode {model} pairs.csv --column a -o {model}.npy")
        np.testing.assert_allclose(np.load(f"{model}.npy"), np.load("m.vsm.npy"), atol=1e-5)
    for line in (
        "evaluate {} pairs.csv --columns a,b,score",
        "nearest {} cat --texts pairs.csv --column a -k 1",
    ):
        assert cli.out(line.format("static")) == cli.out(line.format("back.vsm"))
    assert "with a slash: static2/" in cli.error("convert m.vsm static2")
    cli.out("train sentence-encoder pairs.csv --columns a,b --pretrained static -o tuned.vsm")
    assert "only a sentence encoder" in cli.error("convert royal.vec vectors/")


def test_word_vectors_are_added_up(cli):
    Path("texts.txt").write_text("King, woman!\n\nunknown\n" * 10)
    assert cli.out("encode royal.vec texts.txt") == "3 1 4\n0 0 0\n0 0 0\n" * 10


def test_a_search_of_texts_keeps_their_columns(cli):
    rows = ['id,text,"price,net"', 'T1,"red\ndog",3', "T2,,4", 'T3,cat,"5\t0"', "T4,old cat,6"]
    Path("rows.csv").write_text("\n".join(rows))
    cli.out("train sentence-encoder rows.csv --column text -o m.vsm --min-count 1")
    line = "nearest m.vsm cat --texts rows.csv --column text"
    assert cli.out(f"{line} -k 1 --keep id,3") == "T3  5 0  cat  1.000\n"
    [result] = cli.json(f'{line} -k 2 --keep "price,net",id')
    assert [(found["key"], found["kept"]) for found in result["nearest"]] == [
        ("cat", {"price,net": "5\t0", "id": "T3"}),
        ("old cat", {"price,net": "6", "id": "T4"}),
    ]
    assert "needs a table" in cli.error("nearest m.vsm cat --texts topics.txt --keep id")
    assert "--keep" in cli.error("nearest royal.vec king --keep id")
    Path("odd.jsonl").write_text('{"id": "\\ud800", "text": "cat"}\n')
    line = "nearest m.vsm cat --texts odd.jsonl --column text --keep id --json"
    assert "cannot be written in JSON" in cli.error(line)


def test_vectors_under_ids_can_be_deduplicated(cli):
    Path("rows.csv").write_text("id,text\nT1,king man\nT2,queen\nT3,Man! King!\n")
    cli.out("encode royal.vec rows.csv --column text --keep id -o rows.vsm")
    assert vsm.load("rows.vsm").near_duplicates() == [["T1", "T3"]]
    cli.out("encode royal.vec rows.csv --column text -o rows.vsm")
    assert vsm.load("rows.vsm").near_duplicates() == [[1, 3]]
