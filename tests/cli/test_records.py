"""How predict, score and encode read what they answer, and what they print with each answer."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

import vsmcore as vsm
from tests.joint.examples import CPU, SEEN, parallel

TEXTS = ["so good", "so dull", "so so"]
LABELS = ["pos", "neg", "meh"]
IDS = ["a1", "b 2", "c3"]
TABLE = 'id,text,label\na1,so good,x\n"b\t2",so dull,\nc3,so so,z\n'


@pytest.fixture(scope="module")
def models():
    classifier = vsm.DCNN(widths=[3], maps=[4], dim=8, epochs=10, held_out=0, **CPU)
    lm = vsm.NgramLM(order=2, smoothing="witten-bell")
    return classifier.fit(TEXTS * 30, LABELS * 30), lm.fit(TEXTS)


@pytest.fixture(autouse=True)
def files(folder, models):
    models[0].save("c.vsm")
    models[1].save("lm.vsm")
    Path("new.csv").write_text(TABLE)
    Path("new.txt").write_text("\n".join(TEXTS))


def fields(text):
    return [line.split("\t") for line in text.splitlines()]


def objects(text):
    return list(map(json.loads, text.splitlines()))


def ask(process, line):
    process.stdin.write(line.encode())
    process.stdin.flush()
    return process.stdout.readline().decode()


@pytest.mark.parametrize("lines", [["ERROR:disk full", "good"], ["(no subject)", "so good", ""]])
def test_plain_lines_stay_whole(cli, models, lines):
    Path("a.txt").write_text("\n".join(lines) + "\n")
    rows = list(csv.reader(io.StringIO(cli.out("predict c.vsm a.txt --csv"))))
    assert [row[0] for row in rows[1:]] == lines
    expected = models[0].encode(lines)
    assert np.array_equal(np.loadtxt(io.StringIO(cli.out("encode c.vsm a.txt")), "f4"), expected)
    assert np.array_equal(models[0].encode(Path("a.txt")), expected)


def test_only_the_models_own_labels_are_dropped(cli, models):
    Path("a.txt").write_text("__label__pos so good\n__label__odd so dull\n")
    with pytest.warns(UserWarning, match="line 2 looks like the format 'fasttext'"):
        found = models[0].encode(Path("a.txt"))
    assert np.array_equal(found, models[0].encode(["so good", "__label__odd so dull"]))
    assert cli.out("predict c.vsm a.txt --format fasttext").split() == ["pos", "neg"]


def test_a_pipe_that_starts_with_brackets(start):
    process = start("predict c.vsm")
    assert ask(process, "(no subject)\n").strip() in LABELS
    assert ask(process, "so good\n") == "pos\n"


@pytest.mark.parametrize(
    ("options", "header", "row"),
    [
        ("--column text --keep id", "id,text\n", '{},"{}"\n\n'),
        ("--column text --keep id", "id\ttext\n", '{}\t"{}"\n'),
        ("--column 2 --keep 1", "", "{}\t{}\n"),
        ("--keep id", "", '{{"id": {}, "text": "{}"}}\n'),
    ],
)
def test_each_row_of_a_pipe_is_answered_as_it_arrives(start, options, header, row):
    process = start(f"predict c.vsm {options}")
    assert ask(process, header + row.format(1, "so good")) == "1\tpos\n"
    assert ask(process, row.format(2, "so dull")) == "2\tneg\n"


def test_score_answers_rows_as_they_arrive(start, models):
    process = start("score lm.vsm --column text")
    assert ask(process, "id,text\n1,so good\n") == f"{models[1].score('so good'):.6f}\n"


@pytest.mark.parametrize("command", ["predict c.vsm", "encode c.vsm", "score lm.vsm"])
def test_a_piped_table_with_no_column_draws_a_warning(start, command):
    out, err = start(command).communicate(TABLE.encode())
    assert len(out.splitlines()) == 4
    assert b"warning: standard input starts like a table" in err
    assert b"--column" in err


@pytest.mark.parametrize("command", ["predict c.vsm", "encode c.vsm", "score lm.vsm"])
def test_the_remedy_for_plain_lines_named_csv(cli, command):
    Path("lines.csv").write_text("\n".join(TEXTS))
    assert "--format lines" in cli.error(f"{command} lines.csv")
    assert cli.out(f"{command} lines.csv --format lines") == cli.out(f"{command} new.txt")


@pytest.mark.parametrize(
    "command",
    [
        "predict c.vsm",
        "predict c.vsm --probability --top 2",
        "encode c.vsm",
        "score lm.vsm",
        "score lm.vsm --per-token",
    ],
)
def test_kept_columns_come_before_the_same_answers(cli, command):
    kept = [["a1", "x"], ["b 2", ""], ["c3", "z"]]
    answers = fields(cli.out(f"{command} new.txt"))
    found = fields(cli.out(f"{command} new.csv --column text --keep id,label"))
    assert found == [[*values, *answer] for values, answer in zip(kept, answers, strict=True)]


@pytest.mark.parametrize("command", ["predict c.vsm", "encode c.vsm", "score lm.vsm"])
@pytest.mark.parametrize("name", ["new.jsonl", "new.parquet"])
def test_kept_values_have_their_types_in_json(cli, command, name):
    kept = [{"id": 2**60 + n, "label": ["x"] if n else None} for n in range(3)]
    records = [own | {"text": text.split()} for own, text in zip(kept, TEXTS, strict=True)]
    Path("new.jsonl").write_text("\n".join(map(json.dumps, records)))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "new.parquet")
    found = objects(cli.out(f"{command} {name} --column text --keep id,label --json"))
    assert [one.pop("kept") for one in found] == kept
    answers = [one.get("vector", one) for one in found]
    assert answers == objects(cli.out(f"{command} new.txt --json"))


def test_kept_columns_in_csv(cli):
    rows = list(csv.reader(io.StringIO(cli.out("predict c.vsm new.csv --keep id,label --csv"))))
    assert rows[0][:5] == ["id", "kept_label", "text", "label", "p(meh)"]
    assert rows[2][:4] == ["b\t2", "", "so dull", "neg"]


def test_kept_columns_follow_the_rows_of_a_matrix(cli, models):
    assert cli.out("encode c.vsm new.csv --keep id -o a.npy").splitlines() == IDS
    assert np.array_equal(np.load("a.npy"), models[0].encode(TEXTS))
    assert cli.json("encode c.vsm new.csv --keep id -o a.npy")["kept"][2] == {"id": "c3"}


def test_a_table_of_pairs(cli):
    sides = parallel(SEEN, "en", "de")
    model = vsm.BilingualModel(dim=8, epochs=1, **CPU).fit(sides)
    model.save("b.vsm")
    pairs = {language: lines[:2] for language, lines in sides.items()}
    rows = map(",".join, zip("éb", *pairs.values(), strict=True))
    Path("a.csv").write_text("\n".join(["id,en,de", *rows]), encoding="cp1252")
    assert "--encoding" in cli.error("score b.vsm a.csv --languages en,de")
    found = fields(cli.out("score b.vsm a.csv --languages en,de --keep id --encoding cp1252"))
    assert found == [
        [id, f"{score:.6f}"] for id, score in zip("éb", model.score(pairs), strict=True)
    ]


def test_top_labels_in_each_form(cli, models):
    probabilities = models[0].predict_proba(TEXTS[0])
    best = np.argsort(-probabilities)[:2]
    labels, values = models[0].classes_[best].tolist(), probabilities[best].round(6).tolist()
    line = "predict c.vsm new.txt --top 2"
    assert fields(cli.out(line))[0] == labels
    first = fields(cli.out(f"{line} --probability"))[0]
    assert (first[::2], first[1::2]) == (labels, [f"{value:.4f}" for value in values])
    record = objects(cli.out(f"{line} --json"))[0]
    assert (record["label"], list(record["probabilities"])) == ("pos", labels)
    header, row = list(csv.reader(io.StringIO(cli.out(f"{line} --csv"))))[:2]
    assert header == ["text", "label_1", "probability_1", "label_2", "probability_2"]
    assert (row[1::2], list(map(float, row[2::2]))) == (labels, pytest.approx(values, abs=2e-6))
    assert len(fields(cli.out("predict c.vsm new.txt --top 99"))[0]) == 3


def test_a_text_below_the_threshold_keeps_its_line(cli, models):
    highest = models[0].predict_proba(TEXTS).max(axis=1)
    line = f"predict c.vsm new.txt --top 3 --threshold {np.sort(highest)[:2].mean()}"
    expected = ["" if row == highest.argmin() else label for row, label in enumerate(LABELS)]
    assert cli.out(line).splitlines() == expected
    unsure = objects(cli.out(f"{line} --json"))[highest.argmin()]
    assert unsure == {"label": None, "probabilities": {}}
    assert set(map(len, csv.reader(io.StringIO(cli.out(f"{line} --csv"))))) == {7}


@pytest.mark.filterwarnings("default")
def test_filtering_text_that_the_model_cannot_read(cli):
    Path("a.txt").write_text("So, good!\nso dull.\n")
    assert cli("score lm.vsm new.txt --max-perplexity 1e9")[2] == ""
    status, out, err = cli("score lm.vsm a.txt --max-perplexity 2")
    assert (status, out) == (0, "")
    assert err.startswith("warning: 75% of the words are unknown")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict c.vsm new.csv --keep url", "no column 'url'"),
        ("predict c.vsm new.txt --keep id --format lines", "--keep needs a table"),
        ("score lm.vsm new.txt --keep id", "--keep needs a table"),
        ("score lm.vsm new.csv --column text --keep id --perplexity", "--keep does not apply"),
        ("predict c.vsm new.txt --tree --top 2", "do not apply"),
        ("encode c.vsm f.npy -o f.npy", "would replace the input f.npy"),
        ("encode c.vsm *.npy --images -o f.npy", "would replace the input"),
    ],
)
def test_errors(cli, line, message):
    np.save("f.npy", np.eye(2))
    assert message in cli.error(line)
    assert np.load("f.npy").tolist() == [[1, 0], [0, 1]]


def test_keep_may_be_repeated(cli):
    Path("rows.csv").write_text("id,text,language\n7,king,en\n")
    line = "encode royal.vec rows.csv --column text"
    assert cli.out(f"{line} --keep id --keep language").startswith("7\ten\t")


def test_commas_in_the_names_of_a_semicolon_file_are_explained(cli):
    Path("rows.csv").write_text("Review,id;Review,text\n7;king, queen, man\n8;woman\n")
    line = "encode royal.vec rows.csv --column"
    assert "if ';' separates the columns" in cli.error(f"{line} text")
    assert "needs double quotes" in cli.error(f"{line} Review,text --keep Review,id")
    assert cli.out(f'{line} Review,text --keep "Review,id"').startswith("7\t")


@pytest.mark.filterwarnings("default")
def test_a_repeated_row_is_saved_once(cli):
    Path("rows.csv").write_text("id,text\nA,king\nA,king\nB,woman\n")
    status, _, err = cli("encode royal.vec rows.csv --column text --keep id -o rows.vsm")
    assert status == 0
    assert err.startswith("warning: left out 1 of the rows")
    rows = vsm.load("rows.vsm")
    assert rows.keys == ["A", "B"]
    np.testing.assert_array_equal(rows.matrix, vsm.load("royal.vec")[["king", "woman"]])
