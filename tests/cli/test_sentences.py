import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.sentences.examples import PARSES, reviews


@pytest.fixture
def trained(cli):
    rows = (f"{label};{text}\n" for text, label in zip(*reviews(80, negated=0), strict=True))
    Path("reviews.csv").write_text("mood;review\n" + "".join(rows))
    Path("run.toml").write_text('widths = [3]\nmaps = [2]\ncolumn = "review"\nlabel_column = 1\n')
    return cli.json("train dcnn reviews.csv -o dcnn.vsm --config run.toml --maps 4")


def test_training_reports_what_it_did(trained):
    assert (trained["n_texts"], trained["classes"]) == (80, ["neg", "pos"])
    assert (trained["settings"]["widths"], trained["settings"]["maps"]) == ([3], [4])


def test_predict_gives_a_line_for_each_line(cli, trained):
    Path("new.txt").write_text("so good\n\nso dull\n")
    lines = cli.out("predict dcnn.vsm new.txt").splitlines()
    assert (len(lines), lines[0], lines[2]) == (3, "pos", "neg")
    record = json.loads(cli.out("predict dcnn.vsm new.txt --json").splitlines()[0])
    label, share = cli.out("predict dcnn.vsm new.txt --probability").splitlines()[0].split("\t")
    assert float(share) == pytest.approx(record["probabilities"][label], abs=1e-4)


def test_predict_answers_a_pipe_line_by_line(start, trained):
    process = start("predict dcnn.vsm")
    for text, label in [(b"good\n", b"pos\n"), (b"bad\n", b"neg\n")]:
        process.stdin.write(text)
        process.stdin.flush()
        assert process.stdout.readline() == label


def test_csv_output_holds_no_formulas(cli, trained):
    texts = ["=1+1", "@good", "-2 bad", "+a", 'plain, "good"']
    Path("new.txt").write_text("\n".join(texts))
    rows = list(csv.reader(io.StringIO(cli.out("predict dcnn.vsm new.txt --csv"))))
    assert rows[0] == ["text", "label", "p(neg)", "p(pos)"]
    assert [row[0] for row in rows[1:]] == [*("'" + text for text in texts[:4]), texts[4]]


def test_encode(cli, trained):
    Path("new.txt").write_text("so good\nbad\n")
    expected = vsm.load("dcnn.vsm").encode(["so good", "bad"])
    printed = np.loadtxt(io.StringIO(cli.out("encode dcnn.vsm new.txt")), np.float32)
    cli.out("encode dcnn.vsm new.txt -o new.npy")
    assert np.array_equal(printed, expected)
    assert np.array_equal(np.load("new.npy"), expected)


def test_evaluate_shows_each_class_and_the_confusion(cli, trained):
    labelled = [("pos", "good"), ("pos", "great"), ("pos", "bad"), ("neg", "dull"), ("meh", "bad")]
    Path("test.txt").write_text("".join(f"__label__{a} {b}\n" for a, b in labelled))
    (result,) = cli.json("evaluate dcnn.vsm test.txt")
    assert (result["score"], result["overall_score"], result["coverage"]) == (0.75, 0.6, 0.8)
    assert result["confusion"] == [[1, 0, 0], [1, 2, 0], [1, 0, 0]]
    assert [part["score"] for part in result["sections"].values()] == [0.5, 0.8, 0]
    lines = cli.out("evaluate dcnn.vsm test.txt --relabel meh=").splitlines()
    assert lines[0] == "test.txt: accuracy 0.750 on 4 texts"
    assert lines[-1].split() == ["pos", "3", "1.000", "0.667", "0.800", "1", "2"]


def test_recursive_models_from_trees_and_from_plain_text(cli):
    Path("trees.txt").write_text("\n".join(PARSES))
    Path("plain.txt").write_text("\n".join(reviews(20)[0]))
    cli.out("train recursive plain.txt -o auto.vsm --reconstruction 1 --epochs 1 --dim 4")
    cli.out("train recursive trees.txt -o trees.vsm --pretrained auto.vsm --validation trees.txt")
    lines = cli.out("predict trees.vsm trees.txt --tree").splitlines()
    assert [vsm.Tree(line).words for line in lines] == [vsm.Tree(text).words for text in PARSES]
    assert "can only encode" in cli.error("predict auto.vsm trees.txt")


def test_errors(cli, trained):
    assert "it has 'mood, review'" in cli.error("train dcnn reviews.csv -o other.vsm")
    assert "it has 'mood, review'" in cli.error("predict dcnn.vsm reviews.csv --csv")
    assert "not a classifier" in cli.error("predict royal.vec topics.txt")
    assert "needs a recursive model" in cli.error("predict dcnn.vsm topics.txt --tree")
    assert "whole numbers" in cli.error("train dcnn reviews.csv -o other.vsm --widths wide")
