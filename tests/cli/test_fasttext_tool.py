import io
import sys
from pathlib import Path

import fasttext
import numpy as np
import pytest

import vsmcore as vsm
from tests.compat.fasttext_examples import trained_by_fasttext, write_labelled


@pytest.fixture
def typed(cli, monkeypatch):
    """What a command prints, given this standard input."""

    def typed(line, text):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        return cli.out(f"fasttext {line}")

    return typed


def numbers_in(line):
    assert line.endswith(" ")
    return np.array(line.split(), float)


def test_training_quantising_and_testing(cli, folder):
    write_labelled(folder / "train.txt")
    flags = "-input train.txt -output m -dim 8 -wordNgrams 2 -bucket 500 -lr 0.5 -thread 1"
    cli.out(f"fasttext supervised {flags} -loss one-vs-all -saveOutput")
    cli.out(f"fasttext quantize {flags} -qnorm -retrain -cutoff 300 -epoch 1")
    theirs = fasttext.load_model("m.bin")
    assert vsm.Vectors.load("m.vec").keys == theirs.words
    np.testing.assert_allclose(vsm.Vectors.load("m.vec")["cat"], theirs["cat"], rtol=1e-4)
    output = vsm.Vectors.load("m.output")[theirs.labels]
    np.testing.assert_allclose(output, theirs.get_output_matrix(), rtol=1e-4)
    assert cli.out("fasttext dump m.bin args") == (
        "dim 8\nws 5\nepoch 5\nminCount 1\nneg 5\nwordNgrams 2\nloss one-vs-all\nmodel sup\n"
        "bucket 500\nminn 0\nmaxn 0\nlrUpdateRate 100\nt 0.0001\n"
    )
    _, precision, recall = fasttext.load_model("m.ftz").test("train.txt", -1, 0.5)
    assert precision > 0.9
    printed = cli.out("fasttext test m.ftz train.txt -1 0.5")
    assert printed == f"N\t300\nP@-1\t{precision:.3g}\nR@-1\t{recall:.3g}\n"


def test_a_classifier_answers_for_each_line(cli, folder, typed):
    theirs, _ = trained_by_fasttext(folder)
    assert typed("predict theirs.bin -", "cat dog\nsoup") == "__label__pets\n__label__food\n"
    # fastText trains another model each time, so the threshold is put between its own answers.
    unsure, sure = (
        theirs.f.predict(line, 1, 0, "strict")[0][0] for line in ("\n", "cat cat dog\n")
    )
    line = f"predict theirs.bin - 1 {(unsure + sure) / 2}"
    assert typed(line, "\ncat cat dog\n") == "\n__label__pets\n"
    assert typed("predict theirs.bin - 1 1.5", "cat\n") == "\n"  # fastText takes any threshold.
    fields = typed("predict-prob theirs.bin - 2", "ship\n").split()
    chances, labels = zip(*theirs.f.predict("ship\n", 2, 0, "strict"), strict=True)
    assert tuple(fields[::2]) == labels
    np.testing.assert_allclose(np.array(fields[1::2], float), chances, rtol=1e-4)
    assert typed("test-label theirs.bin -", "__label__pets cat\n__label__food dog\n") == (
        "F1-Score : 0.666667  Precision : 0.500000  Recall : 1.000000   __label__pets\n"
        "F1-Score : 0.000000  Precision : --------  Recall : 0.000000   __label__food\n"
        "F1-Score : --------  Precision : --------  Recall : --------   __label__sea\n"
        "N\t2\nP@1\t0.500\nR@1\t0.500\n"
    )
    vector = numbers_in(typed("print-sentence-vectors theirs.bin", "a cat\n").removesuffix("\n"))
    np.testing.assert_allclose(vector, theirs.get_sentence_vector("a cat"), rtol=1e-4)
    assert cli.out("fasttext dump theirs.bin dict").splitlines()[1] == "</s> 302 word"
    header, *rows = cli.out("fasttext dump theirs.bin output").splitlines()
    assert header == "3 8"
    np.testing.assert_allclose(np.loadtxt(rows), theirs.get_output_matrix(), rtol=1e-5)


@pytest.mark.parametrize("command", ["skipgram", "cbow"])
def test_word_vectors(cli, typed, command):
    flags = "-input topics.txt -output m -dim 8 -bucket 500 -t 1 -maxn 3 -thread 1"
    cli.out(f"fasttext {command} {flags}")
    theirs = fasttext.load_model("m.bin")
    assert theirs.f.getArgs().model.name == command
    word, numbers = typed("print-word-vectors m.bin", "été\n").removesuffix("\n").split(" ", 1)
    np.testing.assert_allclose(numbers_in(numbers), theirs[word], rtol=1e-4, atol=1e-7)
    ngrams = cli.out("fasttext print-ngrams m.bin t1w1").splitlines()
    assert [line.split()[0] for line in ngrams] == theirs.get_subwords("t1w1")[0]
    before, answer, after = typed("nn m.bin 2", "t1w1\n").split("Query word? ")
    nearest = [word for _, word in theirs.get_nearest_neighbors("t1w1", 2)]
    assert (before, answer.split()[::2], after) == ("", nearest, "")
    answer = typed("analogies m.bin 1", "t1w1 t1w2\nt0w1\n").split("? ")[1]
    assert answer.split()[0] == theirs.get_analogies("t1w1", "t1w2", "t0w1", 1)[0][1]


def test_mistakes_are_named_before_any_work(cli):
    assert "-output" in cli.error("fasttext supervised -input topics.txt", 2)
    assert "input must name" in cli.error("fasttext skipgram -output m")
    assert "no labelled texts" in cli.error("fasttext supervised -input topics.txt -output m")
    assert "royal.vec" in cli.error("fasttext cbow -input royal.vec -output royal")
    assert "wrong file format" in cli.error("fasttext predict royal.vec topics.txt")
    assert not Path("m.bin").exists()
