import json
from pathlib import Path

import pytest

import vsmcore as vsm
from tests.lm.examples import HELD_OUT, MORPHEMES, TEXT, assert_same_weights, tiny

SMALL = "--architecture lbl --dim 8 --epochs 2 --threads 1 --device cpu"


@pytest.fixture(autouse=True)
def model(folder):
    Path("train.txt").write_text("\n".join(TEXT))
    Path("valid.txt").write_text("\n".join(HELD_OUT))
    model = tiny(epochs=8, learning_rate=0.03).fit(vsm.Corpus.from_tokens(TEXT, lowercase=True))
    model.save("lm.vsm")
    return model


def test_training_equals_the_librarys(cli):
    Path("run.toml").write_text('output = "nce"\nnegatives = 3\n')
    Path("parts.tsv").write_text("".join(f"{w}\t{' '.join(m)}\n" for w, m in MORPHEMES.items()))
    files = "--config run.toml --validation valid.txt --morphemes parts.tsv"
    result = cli.json(f"train neural-lm train.txt -o new.vsm {SMALL} {files}")
    expected = vsm.NeuralLM(**result["settings"]).fit(
        TEXT, validation=HELD_OUT, morphemes=MORPHEMES
    )
    assert (expected.output, expected.negatives, expected.dim) == ("nce", 3, 8)
    assert result["history"][-1]["validation_loss"] == expected.history[-1].validation_loss
    assert_same_weights(vsm.load("new.vsm"), expected)
    assert cli.json("info new.vsm")["kind"] == "neural-lm"
    assert cli.out("nearest new.vsm cat -k 1")


def test_training_refuses_before_it_reads(cli):
    assert "tied needs" in cli.error("train neural-lm missing.txt -o a.vsm --output tree --tied")
    assert "no word vectors" in cli.error(
        "train neural-lm train.txt -o a.vec --architecture loglinear"
    )
    assert "would replace the input" in cli.error(
        "train neural-lm train.txt -o valid.txt --validation valid.txt"
    )


def test_one_score_for_each_line(cli, model):
    lines = ["The old cat sings", "", "zebra\x0bcat\u2028dog", "the\rred"]
    Path("a.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    scores = model.score(lines)
    assert list(map(float, cli.out("score lm.vsm a.txt a.txt").split())) == pytest.approx(
        [*scores] * 2, rel=1e-5
    )
    assert [
        len(line.split()) for line in cli.out("score lm.vsm a.txt --per-token").splitlines()
    ] == [5, 1, 3, 3]
    first = json.loads(cli.out("score lm.vsm a.txt --json").splitlines()[0])
    assert first == {"score": pytest.approx(scores[0], rel=1e-5), "n_tokens": 5}


def test_a_column_and_an_encoding(cli, model):
    Path("a.csv").write_bytes('id,text\n1,"the old\ncafé"\n2,\n'.encode("cp1252"))
    assert "--encoding" in cli.error("score lm.vsm a.csv --column text")
    scores = cli.out("score lm.vsm a.csv --column text --encoding cp1252").split()
    assert list(map(float, scores)) == pytest.approx(model.score(["the old café", ""]), rel=1e-5)


def test_each_line_of_a_pipe_is_answered_before_the_next(start, model):
    process = start("score lm.vsm")
    for line in TEXT[:2]:
        process.stdin.write(line.encode() + b"\n")
        process.stdin.flush()
        assert float(process.stdout.readline()) == pytest.approx(model.score(line), rel=1e-5)


def test_perplexity(cli, model):
    expected = {"perplexity": model.perplexity(HELD_OUT), "unknown_rate": 0, "n_tokens": 250}
    expected |= {"is_normalized": True}
    assert cli.json("score lm.vsm valid.txt --perplexity") == pytest.approx(expected)
    assert "250 tokens, 0.00% unknown" in cli.out("score lm.vsm valid.txt --perplexity")


def test_generate(cli, model):
    expected = [model.generate("the red", seed=seed, top_k=5) for seed in (4, 5)]
    assert cli.out("generate lm.vsm the red -n 2 --seed 4 --top-k 5").splitlines() == expected
    assert cli.json("generate lm.vsm --beams 3") == [model.generate(beams=3)]
    assert "not a language model" in cli.error("generate royal.vec")
