import csv
import gzip
import io
import sys

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsmcore import Corpus, DataError, Error, SettingError

SENTENCES = [["the", "cat"], ["café,", '"big"', "dog"]]
CSV = 'id,text,n\n1,the cat,5\n2,"café, ""big"" dog",6\n'
TSV = 'id\ttext\tn\n1\tthe cat\t5\n2\tcafé, "big" dog\t6\n'
QUOTED_TSV = 'id\ttext\tn\n1\tthe cat\t5\n2\t"café, ""big"" dog"\t6\n'
JSONL = '{"id": 1, "text": "the\\ncat"}\n\n{"text": "caf\\u00e9, \\"big\\" dog"}\n'
SAME_TABLE = {
    "clean.csv": CSV,
    "clean.tsv": TSV,
    "clean.jsonl": JSONL,
    "quoted.tsv": QUOTED_TSV,
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "csv-without-suffix": CSV,
    "jsonl-without-suffix": JSONL,
    "tabs.csv": TSV,
    "semicolons.csv": 'id;text\n1;the cat\n2;café, "big" dog\n',
    "bars.csv": 'id|text\n1|the cat\n2|café, "big" dog',
    "windows.csv": "\ufeff" + CSV.replace("\n", "\r\n"),
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n"),
    "mac.csv": CSV.replace("\n", "\r"),
    "title.csv": "Reviews,,\nMay, 2020\n\n" + CSV,
    "two-row-header.csv": "Details,,Values\n" + CSV,
    "capitals.csv": CSV.replace("id,text,n", "ID,Text,N"),
    "exact-name-wins.csv": CSV.replace("id,", "Text,"),
    "padded.csv": CSV.replace("id,text,n", "id , text , n").replace("2,", "2, "),
    "unnamed-index.tsv": TSV.removeprefix("id"),
    "braces.csv": CSV.replace("id", "{id}"),
    "blank-lines.csv": CSV.replace("\n", "\n\n"),
    "blank-lines.tsv": TSV.replace("\n", "\n\n"),
    "trailing.csv": CSV.replace("\n", ",\n"),
    "trailing.tsv": QUOTED_TSV.replace("\n", "\t\n"),
    "trailing-in-header.csv": CSV.replace("n\n", "n,\n"),
    "joined.csv": CSV.replace("5\n", "5\nid,text,n\n"),
    "line-break.csv": CSV.replace("the cat", '"the\r\ncat"'),
    "line-break.tsv": TSV.replace("the cat", '"the\ncat"'),
    "lone.csv": 'text\nthe cat\n"café, ""big"" dog"\n',
    "lone-unquoted.csv": 'text\nthe\tcat\ncafé, "big" dog\n',
}


def read(path, **options):
    return list(Corpus.from_text(path, column="text", **options))


@pytest.mark.parametrize("name", SAME_TABLE)
def test_same_as_the_clean_table(write, name):
    assert read(write(name, SAME_TABLE[name])) == SENTENCES


def test_excel_unicode_text(write):
    assert read(write("a.txt", QUOTED_TSV.encode("utf-16")), encoding="utf-16") == SENTENCES


def test_a_table_on_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CSV.encode())))
    assert read("-") == SENTENCES


@pytest.mark.parametrize("row", ["{}\n", "1\t{}\n", "{}\t1\n"])
def test_stray_quotes_in_tsv_are_characters(write, row):
    texts = ['"Hi" he said', '"never closed', "plain", '5" nail']
    path = write("a.tsv", "".join(row.format(text) for text in ["text", *texts]))
    assert read(path) == [text.split() for text in texts]


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.csv", "id,text\n1,\n2,a\n"),
        ("a.csv", "text\n\na\n"),
        ("a.jsonl", '{"text": null}\n{"text": "a"}\n'),
    ],
)
def test_an_empty_cell_keeps_its_place(write, name, contents):
    assert read(write(name, contents)) == [[], ["a"]]


def test_no_field_is_too_long(write):
    limit = csv.field_size_limit()
    assert read(write("a.csv", f'id,text\n1,"{"a " * limit}"\n')) == [["a"] * limit]
    assert csv.field_size_limit() == limit


@given(
    texts=st.lists(st.text('ab ,;|"\n\r', max_size=12), max_size=5),
    delimiter=st.sampled_from(",;|\t"),
)
def test_what_the_csv_module_writes(tmp_path_factory, texts, delimiter):
    texts = [*texts, "end"]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with open(path, "w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert read(path) == [text.split() for text in texts]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.csv", "id,texts\n1,a\n", "no column 'text'; it has 'id, texts'; did you mean 'texts'"),
        (
            "a.csv",
            "id,body,type\n1,a,text\n2,b,image\n",
            "no column 'text'; it has 'id, body, type'",
        ),
        ("a.csv", ",body,type\n1,a,text\n2,b,image\n", "no column 'text'"),
        ("a.csv", "text,text\na,b\n", "more than one column"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,c, d\n', "line 4: 3 fields, but the header has 2"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: .*check the row's quotes"),
        ("a.tsv", "Title\nid\ttext\n1\n", "line 3: 1 fields"),
        ("a.csv", "id,text\n1,café\n".encode("latin-1"), "line 2: .*--encoding"),
        ("a.csv", "id,text\n", "is empty"),
        ("a.csv", "", "is empty"),
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: not a JSON object"),
        ("a.json", '[{"text": "a"}]', "line 1: not a JSON object"),
        ("a.jsonl", '{"text": "a"}\n{"id": 2}', "line 2 has no column 'text'; it has 'id'"),
        ("a.jsonl", '{"text": 7}', "line 1: 'text' holds int"),
        ("a.jsonl", '{"text": ["a"]}', "holds list.*from_tokens"),
        ("a.jsonl", '{"text": "\\ud83d"}', "line 1: .*surrogate"),
        ("a.parquet", CSV, "not a whole Parquet file"),
    ],
)
def test_faults_are_named(write, name, contents, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        read(write(name, contents))


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.jsonl.gz", "a.parquet"])
def test_a_table_is_not_read_as_plain_text(write, name):
    with pytest.raises(SettingError, match="--column"):
        Corpus.from_text(write(name, CSV))


class TestParquet:
    @pytest.fixture
    def parquet(self, tmp_path):
        def parquet(**columns):
            path = tmp_path / "a.parquet"
            pyarrow.parquet.write_table(pyarrow.table(columns), path, row_group_size=3000)
            return path

        return parquet

    @pytest.mark.parametrize(
        "form", [pyarrow.array, lambda a: pyarrow.array(a).dictionary_encode()]
    )
    def test_every_row_is_a_sentence(self, parquet, form):
        path = parquet(id=range(6000), text=form(["the\ncat", None, "é"] * 2000))
        assert read(path) == [["the", "cat"], [], ["é"]] * 2000

    @pytest.mark.parametrize(
        ("columns", "message"),
        [({"body": ["a"]}, "it has 'body'"), ({"text": [None, 1.5]}, "row 2: 'text' holds float")],
    )
    def test_faults_are_named(self, parquet, columns, message):
        with pytest.raises(DataError, match=message):
            read(parquet(**columns))

    def test_without_pyarrow(self, parquet, monkeypatch):
        path = parquet(text=["a"])
        monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
        with pytest.raises(Error, match="vsmcore\\[parquet\\]"):
            read(path)
