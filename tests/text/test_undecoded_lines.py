"""Lines that are checked natively and never decoded, beside those that Python decodes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm
from vsmcore._cpu import is_utf8_text
from vsmcore._decoding import decode_blocks, utf8_lines

EDGES = b"\0\n\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xf8\xff"
pieces = st.one_of(
    st.text(max_size=3).map(str.encode),
    st.lists(st.sampled_from(EDGES), max_size=4).map(bytes),
    st.sampled_from([b"\n", b"\xef\xbb\xbf", b"plain " * 6]),
)


def outcome(blocks):
    try:
        return list(blocks)
    except vsm.DataError as error:
        return str(error)


@pytest.mark.parametrize("lead", EDGES)
def test_the_check_is_pythons(lead):
    for second in EDGES:
        for n_more in range(3):
            text = bytes([lead, second]) + b"\x80" * n_more
            is_sound = b"\0" not in text and text.decode(errors="ignore").encode() == text
            assert is_utf8_text(text) == is_utf8_text(b"a" * 31 + text + b"a" * 40) == is_sound


@given(st.lists(pieces.filter(lambda piece: piece and b"\0" not in piece), max_size=8))
def test_the_text_or_the_error_is_that_of_decoding(blocks):
    wanted = outcome(decode_blocks(blocks, "text.txt", "utf-8"))
    found = outcome(utf8_lines(blocks, "text.txt", "utf-8"))
    if isinstance(wanted, str):
        assert found == wanted
    else:
        assert b"".join(found).decode() == "".join(wanted)


def test_words_that_differ_only_far_in_have_their_own_ids():
    words = ["x" * size + end for size in (7, 8, 10, 11, 16, 254, 300) for end in "ab"]
    lexicon = vsm.NgramLM(order=1, smoothing="witten-bell").fit([words])._lexicon
    ids = next(lexicon.blocks_in(" ".join([*words, "x" * 11 + "c", "x" * 255]).encode())).ids
    assert ids.tolist() == [*range(len(words)), lexicon.unknown, lexicon.unknown]
