import gzip

import pytest

from vsmcore import Corpus, DataError, SettingError, _files

TEXT = "the café\nnaïve “dog”\n"
SENTENCES = [["the", "café"], ["naïve", "“dog”"]]


@pytest.fixture(params=[1, 4, 1 << 20])
def any_block_size(request, monkeypatch):
    monkeypatch.setattr("vsmcore._files.reading.BLOCK_BYTES", request.param)


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    ("contents", "encoding"),
    [
        (TEXT.encode("utf-8-sig"), "utf-8"),
        (TEXT.replace("\n", "\r\n").encode(), "UTF8"),
        (TEXT.replace(" ", " \t ").replace("\n", "  \n").encode(), "utf-8"),
        (TEXT.rstrip().encode(), "utf-8-sig"),
        (TEXT.encode("cp1252"), "cp1252"),
        (TEXT.encode("utf-16"), "utf-16"),
        (("\ufeff" + TEXT).encode("utf-16-be"), "utf-16-be"),
    ],
    ids=["bom", "crlf", "spaces", "unended", "cp1252", "utf-16", "utf-16-be"],
)
def test_same_as_the_clean_file(write, contents, encoding):
    assert list(Corpus.from_text(write("a.txt", contents), encoding=encoding)) == SENTENCES


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    ("contents", "line", "fault"),
    [
        ("a\n\ncafé au lait\n".encode("latin-1"), 3, "not utf-8"),
        ("é\né\né".encode()[:-1], 3, "not utf-8"),
        (b"a\nb\0\n", 2, "a NUL"),
        ("plain\n".encode("utf-16-le"), 1, "a NUL"),
    ],
    ids=["latin-1", "cut-in-a-character", "nul", "utf-16"],
)
def test_bad_bytes_name_the_line_and_the_option(write, contents, line, fault):
    with pytest.raises(DataError, match=rf"a\.txt, line {line}: {fault}.*--encoding"):
        Corpus.from_text(write("a.txt", contents))


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compressed_text_without_its_suffix_is_named_as_such(write, suffix):
    with pytest.raises(DataError, match=r"a\.txt is compressed"):
        Corpus.from_text(write("a.txt", _files.compressed(b"some text\n", suffix)))


@pytest.mark.parametrize("encoding", ["utf-9", "hex"])
def test_an_unknown_encoding_is_refused_first(encoding):
    with pytest.raises(SettingError, match=encoding):
        Corpus.from_text("not even there", encoding=encoding)


@pytest.mark.parametrize(
    ("name", "encoding", "bad_line", "n_lines"),
    [
        ("trec/train_5500.label.gz", "latin-1", 66, 5452),
        ("rt-polarity/rt-polarity.pos.gz", "cp1252", 44, 5331),
        ("rt-polarity/rt-polarity.neg.gz", "latin-1", 32, 5331),  # 0x85 is then "next line".
    ],
)
def test_real_files_that_are_not_utf8(real_data, name, encoding, bad_line, n_lines):
    path = real_data / "classification" / name
    with pytest.raises(DataError, match=f"line {bad_line}: .*--encoding"):
        Corpus.from_text(path)
    lines = gzip.decompress(path.read_bytes()).split(b"\n")[:n_lines]
    expected = [[token.decode(encoding) for token in line.split()] for line in lines]
    assert list(Corpus.from_text(path, encoding=encoding)) == expected


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("encoding", ["latin-1", "cp1252"])
def test_utf8_that_is_read_as_another_encoding_draws_a_warning(tmp_path, saved_as, encoding):
    (tmp_path / "old.txt").write_text("ein Mädchen spielt\n", encoding=encoding)
    assert list(Corpus.from_text(tmp_path, encoding=encoding)) == [["ein", "Mädchen", "spielt"]]
    (tmp_path / "new.txt").write_text("ein Mädchen spielt\n", encoding=saved_as)
    with pytest.warns(UserWarning, match=rf"new\.txt looks like UTF-8.* as {encoding}"):
        Corpus.from_text(tmp_path, encoding=encoding)
