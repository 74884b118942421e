from pathlib import Path

import pytest
from gensim.models import KeyedVectors

import vsmcore as vsm
from tests.samples import topic_purity

TRAIN = "word2vec -train topics.txt -size 16 -iter 10 -sample 0 -threads 1 -debug 0"


@pytest.mark.parametrize(
    "flags", ["-binary 1", "-cbow 0 -hs 1 -negative 0 -window 3 -alpha 0.02", "-hs 1"]
)
def test_the_original_flags(cli, flags):
    assert cli(f"{TRAIN} -output out {flags}") == (0, "", "")
    assert KeyedVectors.load_word2vec_format("out", binary="binary" in flags).vectors.shape == (
        80,
        16,
    )
    assert topic_purity(vsm.load("out")) > 0.95


def test_classes_are_the_topics(cli):
    cli.out(f"{TRAIN} -output out -classes 8")
    rows = [line.split() for line in Path("out").read_text().splitlines()]
    assert len(rows) == 80
    assert (
        len({(word[:2], number) for word, number in rows})
        == len({number for _, number in rows})
        == 8
    )


def test_a_vocabulary_is_saved_and_read(cli):
    cli.out("word2vec -train topics.txt -save-vocab words")
    lines = Path("words").read_text().splitlines()
    assert sum(int(line.split()[1]) for line in lines) == 24_000
    Path("words").write_text("\n".join(["</s> 0", *lines[:30]]))
    cli.out(f"{TRAIN} -output out -read-vocab words")
    assert vsm.load("out").keys == [line.split()[0] for line in lines[:30]]
    assert "line 1: expected a word and a count" in cli.error(
        f"{TRAIN} -output out -read-vocab topics.txt"
    )


def test_refusals(cli):
    assert "no loss" in cli.error(f"{TRAIN} -output out -negative 0")
    assert "-output" in cli.error(TRAIN)
    assert "would replace the input" in cli.error(f"{TRAIN} -output topics.txt")
