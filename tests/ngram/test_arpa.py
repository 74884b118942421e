import math
import re

import numpy as np
import pytest

import vsmcore as vsm
from tests.ngram.reference import fitted, zipf_text
from vsmcore._cpu import ArpaWords, format_arpa_rows, parse_arpa_rows
from vsmcore.text.keys import Keys
from vsmcore.text.word_index import word_ids_of

TEXT, HELD_OUT = zipf_text(2000), zipf_text(100, seed=1)
CLEAN = """\\data\\
ngram 1=5
ngram 2=4
ngram 3=1

\\1-grams:
-1.5\t<unk>\t0
-99\t<s>\t-0.25
-0.75\t</s>\t0
-0.5\ta\t-0.125
-0.625\tcafé\t-0.375

\\2-grams:
-0.2\t<s> a\t-0.1
-0.3\ta café\t-0.05
-0.4\tcafé </s>\t0
-0.7\ta <unk>\t0

\\3-grams:
-0.01\t<s> a café

\\end\\
"""
LINES = ["a café", "café a a", "a zebra", ""]
LOG10 = [-0.2 - 0.01 - 0.05 - 0.4, -0.875 - 0.875 - 0.625 - 0.875, -0.2 - 0.8 - 0.75, -1.0]


@pytest.fixture
def scores(tmp_path):
    def scores(text, name="lm.arpa"):
        (tmp_path / name).write_bytes(text.encode())
        return (vsm.load(tmp_path / name).score(LINES) / math.log(10)).tolist()

    return scores


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\t", "  "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Made by hand, with \\data\\ below.\n\n" + CLEAN,
        CLEAN.replace("\n\n", "\n").rstrip(),
        CLEAN.replace("<unk>", "<UNK>"),
        CLEAN.replace("\t0\n", "\n").replace("-99", "-inf").replace("-0.01", "-1E-2"),
        re.sub(r"ngram (\d)=", r"ngram  \1=      ", CLEAN)
        .replace("   4", "   5")
        .replace("-0.2\t", "-3\t<s> <s>\t-1\n-0.2\t"),
    ],
    ids=["clean", "spaces", "windows", "preamble", "no blank lines", "UNK", "SRILM", "IRSTLM"],
)
def test_every_dialect_gives_the_scores_worked_by_hand(scores, text):
    assert scores(text) == scores(text, "lm.txt") == pytest.approx(LOG10, abs=1e-6)


def test_a_missing_context_or_suffix_is_filled_in_by_back_off(scores):
    text = CLEAN.replace("-0.3\ta café\t-0.05\n", "").replace("2=4", "2=3").replace("3=1", "3=2")
    found = scores(text.replace("\\3-grams:\n", "\\3-grams:\n-0.02\tcafé a a\n"))
    assert found == pytest.approx([LOG10[0] + 0.05, LOG10[1] + 0.625 - 0.02, *LOG10[2:]], abs=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "warning", "change"),
    [
        ("-0.01\t", "+0.00001\t", "read as 0", 0.01),
        ("<s> a café", "<s> a café\t-0.3", "ignored", 0),
    ],
)
def test_small_faults_are_mended_with_a_warning(scores, old, new, warning, change):
    with pytest.warns(UserWarning, match=warning):
        assert scores(CLEAN.replace(old, new)) == pytest.approx(
            [LOG10[0] + change, *LOG10[1:]], abs=1e-6
        )


def test_a_closed_vocabulary(scores):
    text = re.sub(".*<unk>.*\n", "", CLEAN).replace("1=5", "1=4").replace("2=4", "2=3")
    with pytest.warns(UserWarning, match="no <unk>"):
        assert scores(text)[2] < -99


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("-0.3\t", "2.5\t"), "2-gram has the log probability 2.5"),
        (CLEAN.replace("-0.3\t", "nan\t"), "line 15: expected a number, 2 of the unigrams"),
        (CLEAN.replace("a café\t", "a tea\t"), "line 15"),
        (CLEAN.replace("-0.5\ta", "-0,5\ta"), "line 10"),
        (CLEAN.replace("\tcafé\t", "\ta\t"), "'a' is listed twice"),
        (CLEAN.replace("2=4", "2=5"), "promises 5 2-grams, not 4"),
        (CLEAN[: CLEAN.index("-0.4")], "cut short"),
        (CLEAN.replace("\\end\\", ""), "cut short"),
        (CLEAN.replace("</s>", "stop"), "no unigram </s>"),
        ("iARPA\n" + CLEAN, "compile-lm"),
        ("mmap lm http", "KenLM binary"),
        ("", "not an ARPA file"),
    ],
)
def test_faults_are_named(scores, text, message):
    with pytest.raises(vsm.DataError, match=message):
        scores(text)


@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz", "lm.ARPA.zst"])
@pytest.mark.parametrize("order", [1, 4])
def test_a_round_trip_keeps_every_bit(tmp_path, name, order):
    model = fitted(TEXT, order=order)
    model.save(tmp_path / name)
    loaded = vsm.NgramLM.load(tmp_path / name)
    assert loaded.score(HELD_OUT).tolist() == model.score(HELD_OUT).tolist()
    assert (loaded.order, loaded.n_ngrams, loaded.vocabulary.keys) == (
        order,
        model.n_ngrams,
        model.vocabulary.keys,
    )


def test_a_round_trip_keeps_how_text_is_read(tmp_path):
    corpus = vsm.Corpus.from_tokens(["The cat, sat"], lowercase=True, split_punctuation=True)
    for model, line in [
        (fitted(corpus, characters=True, store="trie"), "THE,cat"),
        (fitted(np.array([[1, -2, 3]])), [1, -2]),
    ]:
        model.save(tmp_path / "lm.arpa")
        loaded = vsm.load(tmp_path / "lm.arpa")
        assert loaded.next_words(line) == model.next_words(line)
        assert loaded.is_normalized == model.is_normalized


@pytest.mark.parametrize(
    "settings", [{}, {"prune_counts": (0, 1)}, {"max_ngrams": 2000}, {"store": "trie"}]
)
def test_kenlm_gives_our_scores(tmp_path, settings):
    kenlm = pytest.importorskip("kenlm")
    model = fitted(TEXT, order=4, **settings)
    model.save(tmp_path / "lm.arpa")
    theirs = [
        kenlm.Model(str(tmp_path / "lm.arpa")).score(" ".join(words)) for words in HELD_OUT[:20]
    ]
    assert model.score(HELD_OUT[:20]) / math.log(10) == pytest.approx(theirs, abs=1e-4)


@pytest.mark.parametrize(
    ("model", "name", "message"),
    [
        (fitted(TEXT, smoothing="stupid"), "lm.arpa", "fits ARPA"),
        (fitted([["new york", "city"]]), "lm.arpa", "cannot hold the key 'new york'"),
        (fitted(TEXT[:5]), "lm.txt", r"end it in \.vsm or \.arpa"),
    ],
)
def test_what_cannot_be_written(tmp_path, model, name, message):
    with pytest.raises(vsm.Error, match=message):
        model.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_lines_that_end_in_cr_alone_are_named_as_the_cause(tmp_path):
    fitted([["a", "b"], ["b", "c"]], order=2).save(path := tmp_path / "lm.arpa")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    with pytest.raises(vsm.DataError, match="line 1: lines end in CR alone"):
        vsm.load(path)


def test_a_second_end_marker_is_passed_over(scores):
    text = CLEAN.replace("1=5", "1=6").replace("-0.5\ta", "0\t</s>\t-1\n-0.5\ta")
    with pytest.warns(UserWarning, match="</s> is listed twice"):
        assert scores(text) == scores(CLEAN)


def test_rows_in_any_order_and_in_small_blocks(tmp_path, monkeypatch):
    model = fitted([*TEXT, ["\\end\\", "\\3-grams:", "a\x01b"]], order=4)
    model.save(path := tmp_path / "lm.arpa")
    header, unigrams, *sections, end = path.read_text().split("\n\n")
    for n, (heading, *rows) in enumerate(section.split("\n") for section in sections):
        sections[n] = "\n".join([heading, *np.random.default_rng(n).permutation(rows)])
    text = "\n\n".join([header, unigrams, *sections, end])
    path.write_text(text)
    monkeypatch.setattr("vsmcore._files.reading.BLOCK_BYTES", 3000)
    assert vsm.load(path).score(HELD_OUT).tolist() == model.score(HELD_OUT).tolist()

    lines = text.split("\n")
    lines[-200] = lines[-200].replace("w", "zebra", 1)
    path.write_text("\n".join(lines))
    with pytest.raises(vsm.DataError, match=f"line {len(lines) - 199}: expected a number, 4 of"):
        vsm.load(path)


def test_a_huge_count_takes_no_memory(scores):
    with pytest.raises(vsm.DataError, match="promises 1,000,000,000,000,000 2-grams"):
        scores(CLEAN.replace("2=4", f"2={10**15}"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    (tmp_path / "lm.arpa").write_text(CLEAN, encoding)
    with pytest.raises(vsm.DataError, match="save it as UTF-8"):
        vsm.load(tmp_path / "lm.arpa")


def test_numbers_and_words_of_every_length_come_back_exactly():
    words = ["".join(letters) for size in range(1, 19) for letters in ("a" * size, "é" * size)]
    table = ArpaWords(word_ids_of(Keys.of([*words, "</s>", "<unk>", "<s>"], vsm.Tokenizer())))
    random = np.random.default_rng(0)
    round_numbers = [0, -1, -0.125, -0.5, -8, -9.999999, -10, -99, -1e-3, -1.1754944e-38, 0.25]
    values = np.append(-(10 ** random.uniform(-5, 2, 200_000)), round_numbers).astype(np.float32)
    ngrams = random.integers(len(words), size=(len(values), 2), dtype=np.uint32)
    text = format_arpa_rows(ngrams, values, values[::-1].copy(), table).tobytes()
    rows = [line.split() for line in text.decode().splitlines()]
    assert [row[1:3] for row in rows[:500]] == [[words[a], words[b]] for a, b in ngrams[:500]]
    assert np.array([row[0] for row in rows], np.float32).tolist() == values.tolist()
    assert [row[0] for row in rows[-11:-4]] == [
        "0",
        "-1",
        "-0.125",
        "-0.5",
        "-8",
        "-9.999999",
        "-10",
    ]
    parsed = parse_arpa_rows(text, 2, table)
    for found, wanted in zip(parsed, [ngrams.ravel(), values, values[::-1]], strict=False):
        np.testing.assert_array_equal(found, wanted)
    for bad in (b"-1.2x a a", b"-x.2 a a", b"-1.5 a\0 a", b"-1.5 a", b"-1.5 a a -1 -1"):
        assert parse_arpa_rows(bad, 2, table)[-1] == 0
