import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest

import vsmcore as vsm
from vsmcore._files import check_outputs

on_posix = functools.partial(pytest.param, marks=pytest.mark.posix)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    Path("texts/deep").mkdir(parents=True)
    for name in ("a.txt", "texts/deep/b.txt", "odd[1].txt"):
        Path(name).write_text("words\n")
    Path("hard").hardlink_to("a.txt")
    if sys.platform != "win32":  # There, it takes a privilege.
        Path("soft").symlink_to("a.txt")
        Path("to-new").symlink_to("new")
        Path("loop").symlink_to("loop")
    before = sorted(tmp_path.rglob("*"))
    yield
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("outputs", "inputs"),
    [
        (["new", None, "other"], [None, "a.txt", "texts", "*.txt", "odd[1].txt", "-"]),
        (["a.txt"], ["texts", "s3://bucket/a.txt"]),
        ([os.devnull, os.devnull], [os.devnull]),
        (["n" * 255], []),
    ],
)
def test_what_is_allowed(outputs, inputs):
    assert check_outputs(outputs, inputs) is None


@pytest.mark.parametrize(
    ("output", "given"),
    [
        ("a.txt", "./a.txt"),
        ("a.txt", "~/a.txt"),
        on_posix("soft", "a.txt"),
        on_posix("a.txt", "soft"),
        ("hard", "a.txt"),
        ("texts/deep/b.txt", "texts"),
        ("texts/deep/b.txt", "t*/**/*.txt"),
        ("odd[1].txt", "odd[1].txt"),
        ("file:///data/a.txt", "file:///data/a.txt"),
    ],
)
def test_an_output_is_not_an_input(output, given):
    with pytest.raises(vsm.SettingError, match="would replace the input"):
        check_outputs([output], [given])


def test_an_output_is_not_standard_input():
    check = "from vsmcore._files import check_outputs; check_outputs(['a.txt'], ['-'])"
    with open("a.txt") as text:
        run = subprocess.run([sys.executable, "-c", check], stdin=text, capture_output=True)
    assert b"a.txt would replace the input standard input" in run.stderr


@pytest.mark.parametrize(
    "outputs", [["new", "./new"], on_posix(["new", "to-new"]), ["a.txt", "hard"]]
)
def test_outputs_differ(outputs):
    with pytest.raises(vsm.SettingError, match="would replace the other output"):
        check_outputs(outputs, [])


@pytest.mark.parametrize(
    ("output", "message"),
    [
        on_posix("n" * 256, "File name too long"),
        on_posix("語" * 86, "File name too long"),
        ("gone/new", "No such file"),
        on_posix("a.txt/new", "Not a directory"),
        ("texts", "it is a folder"),
        on_posix("loop", "Too many levels"),
        on_posix("/dev/fd/987", "Bad file descriptor"),
        ("http://127.0.0.1/a.vsm", "can only be read"),
        ("nonsense://a.vsm", "nonsense"),
    ],
)
def test_an_output_can_be_written(output, message):
    with pytest.raises(vsm.FileError, match=f"cannot write .*{message}"):
        check_outputs([output], [])


@pytest.mark.posix
def test_a_descriptor_is_open_for_writing():
    descriptor = os.open("a.txt", os.O_RDONLY)
    with open(descriptor), pytest.raises(vsm.FileError, match="only for reading"):
        check_outputs([f"/dev/fd/{descriptor}"], [])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("gone", "cannot read gone: No such file" if os.name == "posix" else "cannot read gone: "),
        ("*.csv", "no file matches"),
    ],
)
def test_inputs_exist(given, message):
    with pytest.raises(FileNotFoundError, match=message):
        check_outputs([], [given])
