import bz2
import gzip
import io
import lzma
import os
import sys
import threading
from pathlib import Path

import pytest
import smart_open

import vsmcore as vsm
from vsmcore import Corpus, DataError, FileError, SettingError

TEXT = "the cat sat\n\nthe café\n"
SENTENCES = [["the", "cat", "sat"], [], ["the", "café"]]


def packed(suffix, text):
    if suffix != ".zst":
        return {".gz": gzip, ".bz2": bz2, ".xz": lzma}[suffix].compress(text.encode())
    with smart_open.open("scratch.zst", "wb") as file:
        file.write(text.encode())
    return Path("scratch.zst").read_bytes()


@pytest.mark.parametrize("spell", [str, Path, lambda path: [path], lambda path: iter([str(path)])])
def test_a_path_in_any_form(write, spell):
    assert list(Corpus.from_text(spell(write("a.txt", TEXT)))) == SENTENCES


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
class TestCompressed:
    def test_every_member_is_read(self, write, suffix):
        path = write("a.txt" + suffix, packed(suffix, TEXT) + packed(suffix, "more\n"))
        assert list(Corpus.from_text(path)) == [*SENTENCES, ["more"]]

    @pytest.mark.parametrize("spoil", [lambda whole: whole[:-9], lambda _: TEXT.encode()])
    def test_cut_short_or_misnamed(self, write, suffix, spoil):
        path = write("a.txt" + suffix, spoil(packed(suffix, TEXT)))
        with pytest.raises(DataError, match=f"a.txt{suffix} .*is cut short or is not"):
            Corpus.from_text(path)


def test_paths_keep_their_order_and_each_ends_a_line(write):
    paths = [write("b.txt", "b1 b2"), write("empty.txt", ""), write("a.txt", "\ufeffa1")]
    assert list(Corpus.from_text(paths)) == [["b1", "b2"], ["a1"]]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("in", "abc"),
        ("in/*.txt", "ab"),
        ("in/**/*.txt", "abc"),
        ("in/*", "abc"),
        ("in/**", "abc"),
        ("~/in/deep", "c"),
        ("[odd]", "o"),
        ("[odd]/[o].txt", "o"),
        ("?", "d"),  # The file named "-" is not standard input.
    ],
)
def test_folders_and_globs(write, tmp_path, monkeypatch, source, words):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    names = [
        "in/b.txt",
        "in/a.txt",
        "in/deep/c.txt",
        "in/.h.txt",
        "in/.git/g",
        "[odd]/[o].txt",
        "-",
    ]
    for name, word in zip(names, "bachgod", strict=True):
        write(name, word)
    os.mkdir("in/empty")
    assert list(Corpus.from_text(source)) == [[word] for word in words]


@pytest.mark.posix
def test_linked_folders_are_read_once(write):
    write("in/a.txt", "a")
    write("elsewhere/b.txt", "b")
    os.symlink("../elsewhere", "in/link")
    os.symlink(".", "in/loop")
    assert list(Corpus.from_text("in")) == [["a"], ["b"]]


@pytest.mark.posix
@pytest.mark.parametrize("source", ["in", "in/*.txt"])
def test_a_broken_link_is_reported(write, source):
    write("in/a.txt", "a")
    os.symlink("gone", "in/b.txt")
    with pytest.raises(FileError, match=r"cannot read in/b\.txt"):
        Corpus.from_text(source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("gone.txt", "no file matches 'gone.txt'$"),
        ("my text.txt", "no file matches 'my text.txt'$"),
        ("*.gz", "no file matches"),
        ("hidden", "holds no files"),
        ("the cat sat down", "for text itself, pass a list to fit"),
    ],
)
def test_nothing_there(write, source, message):
    write("hidden/.a", "a")
    with pytest.raises(FileNotFoundError, match=message) as caught:
        Corpus.from_text(source)
    assert isinstance(caught.value, FileError)


@pytest.mark.parametrize("source", [None, 3, b"a.txt", [["the", "cat"]]])
def test_not_paths(source):
    with pytest.raises(SettingError, match="takes paths"):
        Corpus.from_text(source)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert list(Corpus.from_text("-")) == SENTENCES
    with pytest.raises(DataError, match="standard input is empty"):
        Corpus.from_text("-")


@pytest.mark.posix
@pytest.mark.parametrize("name", ["pipe", "pipe.gz"])
def test_a_named_pipe(tmp_path, name):
    pipe = tmp_path / name
    os.mkfifo(pipe)
    contents = packed(".gz", TEXT) if pipe.suffix else TEXT.encode()
    threading.Thread(target=pipe.write_bytes, args=[contents], daemon=True).start()
    assert list(Corpus.from_text(pipe)) == SENTENCES


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), (None, False)])
def test_progress_is_on_standard_error(write, capsys, progress, shown):
    Corpus.from_text(write("a.txt", TEXT), progress=progress)
    out, err = capsys.readouterr()
    assert (out, "reading" in err) == ("", shown)


def test_lines_that_end_in_cr_alone_draw_a_warning(tmp_path):
    (path := tmp_path / "mac.txt").write_bytes(b"a b\rc d\r")
    lm = vsm.NgramLM(smoothing="witten-bell").fit(["a b"])
    for read in (vsm.Corpus.from_text, lm.score):
        with pytest.warns(UserWarning, match="mac.txt ends its lines in CR alone"):
            assert len(read(path)) == 1
