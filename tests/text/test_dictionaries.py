import pytest

from vsmcore import DataError
from vsmcore.text.dictionaries import pairs_in

PAIRS = [["cat", "Katze"], ["summer", "été"]]


def rows(template, header=""):
    return header + "".join(template.format(*pair) + "\n" for pair in PAIRS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", rows("{} {}")),
        ("a.txt", rows("{}, {}")),
        ("a.txt", rows("{} | {}")),
        ("a.txt", rows("{}\t{}\t\r", "\ufeffEN\tDE\r\n")),
        ("a.txt", rows("{} {}", "source target\n\n")),
        ("a.csv", rows("{},{}", "en,de\n")),
        ("a.csv", rows("0,{},{},checked", "My words\n,en,de,Remarks\n")),
        ("a.csv", rows('"{}";"{}"\n;', "sep=;\nEnglish;German\n")),
    ],
)
def test_same_as_the_clean_file(write, name, text):
    assert pairs_in(write(name, text)) == PAIRS


def test_a_header_says_which_language_is_which(write):
    path = write("a.csv", rows("{1},{0}", "deu,eng\n"))
    assert pairs_in(path, languages=["eng", "deu"]) == PAIRS
    assert pairs_in(path, languages=["deu", "eng"]) == [pair[::-1] for pair in PAIRS]


@pytest.mark.parametrize("pair", ["de de", "english englisch", "word Wort", "new york\tNeuyork"])
def test_a_first_pair_that_is_no_header(write, pair):
    assert pairs_in(write("a.txt", pair)) == [list(pair.rsplit(maxsplit=1))]


def test_only_the_first_row_can_be_a_header(write):
    assert pairs_in(write("a.csv", rows("{},{}") + "it,es\n")) == [*PAIRS, ["it", "es"]]


def test_another_encoding(write):
    path = write("a.txt", rows("{} {}").encode("cp1252"))
    with pytest.raises(DataError, match=r"line 2: .*encoding="):
        pairs_in(path)
    assert pairs_in(path, "cp1252") == PAIRS


def test_a_row_of_three_words(write):
    with pytest.raises(DataError, match="line 3: expected two words, not 'a b c'"):
        pairs_in(write("a.txt", rows("{} {}") + "a b c\n"))
