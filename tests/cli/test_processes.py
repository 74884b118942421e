"""What only a process of its own can show: pipes, signals and locales."""

import functools
import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest

from vsmcore import Vectors, Word2Vec

# A shell's background jobs inherit an ignored SIGINT.
allow_ctrl_c = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)


def test_a_pipe_is_trained_on_for_every_epoch(start):
    process = start("train word2vec - -o a.vsm --dim 4 --threads 1 --json")
    out, _ = process.communicate(Path("topics.txt").read_bytes())
    assert (process.returncode, len(json.loads(out)["history"])) == (0, 5)
    expected = Word2Vec(dim=4, threads=1).fit("topics.txt").vectors
    np.testing.assert_array_equal(Vectors.load("a.vsm").matrix, expected.matrix)


def test_convert_as_a_filter(start):
    process = start("convert - /dev/stdout --to glove")
    out, _ = process.communicate(b"1 2\nword 0.5 -2.5\n")
    assert (process.returncode, out) == (0, b"word 0.5 -2.5\n")


@pytest.mark.parametrize(
    "line", ["nearest royal.vec king", "convert royal.vec /dev/stdout --to text"]
)
def test_a_closed_pipe_is_silent(start, line):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(line, stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 1)


def test_a_word_outside_the_terminals_encoding(start):
    Vectors(["a", "猫"], [[1.0], [1.0]]).save("a.vsm")
    process = start("nearest a.vsm a", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert process.communicate() == (b"\\u732b  1.000\n", b"")


@pytest.mark.posix
def test_ctrl_c_then_resume_gives_the_same_bits(start, cli):
    options = "--dim 8 --epochs 60 --sample 0 --threads 1 --checkpoint run.vsm"
    line = f"train word2vec topics.txt -o a.vsm {options}"
    os.mkfifo("a.vsm")  # Nothing reads it, so the run cannot end before the signal comes.
    process = start(line, preexec_fn=allow_ctrl_c)
    next(note for note in process.stderr if note.startswith(b"epoch 1/"))
    process.send_signal(signal.SIGINT)
    assert process.stderr.read().endswith(b"error: interrupted\n")
    assert process.wait() == 130
    os.unlink("a.vsm")
    assert sorted(os.listdir()) == ["royal.vec", "run.vsm", "topics.txt"]

    status, _, err = cli(f"{line} --resume")
    assert (status, "epoch 1/" in err) == (0, False)
    expected = Word2Vec(dim=8, epochs=60, sample=0, threads=1).fit("topics.txt").vectors
    np.testing.assert_array_equal(Vectors.load("a.vsm").matrix, expected.matrix)
