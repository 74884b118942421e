import gzip

import pytest

import vsmcore as vsm
from tests.vectors.examples import assert_same, random_vectors

ROWS = "cat 0.5 -1\ncafé 2.25 3\n1999 0 0.125\n"
KEYS, MATRIX = ["cat", "café", "1999"], [[0.5, -1], [2.25, 3], [0, 0.125]]

AS_SAVED = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "aligned": lambda text: text.replace(" ", "   "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n") + "\n\n",
    "no last newline": lambda text: text.rstrip(),
    "other spellings": lambda text: text.replace("0.5", "+.5").replace("2.25", "225E-2"),
    "too small for a float": lambda text: text.replace(" 0 ", " 1e-60 "),
}
with_and_without_header = pytest.mark.parametrize("header", ["3 2\n", ""], ids=["vec", "glove"])


@with_and_without_header
@pytest.mark.parametrize("change", AS_SAVED)
def test_same_vectors_as_the_clean_file(load, header, change):
    assert_same(load(AS_SAVED[change](header + ROWS)), KEYS, MATRIX)


def test_gzip(load):
    assert_same(load(gzip.compress(ROWS.encode()), "vectors.TXT.GZ"), KEYS, MATRIX)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_named(load, encoding):
    contents = ("3 2\n" + ROWS).encode(encoding)
    with pytest.raises(vsm.DataError, match=r"line \d: not utf-8 .*--encoding"):
        load(contents)
    assert_same(load(contents, encoding=encoding), KEYS, MATRIX)


@with_and_without_header
@pytest.mark.parametrize("key", ["a\xa0b", "\xa0", "\x85", "\u2028", ". . .", "route 66", "#", '"'])
def test_odd_keys_are_kept_exactly(load, header, key):
    assert_same(load(header + ROWS.replace("cat", key)), [key, *KEYS[1:]], MATRIX)


@with_and_without_header
@pytest.mark.parametrize("limit", [1, 2, 3, 4])
def test_limit(load, header, limit):
    assert_same(load(header + ROWS, limit=limit), KEYS[:limit], MATRIX[:limit])


def test_rows_past_the_limit_are_not_parsed(load):
    assert_same(load("900 2\n" + ROWS + "cut 0.", limit=3), KEYS, MATRIX)


def test_an_option_settles_whether_two_integers_are_a_header(load):
    assert_same(load("2 1\n7 5\n8 6\n"), ["7", "8"], [[5], [6]])
    assert_same(load("2 1\n7 5\n8 6\n", format="glove"), ["2", "7", "8"], [[1], [5], [6]])
    with pytest.raises(vsm.DataError, match="--format glove"):
        load("9 4\n7 5\n")
    with pytest.raises(vsm.DataError, match="line 1: expected the header"):
        load(ROWS, format="text")


def test_a_bare_matrix_is_not_read_as_keys_and_vectors(load):
    with pytest.raises(vsm.DataError, match="no keys"):
        load("0.5 1.5\n-2.5 3.5\n")
    assert_same(load("0.5 1.5\n-2.5 3.5\n", format="glove"), ["0.5", "-2.5"], [[1.5], [3.5]])


def test_a_repeated_key_keeps_its_first_vector_with_one_warning(load):
    with pytest.warns(UserWarning, match="2 of its rows repeat a key, such as 'cat'") as caught:
        vectors = load("5 2\n" + ROWS.replace("café", "cat 9 9\ncafé") + "café 8 8\n")
    assert len(caught) == 1
    assert_same(vectors, KEYS, MATRIX)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\na 1 2\nb 3 4\n", "promises 3 rows, but there are 2"),
        ("1 2\na 1 2\nb 3 4\n", "promises 1 rows, but there are 2"),
        ("1000000000000 2\na 1 2\n", "promises 1,000,000,000,000 rows, but there are 1"),
        ("1 999999999\na 1 2\n", "'a' has 2 numbers, not 999999999"),
        ("2 2\na 1 2\n\nb 3\n", r"line 4 \(row 2\): 'b' has 1 numbers, not 2"),
        ("a 1\nb 3 4\nc 5 6\n", r"line 1 \(row 1\): 'a' has 1 numbers, not 2"),
        ("2 2\na 1 2\nb 0.5 3 4\n", r"row 2\): 'b' has 3 numbers, not 2"),
        ("2 2\na 1 2 3\nb 4 5 6\n", "more numbers than the header's 2"),
        ("2 2\na 1 2\nb 3 -", r"row 2\): 'b' has '-'"),
        *[
            (f"2 2\na 1 2\nb {bad} 4\n", rf"row 2\): 'b' has '{bad}' where a finite number")
            for bad in ("nan", "-inf", "1e39", "0,5", "1_0")
        ],
        (ROWS.replace("\n", "\r"), "CR alone"),
        ("3 2\r" + ROWS.replace("\n", "\r"), "CR alone"),
    ],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(vsm.DataError, match=rf"vectors\.txt.*{message}"):
        load(text)


def test_lines_are_counted_across_blocks(load, tmp_path, monkeypatch):
    random_vectors(300).save(tmp_path / "whole.vec")
    text = (tmp_path / "whole.vec").read_text().replace("k250 ", "k250\n")
    monkeypatch.setattr("vsmcore._files.reading.BLOCK_BYTES", 1000)
    with pytest.raises(vsm.DataError, match=r"line 252 \(row 251\)"):
        load(text)


@pytest.mark.parametrize(("format", "header"), [(None, "3 2\n"), ("glove", "")])
def test_what_is_written(tmp_path, format, header):
    vsm.Vectors(KEYS, MATRIX).save(tmp_path / "out.txt", format=format)
    assert (tmp_path / "out.txt").read_bytes() == (header + ROWS).encode()


@pytest.mark.parametrize("key", [" ", ""])
@pytest.mark.parametrize("header", ["3 2\n", ""])
@pytest.mark.parametrize("row", range(3))
def test_a_blank_key_loads_with_a_warning(tmp_path, key, header, row):
    keys = ["a", "b"]
    keys.insert(row, key)
    rows = "".join(f"{one} {number} 0.5\n" for number, one in enumerate(keys))
    (tmp_path / "v.txt").write_text(header + rows)
    with pytest.warns(UserWarning, match=f"line {row + 1 + len(header[:1])}: a row's key is blank"):
        vectors = vsm.load(tmp_path / "v.txt")
    assert vectors.keys == keys
    assert vectors.matrix.tolist() == [[0, 0.5], [1, 0.5], [2, 0.5]]


@pytest.mark.parametrize("text", ["2 2\n a 1 2\n 3 4\n", "2 2\na 1 2\n3 4\n", "2 2\na 1 2\n  4\n"])
def test_a_short_row_is_not_taken_for_a_blank_key(tmp_path, text):
    (tmp_path / "v.txt").write_text(text)
    with pytest.raises(vsm.DataError, match=r"line 3 .* numbers, not 2"):
        vsm.load(tmp_path / "v.txt")


def test_a_sparse_file_whose_lines_end_in_cr_is_named(tmp_path):
    (tmp_path / "m.sm").write_bytes(b"cat purr 1\rdog bark 2\r")
    with pytest.raises(vsm.DataError, match="line 1: lines end in CR alone"):
        vsm.load(tmp_path / "m.sm")
