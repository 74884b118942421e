import bz2
import gzip
import json
import lzma
import math
import os
import signal
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.sentences.examples import reviews
from vsmcore import _files
from vsmcore.filtering import ccnet

TEXTS, _ = reviews(90)
DOCUMENTS = ["\n".join(TEXTS[start : start + 1 + start % 3]) for start in range(90)]
has_unknown_words = pytest.mark.filterwarnings("ignore:.* of the tokens are unknown")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    vsm.NgramLM(order=2, smoothing="witten-bell").fit(TEXTS[:30]).save(folder / "lm.vsm")
    classifier = vsm.LinearClassifier(tokenizer="whitespace", threads=1)
    classifier.fit(*reviews(600, negated=0)).save(folder / "mood.vsm")
    return folder


@pytest.fixture(autouse=True)
def crawl(folder, models, monkeypatch):
    """Three shards, each of several batches, and the two models."""
    monkeypatch.setattr(_files.reading, "BLOCK_BYTES", 700)
    for name in ("lm.vsm", "mood.vsm"):
        Path(name).write_bytes((models / name).read_bytes())
    for number, name in enumerate(["a.jsonl", "b.jsonl", "day/a.jsonl"]):
        rows = range(30 * number, 30 * number + 30)
        write(f"crawl/{name}", [{"id": row, "text": DOCUMENTS[row]} for row in rows])


def write(name, records):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def read(*names):
    return [json.loads(line) for name in names for line in Path(name).read_bytes().splitlines()]


def kept(folder="kept"):
    return read(*sorted(Path(folder).rglob("*.jsonl")))


def perplexity_of(text):
    scores = np.concatenate(vsm.load("lm.vsm").score(text.split("\n"), per_token=True))
    return math.exp(-scores.mean())


@pytest.mark.parametrize("threads", [1, 3])
def test_models_run_in_turn_on_what_the_rules_leave(cli, threads):
    best = [pairs[0] for pairs in vsm.load("mood.vsm").top_labels(DOCUMENTS)]
    perplexities = list(map(perplexity_of, DOCUMENTS))
    label = best[0][0]
    liked = [row for row in range(90) if best[row][0] == label]
    bound = np.median([perplexities[row] for row in liked]) + 1e-6
    wanted = [row for row in liked if perplexities[row] <= bound]
    assert 0 < len(wanted) < len(liked) < 90

    report = cli.json(
        f"filter crawl -o kept --model mood=mood.vsm --model ppl=lm.vsm --threads {threads} "
        f"--where ppl<={bound} --where mood={label}"
    )
    assert kept() == [
        {
            "id": row,
            "text": DOCUMENTS[row],
            "mood": label,
            "mood_score": pytest.approx(best[row][1], 1e-4),
            "ppl": pytest.approx(perplexities[row]),
        }
        for row in wanted
    ]
    assert {record["id"] // 30 for record in read("kept/day/a.jsonl")} == {2}
    assert (report["n_shards"], report["n_records"], report["n_kept"]) == (3, 90, len(wanted))
    assert list(report["dropped"].items()) == [
        (f"mood={label}", 90 - len(liked)),
        (f"ppl<={bound}", len(liked) - len(wanted)),
    ]
    assert report["labels"]["mood"][str(label)] == len(liked)
    for share, score in report["quantiles"]["ppl"].items():
        exact = np.quantile(
            [perplexities[row] for row in liked], float(share), method="inverted_cdf"
        )
        assert score == float(f"{exact:.3g}")


def test_without_an_output_it_only_reports(cli):
    before = sorted(Path().rglob("*"))
    lines = cli.out(
        "filter crawl --where id>=9 --where id!=20,21 --model mood=mood.vsm"
    ).splitlines()
    assert lines[:4] == [
        "90 records in 3 shards",
        "  dropped by id>=9       9  10.0%",
        "  dropped by id!=20,21   2   2.2%",
        "  kept                  79  87.8%",
    ]
    assert " ".join(lines[6].split()) == "id 90 0 0 4 8 22 44 67 80 85 89 89"
    assert lines[-1].startswith("mood: ")
    assert sorted(Path().rglob("*")) == before


def test_the_probability_of_one_label(cli):
    model = vsm.load("mood.vsm")
    cli.out(f"filter crawl -o kept --model p=mood.vsm,label={model.classes_[1]}")
    expected = model.predict_proba(DOCUMENTS)[:, 1]
    assert [record["p"] for record in kept()] == pytest.approx(expected, 1e-4)
    assert list(kept()[0]) == ["id", "text", "p"]


def test_each_model_has_its_own_form_of_the_text(cli):
    write("a.jsonl", [{"text": " The Caf\xe9,\n\uff21 42 "}])
    forms = {
        "lowercase=true": " the caf\xe9,\n\uff41 42 ",
        "normalize=nfkc": " The Caf\xe9,\nA 42 ",
        "normalize=ccnet": "the cafe,\uff41 00",
    }
    vsm.NgramLM(order=2, smoothing="witten-bell").fit([*forms.values(), "a"]).save("lm.vsm")
    options = [f"--model p{n}=lm.vsm,{form}" for n, form in enumerate(forms)]
    cli.out(f"filter a.jsonl -o b.jsonl {' '.join(options)}")
    [record] = read("b.jsonl")
    assert record["text"] == read("a.jsonl")[0]["text"]
    assert [record[f"p{n}"] for n in range(3)] == pytest.approx(
        [*map(perplexity_of, forms.values())]
    )


def test_sentencepiece_and_a_kenlm_file_give_kenlms_perplexities(cli):
    kenlm = pytest.importorskip("kenlm")
    sentencepiece = pytest.importorskip("sentencepiece")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_prefix="en", vocab_size=28, minloglevel=2
    )
    processor = sentencepiece.SentencePieceProcessor(model_file="en.model")
    pieces = processor.encode(TEXTS[:30], out_type=str)
    vsm.NgramLM(order=3, smoothing="witten-bell").fit(pieces).save("en.binary")
    texts = [*DOCUMENTS, "", "the <details>\n\n\u4e2d plot\r\n"]
    write("a.jsonl", [{"text": text} for text in texts])
    cli.out("filter a.jsonl -o b.jsonl --model ppl=en.binary,tokenizer=en.model")
    peer = kenlm.Model("en.binary")
    for text, record in zip(texts, read("b.jsonl"), strict=True):
        lines = processor.encode(text.split("\n"), out_type=str)
        total = sum(peer.score(" ".join(line)) for line in lines)
        assert record["ppl"] == pytest.approx(
            10 ** (-total / sum(len(one) + 1 for one in lines)), 1e-5
        )


def test_a_classifiers_text_is_split_by_its_tokenizer(cli):
    """The unlikely label is compared, since the other's probability rounds to 1."""
    write("a.jsonl", [{"text": "so,good!"}])
    model = vsm.load("mood.vsm")
    cli.out(
        f"filter a.jsonl -o b.jsonl --model p=mood.vsm,tokenizer=words,label={model.classes_[0]}"
    )
    score = read("b.jsonl")[0]["p"]
    assert score == pytest.approx(model.predict_proba("so , good !")[0], rel=1e-4, abs=0)
    assert score != pytest.approx(model.predict_proba("so,good!")[0], rel=1e-4, abs=0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\u3000 \xc0 Noel\u0308\r\n\tL\u2019an 1984\x85", "a noell'an 0000"),
        ("\u201cA\u201d\u2014b\u2026\uff11\u0663\uff0e\xab", '"a" - b...00. "'),
        ("\u039f\u0394\u038c\u03a3 \u03a3\u039f\u0130", "\u03bf\u03b4\u03bf\u03c2 \u03c3\u03bfi"),
        ("\ud55c\u2329\U0001f600\U000e0100\U0002f800", "\u1112\u1161\u11ab<\U0001f600\u4e3d"),
        ("", ""),
    ],
)
def test_ccnets_normal_form(text, expected):
    assert ccnet.normalized([text]) == [expected]


@has_unknown_words
def test_a_records_own_bytes_stay(cli):
    starts = [
        '{ "z" : 1.10, "big":123456789012345678901234, "text":"caf\\u00e9 \u2028", "a":1E400 ',
        '{"text": "", "odd": NaN, "inner": {"ppl": 1}, "half": "\\ud800"',
        '{"text": "a\\u0000b"',
    ]
    Path("a.jsonl").write_bytes(
        f"\ufeff{starts[0]}}} \r\n\r\n\ufeff{starts[1]}}}\n{starts[2]}}}".encode()
    )
    assert cli.json("filter a.jsonl -o b.jsonl --model ppl=lm.vsm")["n_records"] == 3
    lines = Path("b.jsonl").read_bytes().decode().split("\n")
    assert [line.rpartition(',"ppl":')[0] for line in lines] == [*starts, ""]


@has_unknown_words
def test_a_score_takes_the_place_of_a_field_with_its_name(cli):
    Path("a.jsonl").write_text('{"x": {"ppl": 1.0}, "p\\u0070l" : [1, "}"] , "text": "a"}\n')
    cli.out("filter a.jsonl -o b.jsonl --model ppl=lm.vsm --model new=lm.vsm")
    score = read("b.jsonl")[0]["new"]
    assert Path("b.jsonl").read_text() == (
        f'{{"x": {{"ppl": 1.0}}, "p\\u0070l" : {score} , "text": "a","new":{score}}}\n'
    )


def test_rules_on_the_records_own_fields(cli):
    values = [{"n": 1, "ok": True}, {"n": None, "ok": True}, {"n": 2.5, "ok": False}]
    write("a.jsonl", [{"body": "a", **one} for one in values])
    for rule, n_kept in [("n<3", 2), ("n>1", 1), ("ok=true", 2), ("n!=1", 1), ("n==1,2.5", 2)]:
        assert cli.json(f"filter a.jsonl --column body --where {rule}")["n_kept"] == n_kept


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compressed_shards_stay_compressed(cli, suffix):
    with _files.write_whole(f"a.jsonl{suffix}") as stream:
        stream.write(Path("crawl/a.jsonl").read_bytes())
    cli.out("filter crawl/a.jsonl -o plain --model ppl=lm.vsm")
    cli.out(f"filter a.jsonl{suffix} -o kept --model ppl=lm.vsm")
    cli.out(f"filter a.jsonl{suffix} -o none --where id<0")
    if library := {".gz": gzip, ".bz2": bz2, ".xz": lzma}.get(suffix):
        found = library.decompress(Path(f"kept/a.jsonl{suffix}").read_bytes())
    else:
        found = b"".join(_files.read_blocks(f"kept/a.jsonl{suffix}"))
    assert found == Path("plain/a.jsonl").read_bytes()
    assert not b"".join(_files.read_blocks(f"none/a.jsonl{suffix}"))
    Path("empty.jsonl").touch()
    cli.out(f"filter empty.jsonl -o none/empty.jsonl{suffix} --where id<0")
    assert Path(f"none/empty.jsonl{suffix}").stat().st_size > 0  # The format's header.


def test_a_compressed_shard_without_its_suffix_is_not_set_aside(cli):
    Path("a.jsonl").write_bytes(gzip.compress(Path("crawl/a.jsonl").read_bytes()))
    assert "a.jsonl is compressed" in cli.error("filter a.jsonl --where id<0 --set-aside bad")


@has_unknown_words
def test_another_encoding(cli):
    Path("a.jsonl").write_text('{"text": "caf\xe9"}\n', encoding="utf-16")
    assert "--encoding utf-16" in cli.error("filter a.jsonl --model ppl=lm.vsm")
    cli.out("filter a.jsonl -o b.jsonl --model ppl=lm.vsm --encoding utf-16")
    assert read("b.jsonl")[0]["text"] == "caf\xe9"


BAD_LINES = {
    b'{"text": "a", "id": 1': "not a JSON object",
    b'["text"]': "not a JSON object",
    b'{"Text": "a", "id": 1}': "there is no field 'text'; did you mean 'Text'?",
    b'{"text": "a"}': "there is no field 'id'",
    b'{"text": null, "id": 1}': "'text' is null, not a string",
    b'{"text": ["a"], "id": 1}': "'text' is ['a'], not a string",
    b'{"text": "\\ud800", "id": 1}': "'text' holds a lone surrogate",
    b'{"text": "a", "id": 1, "by": "\xe9"}': "not UTF-8",
    b'{"text": "a", "id": "1"}': "'id' is '1', not a number",
}


@pytest.mark.parametrize(("line", "message"), BAD_LINES.items())
def test_a_bad_record_stops_the_run_at_its_shard(cli, line, message):
    with open("crawl/b.jsonl", "ab") as shard:
        shard.write(b"\n" + line + b"\n")
    error = cli.error("filter crawl -o kept --model ppl=lm.vsm --where id>=0 --threads 4")
    assert f"{Path('crawl/b.jsonl')}, line 32: {message}" in error
    assert sorted(os.listdir("kept")) == [".a.jsonl.done", "a.jsonl", "day"]


def test_bad_records_are_set_aside_on_request(cli):
    good = Path("crawl/b.jsonl").read_bytes()
    bad = b"\n".join([*BAD_LINES, b""])
    Path("crawl/b.jsonl").write_bytes(bad + good)
    line = "filter crawl -o kept --model ppl=lm.vsm --where id>=0"
    assert "line 1" in cli.error(line)
    report = cli.json(f"{line} --set-aside bad")
    assert (report["n_skipped_shards"], report["n_records"], report["n_bad"]) == (1, 99, 9)
    assert [record["id"] for record in kept()] == list(range(90))
    assert list(Path("bad").rglob("*.jsonl")) == [Path("bad/b.jsonl")]
    assert Path("bad/b.jsonl").read_bytes() == bad
    first_bad = f"first bad record is {Path('crawl/b.jsonl')}, line 1"
    assert first_bad in cli.out(f"{line} --set-aside bad")
    assert "line 1" in cli.error(line)
    Path("crawl/b.jsonl").write_bytes(good)
    assert cli.json(f"{line} --set-aside bad")["n_bad"] == 0
    assert Path("bad/b.jsonl").read_bytes() == b""


def test_a_damaged_shard_loses_none_before_it(cli):
    Path("crawl/c.jsonl.gz").write_bytes(gzip.compress(Path("crawl/a.jsonl").read_bytes())[:-9])
    assert "c.jsonl.gz is damaged" in cli.error("filter crawl -o kept --where id>=0 --threads 9")
    assert len(kept()) == 60
    assert not Path("kept/c.jsonl.gz").exists()


def test_a_rerun_skips_what_is_finished_and_reports_on_all(cli):
    line = "filter crawl -o kept --model ppl=lm.vsm --where id>=5"
    first = cli.json(line)
    records = kept()
    written = os.stat("kept/a.jsonl")
    assert cli.json(line) == first | {"n_skipped_shards": 3}
    Path("kept/b.jsonl").unlink()
    Path("kept/day/.a.jsonl.done").write_text('{"job"')
    assert cli.json(line) == first | {"n_skipped_shards": 1}
    assert kept() == records
    assert os.stat("kept/a.jsonl").st_ino == written.st_ino


@has_unknown_words
def test_a_rerun_redoes_what_has_changed(cli):
    line = "filter crawl -o kept --model ppl=lm.vsm --where id<70"
    cli.out("filter crawl -o kept --model ppl=lm.vsm --where id<40")
    assert cli.json(line)["n_skipped_shards"] == 0
    assert len(kept()) == 70
    write("crawl/a.jsonl", [{"id": 0, "text": "new"}])
    assert cli.json(line)["n_skipped_shards"] == 2
    vsm.NgramLM(order=3, smoothing="witten-bell").fit(["new"]).save("lm.vsm")
    assert cli.json(line)["n_skipped_shards"] == 0
    assert kept()[0] == {"id": 0, "text": "new", "ppl": pytest.approx(perplexity_of("new"))}


def test_a_pipe_in_and_out(start):
    process = start("filter - -o /dev/stdout --where id<2")
    out, err = process.communicate(Path("crawl/a.jsonl").read_bytes())
    assert out.splitlines() == Path("crawl/a.jsonl").read_bytes().splitlines()[:2]
    assert err.startswith(b"30 records in 1 shard\n")


@pytest.mark.posix
def test_a_run_that_is_ended_leaves_no_part_of_a_shard(start):
    process = start("filter - -o out/a.jsonl --where id>=0 --threads 1")
    process.stdin.write(Path("crawl/a.jsonl").read_bytes() * 1500)  # More than a pipe holds.
    process.stdin.flush()
    assert len(os.listdir("out")) == 1
    process.send_signal(signal.SIGTERM)
    process.stdin.close()  # Python may not see the signal until its read ends.
    assert process.wait() == 128 + signal.SIGTERM
    assert os.listdir("out") == []


def test_progress_is_shown_on_a_terminal(cli, monkeypatch):
    monkeypatch.setattr("vsmcore._progress._is_watched", lambda: True)
    assert "filter:   0%" in cli("filter crawl --where id>0")[2]
    assert cli("filter crawl --where id>0 --quiet")[2] == ""


@pytest.mark.filterwarnings("default::UserWarning")
def test_names_below_a_glob_are_kept_and_other_files_left_out(cli):
    Path("crawl/README.md").write_text("About")
    status, _, err = cli("filter crawl/**/*.* -o kept --where id>=0")
    assert (status, len(kept())) == (0, 90)
    assert f"such as {Path('crawl/README.md')}" in err
    cli.out("filter crawl/d*/a.jsonl -o one --where id>=0")
    assert len(read("one/day/a.jsonl")) == 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("crawl", "give a --model"),
        ("crawl --model lm.vsm", "must be NAME=FILE"),
        ("crawl --model p=absent.vsm", "cannot read absent.vsm"),
        ("crawl --model p=royal.vec", "not a classifier or a language model"),
        ("crawl --model p=lm.vsm,tokeniser=a", "did you mean 'tokenizer'"),
        ("crawl --model p=lm.vsm,normalize=cc", "must be one of ccnet, nfc"),
        ("crawl --model p=lm.vsm,tokenizer=words", "has a tokeniser of its own"),
        ("crawl --model p=lm.vsm,label=a", "has no labels"),
        ("crawl --model p=mood.vsm,label=zzz", "has no label 'zzz'"),
        ("crawl --model text=lm.vsm", "two fields would be named 'text'"),
        ("crawl --model p=mood.vsm --model p_score=lm.vsm", "two fields would be named 'p_score'"),
        ("crawl --model p=mood.vsm --where p=zzz", "has no label 'zzz'"),
        ("crawl --model p=mood.vsm --where p>0.5", "its probability is p_score"),
        ("crawl --model p=lm.vsm --where p=5", "is a number"),
        ("crawl --where id", "the quotes keep < and > from the shell"),
        ("crawl --where id=>3", "is not a rule"),
        ("crawl --where id<0,5", "'0,5' is not a number"),
        ("crawl --model ppl=lm.vsm --where pppl<5", "no field 'pppl'"),
        ("absent --where id>0", "no file matches"),
        ("a.csv --where id>0", "reads JSON Lines and Parquet"),
        ("crawl --where id>0 -o a.jsonl", "there are 3 shards"),
        ("crawl --where id>0 -o crawl/kept", "a rerun would read it"),
        ("crawl/a.jsonl --where id>0 -o crawl", "would replace the input"),
        ("crawl/a.jsonl --where id>0 -o a.parquet", "must be named .jsonl"),
        (
            "crawl/a.jsonl crawl/day/a.jsonl --where id>0 -o kept",
            f"would both go to {Path('kept/a.jsonl')}",
        ),
        ("crawl --where id>0 -o kept --set-aside kept", "is inside kept"),
        ("crawl/a.jsonl --where id>0 -o k.jsonl --set-aside k.jsonl", "replace the other output"),
        ("crawl --where id>0 -o topics.txt", "cannot make the folder"),
        ("- --where id>0 -o kept", "a pipe has no name"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    Path("a.csv").write_text("text\na\n")
    assert message in cli.error(f"filter {arguments}")


def test_parquet_keeps_its_schema_and_codec(cli):
    pa = pytest.importorskip("pyarrow")
    pq = pytest.importorskip("pyarrow.parquet")
    columns = {
        "id": pa.array(range(90), pa.uint16()),
        "ppl": ["old"] * 90,
        "text": pa.array([*DOCUMENTS[:50], None, *DOCUMENTS[51:]], pa.large_string()),
        "tags": [[{"name": "a"}], None, []] * 30,
        "site": pa.array(["x", "y", "z"] * 30).dictionary_encode(),
        "seen": pa.array(range(90), pa.timestamp("ns", "UTC")),
    }
    table = pa.table(columns, metadata={"origin": "test"})
    pq.write_table(table, "a.parquet", row_group_size=40, compression="zstd")
    table = pq.read_table("a.parquet")
    line = "filter a.parquet -o kept --model ppl=lm.vsm --model mood=mood.vsm"
    assert "a.parquet, row 51: 'text' is null" in cli.error(line)
    assert os.listdir("kept") == []

    cli.out(f"{line} --where id>=45 --set-aside bad")
    rows = [row for row in range(45, 90) if row != 50]
    found = pq.read_table("kept/a.parquet")
    assert found.column_names == [*columns, "mood", "mood_score"]
    unchanged = found.drop_columns(["ppl", "mood", "mood_score"])
    assert unchanged.schema.equals(table.drop_columns("ppl").schema, check_metadata=True)
    assert unchanged.to_pylist() == table.drop_columns("ppl").take(rows).to_pylist()
    texts = [DOCUMENTS[row] for row in rows]
    assert found["ppl"].to_pylist() == pytest.approx(list(map(perplexity_of, texts)))
    assert found["mood"].to_pylist() == vsm.load("mood.vsm").predict(texts).tolist()
    assert pq.read_metadata("kept/a.parquet").row_group(0).column(0).compression == "ZSTD"
    assert pq.read_table("bad/a.parquet").to_pylist() == table.take([50]).to_pylist()

    cli.out(f"{line} --where id<0 --set-aside bad")
    assert pq.read_table("kept/a.parquet").equals(found.slice(0, 0))


def test_parquet_with_bytes_that_are_not_text(cli):
    pa = pytest.importorskip("pyarrow")
    pq = pytest.importorskip("pyarrow.parquet")
    pq.write_table(pa.table({"text": pa.array([b"a", b"\xe9"]).view(pa.string())}), "a.parquet")
    assert "row 2: 'text' is not UTF-8" in cli.error("filter a.parquet --model ppl=lm.vsm")
    Path("a.parquet").write_bytes(Path("a.parquet").read_bytes()[:-5])
    assert "not a whole Parquet file" in cli.error("filter a.parquet --model ppl=lm.vsm")


def test_partitioned_parquet_with_string_views(cli):
    pa = pytest.importorskip("pyarrow", minversion="21")
    pq = pytest.importorskip("pyarrow.parquet")
    table = pa.table({"id": range(4), "text": pa.array(DOCUMENTS[:4], pa.string_view())})
    for day in (1, 2):
        Path(f"table/day={day}").mkdir(parents=True)
        pq.write_table(table, f"table/day={day}/part.parquet")
    Path("table/_SUCCESS").touch()
    cli.out("filter table -o kept --where day=2 --where id!=1")
    assert pq.read_schema("kept/day=2/part.parquet") == table.schema
    expected = [{"id": row, "text": DOCUMENTS[row], "day": 2} for row in (0, 2, 3)]
    assert pq.read_table("kept").to_pylist() == expected
