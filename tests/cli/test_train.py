import os
import re
from pathlib import Path

import numpy as np
import pytest

import vsmcore
from tests.samples import topic_purity
from vsmcore import Corpus, Vectors, Word2Vec

TRAIN = "train word2vec topics.txt -o a.vsm"


def test_defaults_learn_the_topics(cli):
    status, out, err = cli(TRAIN)
    assert status == 0
    assert re.fullmatch(r"a\.vsm: 80 words, dimension 100, in [\d.]+ s\n", out)
    assert "read 24,000 tokens" in err
    assert re.findall(r"epoch (\d)/5: loss", err) == list("12345")
    assert topic_purity(Vectors.load("a.vsm")) > 0.95


def test_every_option_reaches_the_model(cli):
    settings = {
        "architecture": "cbow",
        "loss": "nce",
        "dim": 7,
        "window": 2,
        "negatives": 3,
        "epochs": 2,
        "sample": 0.01,
        "learning_rate": 0.02,
        "min_count": 2,
        "max_vocabulary": 50,
        "seed": 9,
        "device": "cpu",
        "threads": 1,
    }
    options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    result = cli.json(f"{TRAIN} {options}")
    expected = Word2Vec(**settings).fit("topics.txt")
    assert result["settings"] == vsmcore.load("a.vsm").get_params() == expected.get_params()
    assert (result["output"], result["n_tokens"], result["n_words"]) == ("a.vsm", 24000, 50)
    assert [epoch["loss"] for epoch in result["history"]] == [e.loss for e in expected.history]
    np.testing.assert_array_equal(Vectors.load("a.vsm").matrix, expected.vectors.matrix)


@pytest.mark.parametrize(
    ("data", "target"), [("topics.txt", "a.vec"), ("*.txt", "a.bin.gz"), ("corpus.vsm", "a.vsm")]
)
def test_other_inputs_and_outputs(cli, data, target):
    Corpus.from_text("topics.txt").save("corpus.vsm")
    status, _, err = cli(f"train word2vec {data} -o {target} --dim 4 --threads 1 --quiet")
    assert (status, err) == (0, "")
    expected = Word2Vec(dim=4, threads=1).fit("topics.txt").vectors
    assert Vectors.load(target).keys == expected.keys
    np.testing.assert_array_equal(Vectors.load(target).matrix, expected.matrix)


def test_options_for_text(cli):
    Path("a.csv").write_bytes(("id,text\n" + "1,Café. café!\n" * 5 + "2,rare\n").encode("cp1252"))
    options = "--column text --encoding cp1252 --lowercase --split-punctuation --sample 0"
    status, _, err = cli(f"train word2vec a.csv -o a.vsm {options}")
    assert status == 0
    assert "skipped 1 tokens" in err
    assert Vectors.load("a.vsm").keys == ["café", ".", "!"]
    assert {near["key"] for near in cli.json("nearest a.vsm CAFÉ")[0]["nearest"]} == {".", "!"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gone.txt -o a.vsm", "cannot read gone.txt"),
        ("latin.txt -o a.vsm", "latin.txt, line 2: not utf-8 text; .*--encoding"),
        ("topics.txt -o a.vsm --min-count 999", r"min_count=999: the highest count is \d+"),
        ("topics.txt -o topics.txt", "would replace the input"),
        (". -o a.vsm --checkpoint topics.txt", "would replace the input"),
        ("corpus.vsm -o a.vsm --column text", "tokenised already"),
        ("corpus.vsm topics.txt -o a.vsm", "corpus.vsm is .*not text"),
        ("topics.txt -o a.vsm --learning-rate 1e6 -q", "diverged"),
        # These are found before the data is looked at.
        ("gone.txt -o a.vsm --threads 0", "threads must be at least 1"),
        ("gone.txt -o a.vsm --window -1", "window must be at least 1"),
        ("gone.txt -o a.vsm --device tpu", "device must be"),
        ("gone.txt -o a.vsm --encoding utf-9", "utf-9"),
        ("gone.txt -o a.vsm --resume", "needs --checkpoint"),
        ("gone.txt -o a.vec --checkpoint a.vec", "would replace the other output"),
        ("gone.txt -o a.model", r"\.vsm, \.vec"),
        ("gone.txt -o nowhere/a.vsm", "cannot write nowhere/a.vsm"),
    ],
)
def test_errors_change_no_file(cli, arguments, message):
    Path("latin.txt").write_bytes(b"tea\ncaf\xe9\n")
    Corpus.from_tokens(["a b"]).save("corpus.vsm")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    assert re.search(message, cli.error(f"train word2vec {arguments}"))
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


@pytest.mark.parametrize("spell", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_typed_options_override_the_config(cli, spell):
    config = "dim = 4\nwindow = 2\nlearning-rate = 0.01\nmin_count = 2\nlowercase = true\n"
    Path("run.toml").write_bytes(spell(config).encode())
    settings = cli.json(f"{TRAIN} --config run.toml --window 5")["settings"]
    wanted = Word2Vec(dim=4, window=5, learning_rate=0.01, min_count=2, lowercase=True)
    assert settings == wanted.get_params()
    assert "T0W0" in Vectors.load("a.vsm")
    cli.out(f"{TRAIN} --config run.toml --no-lowercase")
    assert "T0W0" not in Vectors.load("a.vsm")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (b"dims = 4", "no setting 'dims'; did you mean 'dim'"),
        (b"[word2vec]\ndim = 4", "in no table"),
        (b'dim = "4"', "dim must be a whole number"),
        (b"dim = 0", "dim must be at least 1"),
        (b"min_count = 1\nmin-count = 2", "min_count is set twice"),
        (b"dim = 4\nloss = hs", "not TOML.*line 2"),
        (b"# caf\xe9\n", "line 1.*save it as UTF-8"),
    ],
)
def test_faults_in_the_config_name_it(cli, config, message):
    Path("run.toml").write_bytes(config)
    assert re.search(f"run.toml.*{message}", cli.error(f"{TRAIN} --config run.toml"))


def test_resume_starts_afresh_and_then_has_nothing_to_do(cli):
    line = f"{TRAIN} --dim 4 --checkpoint run.vsm --resume"
    first, again = cli.json(line), cli.json(line)
    assert len(first["history"]) == 5
    assert again["history"] == first["history"]
    assert "dim=4, not 8" in cli.error(f"{line} --dim 8 -q")


def test_phrases_subwords_and_growing(cli):
    Path("more.txt").write_text("New York t1w1 t1w2\n" * 20 + "new york t1w3 fresh\n" * 20)
    Path("fixed.txt").write_text("t1w1\n")
    cli.out("train word2vec topics.txt more.txt -o a.vsm --lowercase --phrases 1 --min-count 21")
    Path("more.txt").write_text("New York FRESH t1w1\n" * 30)
    cli.out("train word2vec more.txt -o b.vsm --update a.vsm --frozen fixed.txt")
    before, after = (Vectors.load(name) for name in ("a.vsm", "b.vsm"))
    assert set(after) - set(before) == {"fresh"}
    assert (after["t1w1"] == before["t1w1"]).all()
    assert (after["new_york"] != before["new york"]).any()
    cli.out("train word2vec topics.txt -o c.vsm --subwords 2,3")
    cli.out("convert c.vsm d.vsm --float16 --index")
    assert repr(Vectors.load("d.vsm")).endswith("float16, with subwords, indexed>")
    assert cli.out("nearest d.vsm t4w -k 1").startswith("t4")
