import struct

import pytest

import vsmcore as vsm
from tests.vectors.examples import assert_same

# The bytes of this number are a space, LF, CR and a space.
(SPACES,) = struct.unpack("<f", b" \n\r ")
KEYS, MATRIX = ["cat", "café"], [[SPACES, -1], [2.25, SPACES]]


def binary(keys=(b"cat", b"caf\xc3\xa9"), matrix=MATRIX, header=b"2 2\n", ending=b"\n"):
    rows = zip(keys, matrix, strict=True)
    return header + b"".join(key + b" " + struct.pack("<2f", *row) + ending for key, row in rows)


@pytest.mark.parametrize("name", ["vectors.bin", "misnamed.txt", "no-suffix"])
@pytest.mark.parametrize("ending", [b"\n", b""])
def test_rows_may_or_may_not_end_in_a_newline(load, name, ending):
    assert_same(load(binary(ending=ending), name), KEYS, MATRIX)


def test_text_misnamed_as_binary(load):
    assert_same(load("1 2\ncat 0.5 0.25\n", "misnamed.bin"), ["cat"], [[0.5, 0.25]])


def test_limit_stops_before_a_fault(load):
    assert_same(load(binary()[:-4], "v.bin", limit=1), KEYS[:1], MATRIX[:1])


def test_a_key_cut_inside_a_character(load):
    contents = binary(keys=[b"cat", b"caf\xc3"])
    with pytest.raises(vsm.DataError, match=r"row 2: .*errors='replace'"):
        load(contents, "v.bin")
    assert_same(load(contents, "v.bin", errors="replace"), ["cat", "caf\ufffd"], MATRIX)
    assert_same(load(contents, "v.bin", errors="ignore"), ["cat", "caf"], MATRIX)
    assert_same(load(contents, "v.bin", encoding="latin-1"), ["cat", "cafÃ"], MATRIX)


def test_a_repeated_key_keeps_its_first_vector(load):
    with pytest.warns(UserWarning, match="repeat a key"):
        assert_same(load(binary(keys=[b"cat", b"cat"]), "v.bin"), ["cat"], MATRIX[:1])


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (binary(header=b"3 2\n"), "promises 3 rows, but there are 2"),
        (binary(header=b"1 2\n"), "promises 1 rows, but there are 2"),
        (binary(header=b"1000000000000 2\n"), "promises 1,000,000,000,000 rows"),
        (binary(header=b"2 999999999\n"), "cut short in row 1"),
        (binary()[:-2], "cut short in row 2"),
        (binary(matrix=[[0, 1], [float("nan"), 1]]), "row 2: 'café' has NaN"),
    ],
)
def test_faults_are_named(load, contents, message):
    with pytest.raises(vsm.DataError, match=rf"v\.bin.*{message}"):
        load(contents, "v.bin")


def test_no_shortened_file_loads(load):
    whole = binary(ending=b"")
    for size in range(len(b"2 2"), len(whole)):
        with pytest.raises(vsm.DataError):
            load(whole[:size], "v.bin")


def test_what_is_written(tmp_path):
    vsm.Vectors(KEYS, MATRIX).save(tmp_path / "out.bin")
    assert (tmp_path / "out.bin").read_bytes() == binary()
