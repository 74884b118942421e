import errno
import os
import resource
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm
from tests.vectors.examples import assert_same, random_vectors
from vsmcore import _files

MAGIC = {".gz": b"\x1f\x8b", ".bz2": b"BZh", ".xz": b"\xfd7zXZ", ".zst": b"\x28\xb5\x2f\xfd"}
CONTENTS = b"".join(b"line %d\n" % number for number in range(2000))

# The second block of rows is never written.
KILLED_SAVE = """
import os, signal, sys
import numpy as np
import vsmcore as vsm
from vsmcore.vectors import text_format

def format_rows(keys, matrix, real=text_format.format_vector_rows):
    if keys[0] != "0":
        os.kill(os.getpid(), signal.SIGKILL)
    return real(keys, matrix)

text_format.format_vector_rows = format_rows
vsm.Vectors(range(1000), np.ones((1000, 300))).save(sys.argv[1])
"""


def write(path, contents=CONTENTS):
    with _files.write_whole(path) as stream:
        stream.write(contents)


def read(path):
    return b"".join(_files.read_blocks(path))


@pytest.mark.parametrize("suffix", MAGIC)
def test_compression(tmp_path, suffix):
    path = tmp_path / f"file{suffix}"
    write(path)
    packed = path.read_bytes()
    assert packed.startswith(MAGIC[suffix])
    assert read(path) == CONTENTS
    path.write_bytes(packed * 2)
    assert read(path) == CONTENTS * 2
    for damaged in (packed[:-5], CONTENTS):
        path.write_bytes(damaged)
        with pytest.raises(vsm.DataError, match=f"cut short or is not {suffix}"):
            read(path)


@pytest.mark.parametrize("name", ["v.vsm", "v.vec", "v.bin", "v.vec.gz", "v.vsm.zst"])
def test_a_save_that_runs_out_of_room_leaves_the_earlier_file(tmp_path, name):
    earlier, path = random_vectors(3), tmp_path / name
    earlier.save(path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(vsm.FileError, match=f"cannot write .*{name}") as caught:  # noqa: PT012
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
        try:
            random_vectors(2000).save(path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.errno == errno.EFBIG
    assert os.listdir(tmp_path) == [name]
    assert_same(vsm.load(path), earlier.keys, earlier.matrix)


def test_an_interrupted_save_leaves_the_earlier_file(tmp_path):
    write(tmp_path / "file")
    with pytest.raises(KeyboardInterrupt), _files.write_whole(tmp_path / "file"):
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == ["file"]
    assert read(tmp_path / "file") == CONTENTS


def test_a_killed_save_leaves_the_earlier_file(tmp_path):
    earlier, path = random_vectors(3), tmp_path / "v.vec"
    earlier.save(path)
    assert subprocess.run([sys.executable, "-c", KILLED_SAVE, path]).returncode == -signal.SIGKILL
    (partial,) = tmp_path.glob(".v.vec.*.tmp")
    assert partial.stat().st_size > 0
    assert_same(vsm.load(path), earlier.keys, earlier.matrix)


def test_saving_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write(link)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (CONTENTS, 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(tmp_path / "pipe", b"through")
        assert reader.read() == b"through"


@pytest.mark.parametrize("name", ["~/a b", "~/日本語", "~/" + "n" * 255])
def test_names(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    _files.check_writable(name)
    write(name)
    assert os.listdir(tmp_path) == [name[2:]]
    assert read(name) == CONTENTS


@pytest.mark.parametrize(
    ("use", "name", "kind", "message"),
    [
        (read, "missing", FileNotFoundError, "cannot read missing: No such file"),
        (read, ".", OSError, "cannot read .: Is a directory"),
        (write, "missing/file", FileNotFoundError, "cannot write missing/file: No such file"),
        (_files.check_writable, "missing/file", FileNotFoundError, "cannot write missing/file"),
        (write, ".", OSError, "it is a folder"),
        (write, "-", OSError, "name a file"),
    ],
)
def test_bad_paths(tmp_path, monkeypatch, use, name, kind, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(kind, match=message) as caught:
        use(name)
    assert isinstance(caught.value, vsm.FileError)
    assert os.listdir() == []


@given(
    st.lists(st.sampled_from([b"a", b"bc ", b"\n", b"\r\n", "\ufeff".encode()]), max_size=40),
    st.lists(st.floats(0, 1), max_size=6),
)
def test_spans_share_out_whole_lines(tmp_path_factory, pieces, shares):
    (path := tmp_path_factory.getbasetemp() / "spans").write_bytes(contents := b"".join(pieces))
    edges = sorted({0, len(contents), *(int(share * len(contents)) for share in shares)})
    spans = map(_files.Span, [str(path)] * len(edges), edges, edges[1:])
    parts = list(filter(None, (b"".join(_files.read_blocks(span)) for span in spans)))
    assert b"".join(parts) == contents
    assert all(part.endswith(b"\n") for part in parts[:-1])
    assert not any(part.startswith("\ufeff".encode()) for part in parts[1:])
