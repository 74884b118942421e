import gzip
import json
import warnings

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsmcore as vsm
from vsmcore._files import reading
from vsmcore.text import spool
from vsmcore.text.labelled_corpus import labelled_corpus
from vsmcore.text.labels import NO_CLASS, Classes, labelled_data

TEXTS = ["so good", "a dull café", "", "fine"]
LABELS = [["a", "b"], ["c"], ["a"], ["b", "c"]]
LINES = (
    "__label__a __label__b so good\n\na dull __label__c café __label__c\n"
    "__label__a\n __label__b\tfine __label__c"
)
RECORDS = [{"text": text, "label": own} for text, own in zip(TEXTS, LABELS, strict=True)]


def contents(data):
    rows = np.split(data.targets.ids, data.targets.offsets[1:-1])
    return list(data.corpus), [[data.classes.labels[number] for number in row] for row in rows]


def read(source, labels=None, tokenizer=None, **options):
    return labelled_corpus(source, labels, tokenizer or vsm.Tokenizer(), options)


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.txt", LINES, {}),
        ("a.txt", "\ufeff\r\n" + LINES.replace("\n", "\r\n"), {}),
        ("a.txt", LINES.replace("\n", "\r"), {}),
        ("a.txt", LINES, {"encoding": "utf-16"}),
        ("a.txt", LINES.replace("__label__", "#"), {"label_prefix": "#"}),
        ("a.txt.gz", LINES, {}),
        ("a.csv", LINES, {"format": "fasttext"}),
        ("a.jsonl", "\n".join(map(json.dumps, RECORDS)), {}),
        (
            "a.tsv",
            "so good\ta,b\na dull café\tc\n\ta\nfine\tb, c,\n",
            {"column": 1, "label_column": 2, "label_separator": ","},
        ),
        (
            "a.csv",
            "text,label\nso good,\"['a', 'b']\"\na dull café,['c']\n,a\nfine,\"[b,c]\"\n",
            {"label_separator": ","},
        ),
    ],
)
def test_each_form_gives_the_same(tmp_path, name, text, options):
    data = text.encode(options.get("encoding", "utf-8"))
    (path := tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
    assert vsm.read_labelled(path, **options) == (TEXTS, LABELS)
    found = read(path, **options)
    assert contents(found) == ([text.split() for text in TEXTS], LABELS)
    assert found.classes.is_multilabel


def test_parquet_and_texts_with_no_label(tmp_path):
    table = pyarrow.table({"text": ["a", "b", "c"], "label": [[3, 17], [], [3]]})
    pyarrow.parquet.write_table(table, path := tmp_path / "a.parquet")
    assert contents(read(path))[1] == [[3, 17], [], [3]]
    assert vsm.read_labelled(path, relabel="3=") == (["a", "b"], [["17"], []])


def test_a_long_table_goes_to_disk_in_batches(write, monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)
    labels = [sorted({n % 7, n % 3}) if n % 5 else [] for n in range(9000)]
    records = (json.dumps({"text": [n % 10], "label": own[::-1]}) for n, own in enumerate(labels))
    texts, found = contents(read(write("a.jsonl", "\n".join(records))))
    assert (texts, found) == ([[str(n % 10)] for n in range(9000)], labels)


def test_labels_in_python():
    data = labelled_data(list("abcd"), [{"y", "x"}, "z", np.array(["x", "x"]), []], {})
    assert data.has_several_labels
    assert contents(read(*data))[1] == [["x", "y"], ["z"], ["x"], []]
    assert not labelled_data(list("ab"), [("x", "y"), ("z",)], {}).has_several_labels
    with pytest.raises(vsm.DataError, match="rows of 0 and 1"):
        read(list("ab"), [[0, 1, 1], [1, 0, 0]])
    with pytest.raises(vsm.DataError, match="no text has a label"):
        read(list("ab"), [[], []])


def test_one_label_a_line_in_several_files(write):
    paths = [write("a.txt", "__label__Z It's"), write("b.txt", "__label__A x__label__y\n")]
    found = read(paths, tokenizer=vsm.Tokenizer("punctuation", lowercase=True))
    assert contents(found) == ([["it", "'", "s"], ["x__label__y"]], [["Z"], ["A"]])
    assert (found.classes.labels, found.classes.is_multilabel) == (["A", "Z"], False)


def test_the_classes_of_other_data(write):
    found = labelled_corpus(write("a.txt", LINES), None, vsm.Tokenizer(), {}, classes=Classes("bc"))
    assert found.targets.ids.tolist() == [NO_CLASS, 0, 1, NO_CLASS, 0, 1]


def test_as_fasttext_takes_them(write):
    path = write("a.txt", "bare\n\n__label__a one\n")
    found = labelled_corpus(path, None, vsm.Tokenizer(), {"format": "fasttext"}, strict=False)
    assert contents(found) == ([["bare"], [], ["one"]], [[], [], ["a"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES + "\n\nbare\n", "line 7: the label is empty"),
        ("__label__a one\n__label__ b two\n", "a label is empty"),
        ("__label__a,one two\n__label__b,three\n", "'a,one' runs into its text"),
        ("__label__a天气\n__label__b很好\n", "runs into its text"),
        ("__label__a one\n__label__a two\n", "every text has the label 'a'"),
        ("\n", "no labelled texts"),
    ],
)
def test_errors(write, monkeypatch, text, message):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 16)
    with pytest.raises(vsm.DataError, match=message):
        read(write("a.txt", text), format="fasttext")


PIECES = ["__label__a ", " __label__é", "__label__", "b", "é", " ", "\t", "\r", "c\xa0c"]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6), max_size=5))
def test_the_native_reader_agrees_with_the_plain_one(tmp_path_factory, lines):
    text = "".join(
        f"{''.join(line)} __label__x{n % 2} w\n" for n, line in enumerate([*lines, [], []])
    )
    (path := tmp_path_factory.getbasetemp() / "lines.txt").write_bytes(text.encode())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            expected = contents(read(*vsm.read_labelled(path)))
        except vsm.DataError:
            with pytest.raises(vsm.DataError):
                read(path)
        else:
            assert contents(read(path)) == expected
