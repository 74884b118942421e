"""Training checks every path before any work, and takes the same options for text everywhere."""

import warnings
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.promises.zoo import FEATURES, LABELS, TEXT

COMMANDS = [
    "word2vec text --min-count 1 --sample 0",
    "counts text --min-count 1 --dim 4",
    "ngram text --smoothing witten-bell",
    "neural-lm text --dim 4 --epochs 1",
    "dcnn labelled --epochs 1",
    "recursive labelled --epochs 1",
    "bilingual en=text de=text --epochs 1",
    "conditional-lm text text --dim 4 --epochs 1",
    "image-text images.npy captions --no-captioner --epochs 1",
]


@pytest.fixture(autouse=True)
def files(folder):
    lines = [text.replace("old", "ÂGÉ's") for text in TEXT]
    Path("text").write_text("\n".join(lines), encoding="latin-1")
    labelled = (f"__label__{label} {line}" for label, line in zip(LABELS, lines, strict=True))
    Path("labelled").write_text("\n".join(labelled), encoding="latin-1")
    captions = (f"{row}\t{line}" for row, line in enumerate(lines))
    Path("captions").write_text("\n".join(captions), encoding="latin-1")
    np.save("images.npy", FEATURES)
    Path("run.toml").write_text("threads = 1")


@pytest.mark.parametrize("command", COMMANDS)
def test_the_remedy_for_an_encoding_exists_and_the_tokenizer_is_saved(cli, command):
    assert "--encoding" in cli.error(f"train {command} -o m.vsm -q")
    options = "--encoding latin-1 --tokenizer words --lowercase --normalize nfd"
    cli.out(f"train {command} -o m.vsm {options}")
    model = vsm.load("m.vsm")
    words = model.word_vectors("en") if "bilingual" in command else model.vocabulary
    assert "a\u0302ge\u0301's" in words.keys
    assert "ÂGÉ's" in words


@pytest.mark.posix
@pytest.mark.parametrize("command", COMMANDS)
def test_paths_are_checked_before_the_text_is_read(cli, command):
    """Reading the text would fail, on its encoding."""
    assert "too long" in cli.error(f"train {command} -o {'m' * 300}.vsm")
    Path("run.vsm").symlink_to("run.toml")
    assert "would replace" in cli.error(f"train {command} --config run.toml -o run.vsm")
    if command.split()[0] in ("ngram", "bilingual", "conditional-lm", "image-text"):
        assert ".vsm" in cli.error(f"train {command} -o m.vec")


def test_a_missing_caption_text(cli):
    line = "train image-text images.npy captions -o m.vsm --caption-text gone.txt"
    assert "gone.txt" in cli.error(line)


def test_a_classifier_that_would_be_dropped_is_announced_before_training(cli):
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        status, _, notes = cli("train dcnn labelled --encoding latin-1 --epochs 1 -o m.bin")
    assert status == 0
    assert notes.startswith("warning: m.bin will hold only the word vectors")


def test_a_model_is_not_the_checkpoint_of_its_own_update(cli):
    cli.out("train word2vec topics.txt -o m.vsm --epochs 1")
    before = Path("m.vsm").read_bytes()
    line = "train word2vec topics.txt --update m.vsm"
    assert "would replace the input" in cli.error(f"{line} --checkpoint m.vsm -o n.vsm")
    assert Path("m.vsm").read_bytes() == before
    cli.out(f"{line} -o m.vsm")


def test_the_word2vec_tool_keeps_its_vocabulary_file(cli):
    Path("words").write_text("t0w0 5\nt0w1 5\n")
    line = "word2vec -train topics.txt -read-vocab words -output words"
    assert "would replace the input" in cli.error(line)


def test_info_states_settings_in_words(cli):
    cli.out("train dcnn labelled --encoding latin-1 --tokenizer words --epochs 1 -o m.vsm")
    rows = [" ".join(line.split()) for line in cli.out("info m.vsm").splitlines()]
    assert {"frozen no", "max vocabulary none", "classes cat, other"} <= set(rows)
    assert "tokenizer Tokenizer(mode='words', lowercase=True)" in rows
    assert not any(row.startswith("split punctuation") for row in rows)


def test_a_resumed_run_says_so(cli):
    line = "train word2vec topics.txt -o m.vsm --epochs 1 --checkpoint run.vsm --resume"
    assert "training on cpu" in cli(line)[2]
    assert "resuming on cpu" in cli(line)[2]


def test_a_negative_id_is_kept_as_it_is(cli):
    cli.out("train dcnn labelled --encoding latin-1 --epochs 1 -o m.vsm")
    Path("new.csv").write_text("id,text\n-5,a cat\n-5+A1,a dog\n")
    rows = cli.out("predict m.vsm new.csv --keep id --csv").splitlines()[1:]
    assert [row.split(",")[0] for row in rows] == ["-5", "'-5+A1"]
