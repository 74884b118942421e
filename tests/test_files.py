import errno
import functools
import http.server
import os
import signal
import subprocess
import sys
import threading
import time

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


@pytest.mark.parametrize("suffix", MAGIC)
def test_damage_at_the_start_of_a_later_stream_is_an_error(tmp_path, suffix):
    write(path := tmp_path / f"file{suffix}")
    stream = path.read_bytes()
    flipped = [stream[:at] + bytes([stream[at] ^ 1]) + stream[at + 1 :] for at in range(3)]
    for second in (*flipped, bytes(16) + stream[16:], stream[:2], stream[:-1]):
        path.write_bytes(stream + second)
        with pytest.raises(vsm.DataError, match="is damaged"):
            read(path)


def test_xz_streams_may_be_padded(tmp_path):
    write(path := tmp_path / "file.xz")
    path.write_bytes((path.read_bytes() + bytes(1 << 17)) * 2)
    assert read(path) == CONTENTS * 2


@pytest.mark.parametrize("suffix", MAGIC)
def test_a_flipped_bit_never_gives_other_contents(tmp_path, suffix):
    write(path := tmp_path / f"file{suffix}")
    stream = path.read_bytes()
    for at in range(0, len(stream), len(stream) // 45):
        path.write_bytes(stream[:at] + bytes([stream[at] ^ 4]) + stream[at + 1 :])
        try:
            assert read(path) == CONTENTS
        except vsm.DataError:
            continue


@pytest.mark.parametrize(
    ("path", "suffix", "compression"),
    [
        ("a.TXT.GZ", ".txt", ".gz"),
        ("what?.txt", ".txt", None),
        ("https://host/a.txt.gz?download=1", ".txt", ".gz"),
        ("https://host/x.jsonl?download=1&v=1.2#top", ".jsonl", None),
        ("https://host/get.php?file=a.csv.xz", ".csv", ".xz"),
        ("https://host.org?file=a.csv", ".csv", None),
        ("s3://bucket/a.vec.zst?versionId=3.x", ".vec", ".zst"),
        ("s3://bucket/a.b#1?.vec", ".vec", None),
    ],
)
def test_suffixes(path, suffix, compression):
    assert (_files.suffix_of(path), _files.compression_of(path)) == (suffix, compression)


def test_a_companion_file_keeps_the_query():
    assert _files.with_suffix("https://host/a.sm.gz?dl=1", ".rows") == "https://host/a.rows?dl=1"


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/forbidden":
            self.send_error(403)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path):
    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_remote_files(tmp_path, site):
    write(tmp_path / "a.txt.gz")
    assert read(f"{site}/a.txt.gz?download=1") == CONTENTS
    for folder in (site, tmp_path, f"file://{tmp_path}"):
        assert _files.exists(f"{folder}/a.txt.gz")
        assert not _files.exists(f"{folder}/missing")
    with pytest.raises(vsm.FileError, match="403"):
        _files.exists(f"{site}/forbidden")


@pytest.mark.parametrize("name", ["missing", "forbidden"])
def test_a_refused_request_is_closed(site, name):
    with pytest.raises(vsm.FileError) as caught:
        read(f"{site}/{name}")
    cause = caught.value
    while not hasattr(cause, "response"):
        cause = cause.__cause__
    assert cause.response.raw.closed


@pytest.mark.parametrize("name", ["v.vsm", "v.vec", "v.bin", "v.vec.gz", "v.vsm.zst"])
def test_a_save_that_runs_out_of_room_leaves_the_earlier_file(tmp_path, name):
    resource = pytest.importorskip("resource", reason="Windows has no such limits")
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


@pytest.mark.posix
def test_a_killed_save_leaves_the_earlier_file(tmp_path):
    earlier, path = random_vectors(3), tmp_path / "v.vec"
    earlier.save(path)
    assert subprocess.run([sys.executable, "-c", KILLED_SAVE, path]).returncode == -signal.SIGKILL
    (partial,) = tmp_path.glob(".v.vec.*.tmp")
    assert partial.stat().st_size > 0
    assert_same(vsm.load(path), earlier.keys, earlier.matrix)
    earlier.save(path)
    assert os.listdir(tmp_path) == ["v.vec"]


def test_a_save_leaves_a_live_save_alone(tmp_path):
    with _files.write_whole(tmp_path / "file") as stream:
        stream.write(b"slow")
        write(tmp_path / "file")
    assert read(tmp_path / "file") == b"slow"


def test_another_machines_temporary_file_is_removed_only_when_old(tmp_path):
    kept = [".file.0123456789abcdef.tmp", ".file.notes.tmp", ".other.01234567.tmp"]
    removed = [".file.fedcba9876543210.tmp", ".file.01234567.tmp"]
    for name in kept + removed:
        (tmp_path / name).touch()
    for name in kept[1:] + removed:
        os.utime(tmp_path / name, (time.time() - 7200,) * 2)
    write(tmp_path / "file")
    assert sorted(os.listdir(tmp_path)) == [*kept, "file"]


@pytest.mark.posix
@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_a_descriptor_is_written_to(tmp_path, name):
    if name.startswith("/proc") and not os.path.exists("/proc"):
        pytest.skip("there is no /proc")
    with open(tmp_path / "log", "ab", buffering=0) as log:
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")
        log.write(b"before ")
        write(tmp_path / name.format(log.fileno()), b"saved")
        log.write(b" after")
    assert read(tmp_path / "log") == b"before saved after"


def test_convert_appends_to_standard_output(tmp_path):
    vsm.Vectors(["a"], [[1, 2]]).save(tmp_path / "a.vsm")
    (tmp_path / "log").write_text("before\n")
    command = [sys.executable, "-m", "vsmcore", "convert", "a.vsm", "/dev/stdout", "--to", "glove"]
    with open(tmp_path / "log", "ab") as log:
        subprocess.run(command, stdout=log, cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == "before\na 1 2\n"


@pytest.mark.posix
def test_saving_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write(link)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (CONTENTS, 0o600)


@pytest.mark.posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(tmp_path / "pipe", b"through")
        assert reader.read() == b"through"


@pytest.mark.parametrize("name", ["~/a b", "~/日本語", "~/" + "n" * 255])
def test_names(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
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
