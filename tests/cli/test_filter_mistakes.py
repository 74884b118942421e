"""Mistakes in a command, and what earlier runs leave behind."""

import json
import signal
from pathlib import Path

import pyarrow.parquet
import pytest

import vsmcore as vsm
from tests.cli.test_filter import DOCUMENTS, TEXTS, kept, read, write
from tests.sentences.examples import reviews
from vsmcore import _files
from vsmcore.filtering import markers

shows_warnings = pytest.mark.filterwarnings("default::UserWarning")


@pytest.fixture(autouse=True)
def crawl(folder, monkeypatch):
    """Three shards, each of several batches, and a language model."""
    monkeypatch.setattr(_files.reading, "BLOCK_BYTES", 700)
    vsm.NgramLM(order=2, smoothing="witten-bell").fit(TEXTS[:30]).save("lm.vsm")
    for number, name in enumerate("abc"):
        rows = range(30 * number, 30 * number + 30)
        write(f"crawl/{name}.jsonl", [{"id": row, "text": DOCUMENTS[row]} for row in rows])


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("flag", ["", "--set-aside bad"])
@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("--where perplexty<90", "no field 'perplexty'; did you mean 'perplexity'?"),
        ("--column txt", "no field 'txt'; did you mean 'text'?"),
        ("--column perplexty", "no field 'perplexty'; it has 'id, text'"),
        ("--column id", "'id' is 0, not a string"),
        ("--where text<5", "not a number"),
    ],
)
def test_a_field_that_no_record_has_loses_nothing(cli, mistake, message, flag):
    with open("crawl/a.jsonl", "a") as shard:
        shard.write("not JSON\n")
    line = "filter crawl -o kept --model perplexity=lm.vsm"
    cli.out(f"{line} --set-aside bad")
    before = files()
    error = cli.error(f"{line} {mistake} {flag}")
    assert message in error
    assert "--set-aside" not in error
    assert files() == before


def test_rules_alone_need_no_text(cli):
    write("a.jsonl", [{"content": "a", "n": 1}, {"content": "b", "n": 2}])
    cli.out("filter a.jsonl --where n>1 -o kept")
    assert read("kept/a.jsonl") == [{"content": "b", "n": 2}]


def test_a_field_that_only_some_records_lack_is_their_fault(cli):
    write("a.jsonl", [*({"text": text} for text in DOCUMENTS), {"text": "a", "n": 1}])
    assert cli.json("filter a.jsonl --where n>0 --set-aside bad")["n_bad"] == 90
    write("a.jsonl", [{"text": "a"}, {"text": "a", "n": 1}])
    assert "--set-aside goes on" in cli.error("filter a.jsonl --where n>0")
    write("a.jsonl", [{"text": None}])
    assert cli.json("filter a.jsonl --model p=lm.vsm --set-aside bad")["n_bad"] == 1


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_nested_fields(cli, name):
    records = [
        {"page": {"body": TEXTS[0]}, "meta": {"language": "en", "size": {"n": 1}}},
        {"page": {"body": TEXTS[1]}, "meta": {"language": "en", "size": {"n": 5}}},
        {"page": {"body": TEXTS[2]}, "meta": {"language": "de", "size": {"n": 5}}},
        {"page": {"body": TEXTS[3]}, "meta": None},
    ]
    if name == "a.jsonl":
        write(name, records)
    else:
        pq = pytest.importorskip("pyarrow.parquet")
        pq.write_table(pytest.importorskip("pyarrow").Table.from_pylist(records), name)
    line = f"filter {name} -o kept --column page.body --model p=lm.vsm"
    report = cli.json(f"{line} --where meta.language=en --where meta.size.n>2")
    assert report["dropped"] == {"meta.language=en": 2, "meta.size.n>2": 1}
    found = read(f"kept/{name}") if name == "a.jsonl" else pq.read_table("kept").to_pylist()
    perplexity = vsm.load("lm.vsm").document_perplexities(TEXTS[1])
    assert found == [records[1] | {"p": pytest.approx(perplexity)}]
    for field in ("language", "meta.langage"):
        assert "mean 'meta.language'" in cli.error(f"{line} --where {field}=en --set-aside bad")


def test_a_key_with_a_dot_comes_before_a_nested_one(cli):
    write("a.jsonl", [{"text": "a", "a.b": 1, "a": {"b": 2}}])
    assert cli.json("filter a.jsonl --where a.b=1")["n_kept"] == 1


@shows_warnings
def test_a_warning_if_most_tokens_are_unknown(cli):
    for name in "abc":
        write(f"crawl/{name}.jsonl", [{"text": f"{TEXTS[0].split()[0]} X Y Z"}])
    for _ in range(2):  # The second run skips every shard.
        status, _, err = cli("filter crawl -o kept --model p=lm.vsm")
        assert (status, err.count("\n")) == (0, 1)
        assert "--model p: 75% of the tokens are unknown" in err
    write("a.jsonl", [{"text": ""}, {"text": f"{TEXTS[0]} X"}])
    assert cli("filter a.jsonl --model p=lm.vsm")[2] == ""


def test_a_second_pass_reports_the_same_quantiles(cli):
    classifier = vsm.LinearClassifier(tokenizer="whitespace", threads=1)
    classifier.fit(*reviews(600, negated=0)).save("mood.vsm")
    models = "--model mood=mood.vsm --model p=lm.vsm"
    label = classifier.classes_[0]
    rules = f"--where id>=20 --where mood={label} --where mood_score>0 --where p<inf"
    at_once = cli.json(f"filter crawl {models} {rules}")
    assert 0 < at_once["n_kept"] < 70
    cli.out(f"filter crawl -o scored {models}")
    assert cli.json(f"filter scored {rules}")["quantiles"] == at_once["quantiles"]


@shows_warnings
def test_a_rerun_that_stops_says_that_the_output_is_mixed(cli, monkeypatch):
    cli.out("filter crawl -o kept --where id>=0")
    mark_finished = markers.mark_finished

    def mark_and_interrupt(*arguments):
        mark_finished(*arguments)
        signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patch:
        patch.setattr(markers, "mark_finished", mark_and_interrupt)
        status, _, err = cli("filter crawl -o kept --where id>=5")
        assert cli("filter crawl -o new --where id>=5")[2] == ""
    assert status == 128 + signal.SIGTERM
    assert f"the output is mixed: {Path('kept/a.jsonl')} and {Path('kept/b.jsonl')}" in err
    assert "made with different models or rules" in cli("filter kept --where id>0")[2]
    assert cli("filter crawl -o kept --where id>=5")[2] == ""
    assert cli("filter kept --where id>0")[2] == ""


@shows_warnings
def test_the_output_of_a_deleted_shard_is_pointed_out(cli):
    write("kept/mine.jsonl", [])
    assert cli("filter crawl -o kept --where id>=0")[2] == ""
    assert cli("filter crawl/a.jsonl -o kept --where id>=0")[2] == ""
    Path("crawl/b.jsonl").unlink()
    status, out, err = cli("filter crawl -o kept --where id>=0 --json")
    assert (status, json.loads(out)["n_kept"], len(kept())) == (0, 60, 90)
    assert f"other shards, such as {Path('kept/b.jsonl')}" in err


@pytest.mark.parametrize("set_aside", ["kept/bad", "./kept/bad.jsonl"])
def test_bad_records_may_not_go_among_the_kept(cli, set_aside):
    line = "filter crawl/a.jsonl -o kept --where id>=0 --set-aside"
    assert "is inside kept" in cli.error(f"{line} {set_aside}")
    assert not Path("kept").exists()
    cli.out(f"{line} kept-bad")


def test_a_file_that_is_no_model_is_named_as_such(cli):
    sentencepiece = pytest.importorskip("sentencepiece")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_prefix="en", vocab_size=28, minloglevel=2
    )
    for line in ("filter crawl --model p=en.model", "query en.model", "build_binary en.model lm"):
        assert "is a SentencePiece model" in cli.error(line)
    Path("noise").write_bytes(bytes(range(128, 256)))
    error = cli.error("filter crawl --model p=noise")
    assert error == "error: noise is not a classifier or a language model\n"


def test_a_parquet_shard_with_an_unknown_codec_is_refused(cli):
    """Asked about such a column, pyarrow ends the whole process."""
    pyarrow.parquet.write_table(pyarrow.table({"text": TEXTS}), "a.parquet", compression="snappy")
    codec_field = b"\x04text\x15"  # In the footer, it follows the column's name.
    contents = Path("a.parquet").read_bytes()
    Path("a.parquet").write_bytes(contents.replace(codec_field + b"\x02", codec_field + b"\x3a"))
    assert "a.parquet is not a whole Parquet file" in cli.error("filter a.parquet --model p=lm.vsm")
