import csv
import functools
import gzip
import http.server
import io
import json
import sys
import threading

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsmcore import Corpus, DataError, Error, NgramLM, SettingError, read_labelled
from vsmcore.text.delimited import delimiter_of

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
        ("a.jsonl", '{"text": NaN}\n{"text": "a"}\n'),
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
        ("a.csv", 'id,"Ref, old"\n1,a\n', """it has 'id, "Ref, old"'"""),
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
        ("a.jsonl", '{"text": ["a", 1]}', "line 1: .*all strings or all integers"),
        ("a.jsonl", '{"text": [["a"]]}', "line 1: .*all strings or all integers"),
        ("a.jsonl", '{"text": ["\\ud83d"]}', "line 1: .*surrogate"),
        ("a.jsonl", '{"text": "\\ud83d"}', "line 1: .*surrogate"),
        ("a.parquet", CSV, "not a whole Parquet file"),
    ],
)
def test_faults_are_named(write, name, contents, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        read(write(name, contents))


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "a.jsonl.gz", "a.parquet"])
def test_a_table_is_not_read_as_plain_text(write, name):
    with pytest.raises(SettingError, match=r"--column .* --format lines"):
        Corpus.from_text(write(name, CSV))


@pytest.mark.parametrize(
    ("name", "contents", "options", "expected"),
    [
        ("train.csv", "well, fine\nso\n", {"format": "lines"}, [["well,", "fine"], ["so"]]),
        ("a.conllu", "a b\n", {"format": "lines"}, [["a", "b"]]),
        ("a.txt", "1\tHi\t_\t_\t_\t_\t0\troot\n", {"format": "conllu"}, [["Hi"]]),
        ("a.json", CSV, {"format": "csv", "column": "text"}, SENTENCES),
        ("a.csv", JSONL, {"format": "jsonl", "column": "text"}, SENTENCES),
        ("a.txt", "a,b\nc,d\n", {"format": "tsv", "column": 1}, [["a,b"], ["c,d"]]),
        ("a.txt", "a,b\tc\n", {"format": "csv", "column": 2}, [["b", "c"]]),
    ],
)
def test_a_named_format_overrides_the_suffix(write, name, contents, options, expected):
    assert list(Corpus.from_text(write(name, contents), **options)) == expected


@pytest.mark.parametrize("tokens", [["new york", "is"], [100, 200]])
@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_list_columns_are_tokens(write, name, tokens):
    cells = [None] * 5000 + [tokens, [], tokens[::-1]]
    sentences = [cell or [] for cell in cells]
    write("a.jsonl", "\n".join(json.dumps({"text": cell}) for cell in cells))
    pyarrow.parquet.write_table(pyarrow.table({"text": cells}), "a.parquet")
    assert read(name) == sentences
    lm = NgramLM(order=2, smoothing="witten-bell").fit(name, column="text")
    assert lm.vocabulary.keys == tokens
    assert lm.perplexity(name, column="text") == pytest.approx(lm.perplexity(sentences))


def test_files_of_words_and_of_integers_do_not_mix(write):
    paths = [write("a.jsonl", '{"text": [1]}'), write("b.jsonl", '{"text": "a"}')]
    for order in (paths, paths[::-1]):
        with pytest.raises(DataError, match="all strings or all integers"):
            read(order)


def test_plain_lines_have_no_column(write):
    with pytest.raises(SettingError, match="only one of format and column"):
        read(write("a.csv", CSV), format="lines")


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("a, b, c\t1\nd, e, f\t2", "\t"),
        ("Ratings, 2002\na;b;1,5\nc;d;2,5", ";"),
        ('1,"a;b"\n2,"c|d|e"\n3,f', ","),
        ("a | b | c\nd, e | f | g", "|"),
        ("review 1,0\nreview 2,1", ","),
        ("a b\nc, d\ne f", None),
        ("", None),
    ],
)
def test_the_delimiter(text, delimiter):
    assert delimiter_of(text.splitlines()) == delimiter


@pytest.mark.parametrize("cell", ["['a', 'b']", '[""a"", ""b""]', "['a' 'b']", "[1, 2]"])
def test_a_printed_list_draws_one_warning(write, cell):
    path = write("a.csv", "id,text\n0,\n" + f'1,"{cell}"\n' * 3)
    with pytest.warns(UserWarning, match="line 3: 'text' holds a list that was printed") as caught:
        read(path)
    assert len(caught) == 1


def test_a_printed_list_in_memory():
    with pytest.warns(UserWarning, match="the first text holds a list that was printed"):
        Corpus.from_tokens(["['a', 'b']"])


def test_brackets_in_prose_draw_no_warning(write):
    assert read(write("a.csv", "text\n[deleted]\n")) == [["[deleted]"]]


@pytest.fixture
def server(tmp_path):
    """The address at which `tmp_path` is served."""

    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    handler = functools.partial(Quiet, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def test_json_lines_over_http(write, server):
    write("a.jsonl", JSONL)
    assert read(f"{server}/a.jsonl?download=1") == SENTENCES
    with pytest.raises(SettingError, match="is a table"):
        Corpus.from_text(f"{server}/a.jsonl?download=1")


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

    @pytest.mark.parametrize("query", ["", "?download=1"])
    def test_over_http(self, parquet, server, query):
        parquet(text=["a b"])
        assert read(f"{server}/a.parquet{query}") == [["a", "b"]]

    def test_on_standard_input(self, parquet, monkeypatch):
        contents = parquet(text=["a b"]).read_bytes()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(contents)))
        assert read("-", format="parquet") == [["a", "b"]]

    @pytest.mark.parametrize("name", ["df.parquet.gzip", "df.parquet.gz", "df.snappy.parquet"])
    def test_a_codec_in_the_name(self, tmp_path, name):
        table = pyarrow.table({"text": ["a b"]})
        pyarrow.parquet.write_table(table, tmp_path / name, compression="gzip")
        assert read(tmp_path / name) == [["a", "b"]]

    @pytest.mark.parametrize("source", ["_out", "_out/*"])
    def test_a_folder_as_spark_leaves_it(self, write, source):
        table = pyarrow.table({"text": ["a", "b", "c"], "label": ["x y", "z", "z"]})
        pyarrow.parquet.write_to_dataset(table, "_out", partition_cols=["label"])
        pyarrow.parquet.write_metadata(table.schema, "_out/_common_metadata")
        write("_out/_SUCCESS", "")
        write("_out/_temporary/part-0.parquet", "half a file")
        assert read(source) == [["a"], ["b"], ["c"]]
        assert read_labelled(source) == (["a", "b", "c"], ["x y", "z", "z"])

    def test_without_pyarrow(self, parquet, monkeypatch):
        path = parquet(text=["a"])
        monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
        with pytest.raises(Error, match="vsmcore\\[parquet\\]"):
            read(path)
