"""What takes other code on Windows, and must come out the same everywhere."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

import vsmcore as vsm
from tests.vectors.examples import assert_same, random_vectors
from vsmcore import _files
from vsmcore._files.checksums import mapping_of

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="it is a rule of Windows")


def printed_by(folder, *arguments):
    command = [sys.executable, "-m", "vsmcore", *arguments]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}  # Windows pays it no heed.
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    return done.stdout


def test_a_mapped_file_can_be_saved_over(tmp_path):
    path = tmp_path / "v.vsm"
    earlier = random_vectors(50)
    later = random_vectors(70)
    earlier.save(path)
    mapped = vsm.load(path)
    assert mapping_of(mapped.matrix) is not None
    later.save(path)
    assert_same(mapped, earlier.keys, earlier.matrix)
    assert_same(vsm.load(path), later.keys, later.matrix)

    del mapped
    for left in tmp_path.iterdir():
        os.utime(left, (time.time() - 600,) * 2)
    later.save(path)
    assert os.listdir(tmp_path) == ["v.vsm"]


def test_a_file_that_is_being_read_can_be_saved_over(tmp_path):
    (path := tmp_path / "file").write_bytes(b"earlier")
    with _files.open_stored(path) as reader:
        with _files.write_whole(path) as stream:
            stream.write(b"later")
        assert reader.read() == b"earlier"
    assert path.read_bytes() == b"later"


@windows_only
def test_a_file_that_another_program_holds_is_left_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    (path := tmp_path / "v.vec").write_bytes(b"earlier")
    with open(path, "rb"), pytest.raises(vsm.FileError, match="another program has it open"):
        random_vectors(3).save(path)
    assert os.listdir(tmp_path) == ["v.vec"]
    assert path.read_bytes() == b"earlier"


@windows_only
def test_a_save_waits_for_a_program_that_holds_the_file_for_a_moment(tmp_path, monkeypatch):
    (path := tmp_path / "v.vec").write_bytes(b"earlier")
    with open(path, "rb") as scanner:
        monkeypatch.setattr(time, "sleep", lambda seconds: scanner.close())
        random_vectors(3).save(path)
    assert len(vsm.load(path)) == 3


@pytest.mark.parametrize(
    ("name", "is_remote"), [("C://data/a.txt", False), (r"C:\a.txt", False), ("s3://b/a", True)]
)
def test_a_drive_is_not_a_scheme(name, is_remote):
    assert _files.is_remote(name) == is_remote


def test_a_url_keeps_forward_slashes():
    assert _files.joined("s3://bucket/out", os.path.join("en", "a")) == "s3://bucket/out/en/a"


def test_a_name_that_ends_in_the_systems_separator_is_a_folder(tmp_path):
    assert _files.is_folder(f"{tmp_path / 'new'}{os.sep}")


def test_a_pipe_gets_utf8_and_plain_line_ends(tmp_path):
    vsm.Vectors(["café", "日本"], np.eye(2)).save(tmp_path / "v.vsm")
    printed = printed_by(tmp_path, "nearest", "v.vsm", "café")
    assert "日本".encode() in printed
    assert b"\r" not in printed


def test_an_argument_is_not_taken_for_a_glob(tmp_path):
    vsm.Vectors(["*", "star"], np.eye(2)).save(tmp_path / "v.vsm")
    assert b"star" in printed_by(tmp_path, "nearest", "v.vsm", "*")
