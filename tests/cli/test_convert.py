from pathlib import Path

import numpy as np
import pytest

from vsmcore import Vectors


@pytest.mark.parametrize(
    ("arguments", "format"),
    [
        ("a.vsm", "vsm"),
        ("a.bin", "binary"),
        ("a.txt.gz", "text"),
        ("a.txt --to glove", "glove"),
        ("a --to binary", "binary"),
    ],
)
def test_the_numbers_survive(cli, arguments, format):
    target = arguments.split()[0]
    result = cli.json(f"convert royal.vec {arguments} --limit 4")
    assert result == {"output": target, "format": format, "n_keys": 4, "dim": 3}
    source, written = Vectors.load("royal.vec"), Vectors.load(target, format=format)
    assert written.keys == source.keys[:4]
    np.testing.assert_array_equal(written.matrix, source.matrix[:4])


@pytest.mark.parametrize(
    ("option", "key"), [("--encoding latin-1", "café"), ("--errors replace", "caf\ufffd")]
)
def test_options_for_reading(cli, option, key):
    Path("latin.vec").write_bytes(b"1 2\ncaf\xe9 1 2\n")
    assert option.split()[0] in cli.error("convert latin.vec a.vsm")
    assert cli(f"convert latin.vec a.vsm {option}") == (0, "", "a.vsm: 1 keys, dimension 2\n")
    assert Vectors.load("a.vsm").keys == [key]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("royal.vec ./royal.vec --limit 1", "would replace the input"),
        ("royal.vec - --to text", "/dev/stdout"),
        ("royal.vec a.npy", "cannot tell a format"),
        ("gone.vec nowhere/a.vec", "cannot write"),
        ("topics.txt royal.vec", "topics.txt"),
    ],
)
def test_errors_change_no_file(cli, folder, arguments, message):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert message in cli.error(f"convert {arguments}")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
