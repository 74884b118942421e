import collections
import gzip
import json

import pandas as pd
import pyarrow.parquet
import pytest

import vsmcore as vsm
from vsmcore.text.labelled import LabelledOptions, read_texts

CLEAN = ["so good, really", 'a "dull" café', "fine"], ["pos", "neg", "pos"]
CSV = 'text,label\n"so good, really",pos\n"a ""dull"" café",neg\nfine,pos\n'
SPREADSHEET = (
    '\ufeffId;Text;Label;\r\n1;"so good,\r\nreally";pos ;\r\n;;;\r\n\r\n'
    '2;"a ""dull"" café";neg;\r\n3;fine;pos;\r\n;;;\r\n'
)
HEADERLESS = 'pos\tso good, really\nneg\ta "dull" café\npos\tfine'
FASTTEXT = '__label__pos so good, really\n\na "dull" café __label__neg\n__label__pos\tfine\n'
JSON = "".join(
    f'{{"label": "{b}", "text": "{a.replace(chr(34), chr(92) + chr(34))}"}}\n'
    for a, b in zip(*CLEAN, strict=True)
)


@pytest.fixture
def read(tmp_path):
    def read(name, text, **options):
        (tmp_path / name).write_bytes(text.encode())
        texts, labels = vsm.read_labelled(tmp_path / name, **options)
        return [" ".join(str(text).split()) for text in texts], labels

    return read


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.csv", CSV, {}),
        ("a.csv", CSV, {"column": 1, "label_column": "label"}),
        ("a.csv", CSV, {"column": 1, "label_column": 2, "header": True}),
        ("a.csv", SPREADSHEET, {}),
        ("a.csv", SPREADSHEET, {"column": 2, "label_column": 3, "header": True}),
        ("a.txt", HEADERLESS, {"column": "2", "label_column": "1"}),
        ("a.jsonl", JSON, {}),
        ("a.jsonl", JSON, {"column": 2, "label_column": 1, "header": True}),
        ("a.txt", JSON, {"format": "jsonl"}),
        ("a.txt", CSV, {"format": "csv"}),
        ("a.txt", CSV, {"format": "table"}),
        ("a.txt", CSV, {"label_column": "label"}),
        ("a.csv", FASTTEXT, {"format": "fasttext"}),
        ("a.jsonl", JSON, {"column": 2, "label_column": 1}),
        ("a.txt", FASTTEXT, {}),
        ("a.txt", "\ufeff" + FASTTEXT.replace("\n", "\r\n"), {}),
        ("a.txt", FASTTEXT.replace("\n", "\r"), {}),
    ],
)
def test_each_form_gives_the_same(read, name, text, options):
    assert read(name, text, **options) == CLEAN


def test_parquet_keeps_the_kind_of_its_labels(tmp_path):
    table = pyarrow.table({"label": [1, 0, 1], "text": CLEAN[0]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert vsm.read_labelled(tmp_path / "a.parquet") == (CLEAN[0], [1, 0, 1])


def test_a_header_above_numbered_columns_is_noticed(read):
    with pytest.warns(UserWarning, match="line 1 is taken for a header"):
        assert read("a.csv", CSV, column=1, label_column=2) == CLEAN
    assert read("a.csv", CSV, column=1, label_column=2, header=False)[1][0] == "label"


def test_trec(read):
    text = "LOC:city Where is it ?\nNUM:date When ?\n"
    assert read("a", text) == (["Where is it ?", "When ?"], ["LOC", "NUM"])
    assert read("a", text, format="trec-fine")[1] == ["LOC:city", "NUM:date"]


def test_texts_with_no_label_can_be_left_out_or_given_one(read):
    text = CSV + "bare,\nblank, \n"
    assert read("a.csv", text, relabel="=") == CLEAN
    assert read("a.txt", FASTTEXT + "bare\n", relabel={"": None}) == CLEAN
    assert read("a.csv", text, relabel="=other")[1] == [*CLEAN[1], "other", "other"]


def test_relabelling_reaches_every_node(read):
    text, names = (
        "(4 (2 so) (3 good))\n(2 (2 a) (2 b))\n\n(0 bad)",
        {0: "neg", 2: None, 3: "pos", 4: "pos"},
    )
    assert read("a", text, relabel=names) == (["(pos so (pos good))", "(neg bad)"], ["pos", "neg"])
    assert read("a", text, relabel="2=, 4=good")[1] == ["good", "0"]


@pytest.mark.parametrize(
    ("names", "texts"),
    [
        (["neg.txt", "pos.txt"], ["a", "b", "a", "b"]),
        (["my-reviews.neg.gz", "my-reviews.pos"], ["a", "b", "a", "b"]),
        (["neg/all.txt", "pos/all.txt"], ["a", "b", "a", "b"]),
        (["neg/1.txt", "neg/2.txt", "pos/1.txt", "pos/2.txt"], ["a b"] * 4),
    ],
)
def test_a_file_or_a_folder_for_each_class(tmp_path, names, texts):
    for path in (tmp_path / name for name in names):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(b"a\n\nb") if path.suffix == ".gz" else b"a\r\nb\r\n")
    assert vsm.read_labelled(tmp_path) == (texts, ["neg", "neg", "pos", "pos"])


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.csv", "review,stars\ngood,5\n", {}, "no column 'text'; it has 'review, stars'"),
        ("a.csv", "text,labels\ngood,5\n", {}, "it has 'text, labels'; did you mean 'labels'"),
        ("a.csv", "good,5\n", {"column": 1, "label_column": 3}, "its columns are 1 to 2"),
        ("a.csv", CSV + '"two\nlines",pos\nbare,\n', {}, "line 7: the label is empty"),
        ("a.csv", CSV + "one, two,pos\n", {}, "line 5: 3 fields"),
        ("a.csv", "text,label\n", {}, "no labelled texts"),
        ("a.jsonl", '{"text": "a", "label": [[1]]}', {}, "line 1: the label is a list"),
        ("a.txt", FASTTEXT + "bare\n", {}, "line 5: the label is empty"),
        ("a.txt", "LOC:city Where\nWhen\n", {"format": "trec"}, "line 2: expected a label"),
        ("a.txt", "(1 a)\n(1 (2 a) (3 b)\n(1 c)\n", {}, "line 2: unbalanced brackets"),
        ("a.txt", "__label__a,one two\n__label__b,three\n", {}, "line 1: .*'a,one' runs into"),
        ("a.txt", "__label__a\xa0one two\n__label__a\xa0three\n", {}, "line 1: .* runs into"),
        ("a.txt", "__label__a天气\n__label__b很好\n", {}, "line 1: .* runs into"),
        ("a.csv", "well, it is 5 o'clock!\n", {}, "no column 'text'.*--format lines"),
        ("a.txt", "plain words\n", {}, "no labels that can be recognised"),
        ("a.txt", "", {}, "no labelled texts"),
    ],
)
def test_errors_name_the_place_and_the_cause(read, name, text, options, message):
    with pytest.raises(vsm.DataError, match=message):
        read(name, text, **options)


@pytest.mark.parametrize("label", ["Pos", "pos.", "\uff50\uff4f\uff53"])
def test_labels_that_differ_only_in_spelling(read, label):
    with pytest.warns(UserWarning, match=f"line 5: the labels '{label}' and 'pos' are different"):
        assert read("a.txt", FASTTEXT + f"__label__{label} nice\n")[1] == [*CLEAN[1], label]


def test_one_label_that_runs_into_its_text(read):
    with pytest.warns(UserWarning, match="line 5: the label 'neg,so' runs into its text"):
        read("a.txt", FASTTEXT + "__label__neg,so dull\n")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("text,label\na,1\nb,1\nc,5\nd,5\nTotal,12\n", "line 6 is the only row of the class '12'"),
        ("text,label\nwords,stars\na,1\nb,1\nc,5\nd,5\n", "line 2 is .* 'stars'; .* units"),
    ],
)
def test_a_row_of_totals_or_units(read, text, warning):
    with pytest.warns(UserWarning, match=warning):
        read("a.csv", text)
    assert read("a.csv", text, relabel="12=,stars=") == (list("abcd"), list("1155"))


@pytest.mark.parametrize("texts", [[["new york", "is"], [], ["big"]], [[7, 8], [9], [7]]])
def test_list_columns_are_tokens(write, texts):
    records = [{"text": text, "label": "ab"[n % 2]} for n, text in enumerate(texts)]
    write("a.jsonl", "\n".join(map(json.dumps, records)))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        assert vsm.read_labelled(name) == (texts, ["a", "b", "a"])
        assert read_texts(name, LabelledOptions()) == texts


@pytest.mark.parametrize("name", ["{part}/{label}.txt", "{label}/{part}.txt"])
def test_parts_and_classes_in_one_tree_are_ambiguous(write, name):
    for part in ("train", "test"):
        for label in ("pos", "neg"):
            write("data/" + name.format(part=part, label=label), "a\nb\n")
    with pytest.raises(vsm.DataError, match=r"name the files of one folder.*--format folders"):
        vsm.read_labelled("data")
    texts, labels = vsm.read_labelled("data", format="folders")
    assert (texts, len(set(labels))) == (["a b"] * 4, 2)
    one_part = "data/" + name.format(part="train", label="*")
    assert vsm.read_labelled(one_part) == (list("abab"), ["neg", "neg", "pos", "pos"])


@pytest.mark.parametrize(
    ("names", "format"),
    [
        (["train.txt", "test.txt"], "lines"),
        (["train/0.txt", "train/1.txt", "test/0.txt"], "folders"),
    ],
)
def test_parts_of_a_data_set_are_not_taken_for_classes(write, names, format):
    paths = [write(name, "a\nb\n") for name in names]
    with pytest.raises(vsm.DataError, match=f"'test' and 'train' the classes.*--format {format}"):
        vsm.read_labelled(paths)
    assert set(vsm.read_labelled(paths, format=format)[1]) == {"train", "test"}


def test_files_for_classes_that_look_like_something_else(write):
    paths = [write("bad.csv", "ERROR:disk full\n"), write("good.csv", "well, fine\n")]
    expected = ["ERROR:disk full", "well, fine"], ["bad", "good"]
    assert vsm.read_labelled(paths, format="lines") == expected


@pytest.mark.parametrize("classes", [None, (), {"pos", "no"}])
@pytest.mark.parametrize(
    "lines",
    [
        ["ERROR:disk full", "WARN:fan slow"],
        ["(no subject)", "hello there", "", "bye :)"],
        ["(no subject)", "(no subject)"],
        ["a,b\rc", "d"],
        ["Hello, world", "Well, then"],
    ],
)
def test_plain_lines_stay_whole(write, lines, classes):
    assert read_texts(write("a.txt", "\n".join(lines)), LabelledOptions(), classes) == lines


@pytest.mark.parametrize(
    ("line", "format", "label", "text"),
    [
        ("LOC:city Where ?", "trec", "LOC", "Where ?"),
        ("LOC:city Where ?", "trec", "LOC:city", "Where ?"),
        ("__label__pos so good", "fasttext", "pos", "so good"),
        ("(3 (2 so) (3 good))", "trees", "3", vsm.Tree("(3 (2 so) (3 good))")),
    ],
)
def test_a_label_goes_if_it_is_a_class_or_the_format_is_named(write, line, format, label, text):
    path = write("a.txt", line)
    assert read_texts(path, LabelledOptions(), {label}) == [text]
    assert read_texts(path, LabelledOptions(format=format), ()) == [text]
    assert read_texts(path, LabelledOptions()) == [text]  # Text to train on.
    assert read_texts(path, LabelledOptions(format="lines"), {label}) == [line]
    with pytest.warns(UserWarning, match=f"--format {format} or --format lines"):
        assert read_texts(path, LabelledOptions(), {"other"}) == [line]


@pytest.mark.parametrize(
    "text", ["id,text\n", "nr;Satz\n1;Hallo\n", ",body\n0,hi\n", '{"body": "hi"}\n', "text\nhi\n"]
)
def test_a_table_with_no_column_draws_a_warning(write, text):
    with pytest.warns(UserWarning, match="starts like a table.*--column"):
        assert read_texts(write("a.txt", text), LabelledOptions(), ()) == text.splitlines()
    assert read_texts("a.txt", LabelledOptions(format="lines"), ()) == text.splitlines()


def test_the_published_files(real_data):
    def counts(name, **options):
        labels = vsm.read_labelled(real_data / "classification" / name, **options)[1]
        return collections.Counter(labels)

    assert counts("sst/dev.txt.gz").total() == 1101
    assert counts("sst/dev.txt.gz", relabel="2=").total() == 872
    assert counts("rt-polarity", encoding="cp1252") == {"neg": 5331, "pos": 5331}
    tweets = "sentiment140/testdata.manual.2009.06.14.csv"
    assert counts(tweets, column=6, label_column=1) == {"0": 177, "2": 139, "4": 182}
    assert counts("trec/train_5500.label.gz", encoding="latin-1").total() == 5452
    with pytest.raises(vsm.DataError, match=r"line 66: .* --encoding"):
        counts("trec/train_5500.label.gz")


@pytest.mark.parametrize("both", ["[0, 1]", "0,1"])
def test_labels_that_look_like_lists_get_a_warning(tmp_path, both):
    (path := tmp_path / "a.tsv").write_text("text\tlabel\n" + f"a\t0\nb\t1\nc\t{both}\n" * 2)
    with pytest.warns(UserWarning, match="line 4: .* looks like a list of labels"):
        vsm.read_labelled(path)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_gap_in_a_column_of_labels_is_no_class(dtype):
    with pytest.raises(vsm.DataError, match="text 2: the label is empty"):
        vsm.LinearClassifier().fit(CLEAN[0], pd.Series(["pos", None, "neg"], dtype=dtype))


def test_an_unknown_encoding_is_named_before_the_format_is_detected(tmp_path):
    (tmp_path / "train.txt").write_text(FASTTEXT, encoding="utf-8")
    with pytest.raises(vsm.SettingError, match="not a known text encoding"):
        vsm.LinearClassifier().fit(tmp_path / "train.txt", encoding="utf-9")
