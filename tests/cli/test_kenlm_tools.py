import gzip
import io
import math
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm
from tests.ngram.reference import zipf_text
from tests.ngram.test_arpa import CLEAN
from tests.samples import as_text
from vsmcore.lm.ngram.kenlm.layout import probing_layout, read_header

kenlm = pytest.importorskip("kenlm")

LINES = as_text(zipf_text(30, seed=1)).splitlines()


@pytest.fixture(autouse=True)
def text(folder):
    Path("text.txt").write_text(as_text(zipf_text(1500)))


def rows_of(text):
    """Each n-gram's log probability and back-off."""
    rows = (line.split("\t") for line in text.splitlines() if "\t" in line)
    return {row[1]: (float(row[0]), float([*row, 0][2])) for row in rows}


@pytest.fixture
def lmplz(cli):
    def lmplz(flags):
        cli.out(f"lmplz --text text.txt --arpa lm.arpa {flags}")
        return rows_of(Path("lm.arpa").read_text())

    return lmplz


def full_scores(path, lines=LINES):
    model = kenlm.Model(path)
    return [list(model.full_scores(line)) for line in lines]


def unigram_mass(rows):
    return sum(10 ** rows[word][0] for word in rows if " " not in word and word != "<s>")


def test_lmplz_gives_the_original_s_model(lmplz, real_data):
    lines = gzip.decompress((real_data / "lm/ptb/ptb.valid.txt.gz").read_bytes()).splitlines(True)
    Path("text.txt").write_bytes(b"".join(lines[:300]).replace(b"<unk>", b"UNK"))
    ours = lmplz("-o 4 --discount_fallback")
    theirs = rows_of(
        gzip.decompress((real_data / "models/kenlm/source.arpa.gz").read_bytes()).decode()
    )
    assert ours.keys() == theirs.keys()
    np.testing.assert_allclose([ours[ngram] for ngram in theirs], list(theirs.values()), atol=1e-6)


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("trie", "trie"),
        ("-q 8 -b 6 trie", "trie-quantised"),
        ("trie -a22", "trie-array"),
        ("-q 8 -a 255 trie", "trie-quantised-array"),
    ],
)
def test_a_trie_is_the_original_s_to_the_byte(cli, real_data, flags, name):
    cli.out(f"build_binary {flags} {real_data}/models/kenlm/source.arpa.gz lm")
    assert Path("lm").read_bytes() == (real_data / f"models/kenlm/{name}.bin").read_bytes()


@pytest.mark.parametrize(("flags", "name"), [("", "probing"), ("-v", "probing-no-vocabulary")])
def test_a_probing_file_has_the_original_s_buckets(cli, real_data, flags, name):
    def parts(contents):
        layout = probing_layout(read_header(memoryview(contents), name))
        unigrams = np.frombuffer(
            contents, "<u4", 2 * layout.unigrams.length, layout.unigrams.offset
        )
        yield contents[: layout.unigrams.offset]
        yield np.delete(unigrams, 2).tobytes()  # KenLM leaves a sign on <s> that it never reads.
        for table in layout.levels:
            yield np.sort(
                np.frombuffer(contents, table.dtype, table.length, table.offset)
            ).tobytes()
        yield contents[layout.words_offset :]

    cli.out(f"build_binary {flags} {real_data}/models/kenlm/source.arpa.gz lm")
    theirs = (real_data / f"models/kenlm/{name}.bin").read_bytes()
    assert list(parts(Path("lm").read_bytes())) == list(parts(theirs))


def test_a_pipe_from_text_to_a_binary(start):
    with open("text.txt") as text:
        first = start(
            "lmplz -o 5 -S 8G -T . --vocab_estimate 65536 --discount_fallback", stdin=text
        )
    second = start("build_binary /dev/stdin lm.arpa.bin", stdin=first.stdout)
    assert (second.communicate(), first.wait()) == ((b"", b"SUCCESS\n"), 0)
    ours = vsm.NgramLM(order=5).fit("text.txt").score(LINES) / math.log(10)
    assert [*map(kenlm.Model("lm.arpa.bin").score, LINES)] == pytest.approx(ours, abs=1e-4)


@pytest.mark.posix
def test_a_link_runs_the_program_of_its_name():
    Path("vsmcore").write_text("from vsmcore.cli import main\nmain()\n")
    os.symlink("vsmcore", "lmplz")
    arguments = ["-o", "3", "--arpa", "lm.arpa", "", "--prune", "0", "0", "1"]
    subprocess.run(
        [sys.executable, "lmplz", *arguments], input=Path("text.txt").read_bytes(), check=True
    )
    wanted = vsm.NgramLM(order=3, prune_counts=(0, 0, 1)).fit("text.txt")
    assert vsm.load("lm.arpa").n_ngrams == wanted.n_ngrams


def test_spellings_of_flags(lmplz):
    wanted = lmplz("-o 3 --prune 0 1")
    assert wanted != lmplz("-o 3")
    assert wanted == lmplz("--prun 0 1 1 -o3 -S 10% --interpolate_unigrams")
    assert wanted == lmplz("--prune=0 1 --order=3 --memory 200 -T ./sort --renumber")


@pytest.mark.filterwarnings("ignore:the text is too small")
def test_blank_lines_symbols_and_fallback_discounts(lmplz):
    Path("text.txt").write_text("\na <unk> b\n<s>\n\n")
    rows = lmplz("-o 2 --skip_symbols --discount_fallback 0.25 0.75")
    assert [ngram for ngram in rows if " " in ngram] == ["a b", "b </s>", "<s> a", "<s> </s>"]
    assert rows["<s>"] == pytest.approx((0, math.log10((0.25 + 0.75) / 4)))
    assert "a <unk>" in lmplz("-o 2")


def test_the_remedy_for_an_encoding_exists(cli, lmplz):
    Path("text.txt").write_text(Path("text.txt").read_text() + "café\n", encoding="latin-1")
    assert "--encoding" in cli.error("lmplz -o 2 --text text.txt --arpa lm.arpa")
    assert "café" in lmplz("-o 2 --encoding latin-1")


def test_the_mass_of_the_unknown_word(lmplz):
    usual = lmplz("-o 2")
    n_words = sum(" " not in ngram for ngram in usual) - 1
    alone = lmplz("-o 2 --interpolate_unigrams 0")
    assert alone["<unk>"][0] == pytest.approx(usual["<unk>"][0] + math.log10(n_words))
    assert unigram_mass(alone) == pytest.approx(1)
    padded = lmplz(f"-o 2 --vocab_pad {10 * n_words}")
    assert padded["<unk>"][0] == pytest.approx(usual["<unk>"][0] - 1)


def test_a_limited_vocabulary(lmplz):
    allowed = {"w1", "w5", "w8", "w20", "zebra"}
    Path("words.txt").write_text(" ".join(allowed))
    rows = lmplz("-o 3 --limit_vocab_file words.txt")
    allowed |= {"<s>", "</s>", "<unk>"}
    assert rows.keys() == {ngram for ngram in lmplz("-o 3") if allowed.issuperset(ngram.split())}
    assert unigram_mass(rows) == pytest.approx(1)


def test_collapsed_values_give_the_same_sentence_scores(lmplz):
    rows = lmplz("-o 3 --collapse_values --verbose_header")
    assert re.match("# Input file: text.txt\n# Token count: [0-9]+\n", Path("lm.arpa").read_text())
    assert {backoff for _, backoff in rows.values()} == {0}
    for line, wanted in zip(LINES, vsm.NgramLM(order=3).fit("text.txt").score(LINES), strict=True):
        words = ["<s>", *(word if word in rows else "<unk>" for word in line.split()), "</s>"]
        total = 0
        for end in range(1, len(words) + 1):
            ngrams = (" ".join(words[start:end]) for start in range(max(end - 3, 0), end))
            total += rows[next(filter(rows.__contains__, ngrams))][0]
        assert total == pytest.approx(wanted / math.log(10), abs=1e-4)


@pytest.mark.parametrize("flags", ["-p 1.01", "-v -w after probing", "trie", "-v -a 3 trie"])
@pytest.mark.filterwarnings("ignore:.*it has no <unk>")
def test_missing_suffixes_and_no_unknown_word(cli, lmplz, flags):
    lmplz("-o 4")
    sections = [part.split("\n") for part in Path("lm.arpa").read_text().split("\n\n")]
    contexts = {row.split("\t")[1].rpartition(" ")[0] for row in sections[4][1:]}
    unneeded = [row for row in sections[3][1:] if row.split("\t")[1] not in contexts]
    sections[3] = [row for row in sections[3] if row not in unneeded[::2]]
    sections[1] = [row for row in sections[1] if "<unk>" not in row]
    sections[0][1:] = (f"ngram {n}={len(sections[n]) - 1}" for n in range(1, 5))
    Path("lm.arpa").write_text("\n\n".join(map("\n".join, sections)))
    cli.out(f"build_binary {flags} lm.arpa lm.bin")
    lines = [*LINES, *Path("text.txt").read_text().splitlines()[:100], "zebra"]
    found, wanted = (np.concatenate(full_scores(name, lines)) for name in ("lm.bin", "lm.arpa"))
    np.testing.assert_allclose(found, wanted, atol=1e-5)
    assert found[-2, 0] < -100


@pytest.mark.filterwarnings("ignore:.*it has no <unk>")
def test_flags_for_faulty_files(cli):
    faulty = CLEAN.replace("</s>", "stop").replace("<unk>", "other").replace("-0.01", "0.5")
    Path("lm.arpa").write_text(faulty, encoding="utf-8")
    assert "no unigram </s>" in cli.error("build_binary lm.arpa lm.bin")
    assert "above 0" in cli("build_binary -s lm.arpa lm.bin")[2]
    cli.out("build_binary -si -u -7 lm.arpa lm.bin")
    scores = [row[0] for row in full_scores("lm.bin", ["a café zebra"])[0]]
    assert scores == pytest.approx([-0.2, 0, -7.425, -7])


def test_sizes_are_estimated(cli):
    Path("lm.arpa").write_text("\\data\\\nngram 1=1000\nngram 2=50000\nngram 3=90000\n\n")
    status, out, err = cli("build_binary -q 6 lm.arpa")
    assert (status, out) == (0, "")
    assert err.splitlines()[1:3] == ["type      kB", "probing 2779 assuming -p 1.5"]


@pytest.mark.parametrize(
    "flags", ["", "--store trie --bits 32", "--store trie", "--max-ngrams 3000"]
)
def test_training_and_converting_write_the_same_binary(cli, flags):
    facts = cli.json(f"train ngram text.txt -o direct.binary {flags}")
    assert facts["n_ngrams"] == cli.json(f"train ngram text.txt -o lm.vsm {flags}")["n_ngrams"]
    assert cli.json("convert lm.vsm converted.binary")["format"] == "kenlm"
    assert Path("direct.binary").read_bytes() == Path("converted.binary").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lmplz -o 2 --prune 0 x", "whole numbers"),
        ("lmplz -o 3 --prune 0 1 0", "--prune must never fall, but 0 follows 1"),
        ("lmplz -o 2 --prune 0 1 1", "--prune has at most 2 numbers, one for each order, not 3"),
        ("lmplz -o 2 --discount_fallback 2", "from 0 up to 1"),
        ("lmplz -o 2 --intermediate base", "not supported"),
        ("lmplz -o 2 --text text.txt --arpa text.txt", "would replace the input"),
        ("lmplz -o 2 --text text.txt --arpa lm -T nowhere/sort", "does not exist"),
        ("build_binary -q 8 text.txt lm", "only a trie"),
        ("build_binary -b 8 trie text.txt lm", "-b needs -q"),
        ("build_binary -r lower.arpa text.txt lm", "not supported"),
        ("build_binary text.txt lm", "not an ARPA file"),
    ],
)
def test_refusals(cli, line, message):
    assert message in cli.error(line)


def test_build_binary_names_a_binary_that_it_is_given(cli):
    for name, message in [("lm.binary", "is a KenLM binary already"), ("lm.vsm", "is a .vsm file")]:
        cli.out(f"train ngram text.txt -o {name} --order 2")
        assert message in cli.error(f"build_binary {name} out.binary")
        assert message in cli.error(f"build_binary {name}")


def test_more_pointer_bits_than_a_file_can_name_are_the_most(cli, lmplz):
    lmplz("-o 3")
    for bits in (255, 256):
        cli.out(f"build_binary -q 8 -b 8 -a {bits} trie lm.arpa {bits}.binary")
    assert Path("256.binary").read_bytes() == Path("255.binary").read_bytes()
    assert not Path("lm").exists()


QUERIES = "a café\n\n zebra\ta \r\n".encode()
ANSWERS = """\
a=3 2 -0.2\tcafé=4 3 -0.01\t</s>=2 2 -0.45000002\tTotal: -0.66 OOV: 0
</s>=2 1 -1\tTotal: -1 OOV: 0
zebra=0 1 -1.75\ta=3 1 -0.5\t</s>=2 1 -0.875\tTotal: -3.125 OOV: 1
"""


@pytest.fixture
def query(cli, monkeypatch):
    Path("lm.arpa").write_text(CLEAN, encoding="utf-8")

    def query(arguments, text=QUERIES):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        return cli.out(f"query {arguments}")

    return query


def test_query_prints_words_sentences_and_a_summary(cli, query):
    cli.out("build_binary lm.arpa lm.bin")
    cli.out("convert lm.arpa lm.vsm")
    printed = query("lm.arpa")
    assert printed == query("-b -l lazy -v 2 lm.bin") == query("lm.vsm")
    assert printed == query("lm.bin", b"\xef\xbb\xbf" + QUERIES.rstrip())
    assert printed == ANSWERS + query("-v summary lm.bin")
    summary = dict(line.split(":\t") for line in printed.splitlines()[3:])
    assert {name: float(value) for name, value in summary.items()} == pytest.approx(
        {
            "Perplexity including OOVs": 10 ** (4.785 / 7),
            "Perplexity excluding OOVs": 10 ** (3.035 / 6),
            "OOVs": 1,
            "Tokens": 7,
        }
    )


def test_query_without_markers_and_without_text(query):
    assert query("-n -v sentence lm.arpa", b"a\n\n") == "Total: -0.5 OOV: 0\nTotal: 0 OOV: 0\n"
    assert query("-nv word lm.arpa", b"<s> a\n") == "<s>=1 1 -99\ta=3 2 -0.2\t"
    assert query("lm.arpa", b"").startswith("Perplexity including OOVs:\tNaN\n")


def test_lmplz_says_when_standard_input_is_compressed(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(QUERIES))))
    assert "standard input is compressed" in cli.error("lmplz -o 2 --arpa lm.arpa")


def test_query_says_when_its_input_is_not_lines_of_text(cli, query, monkeypatch):
    for text, message in [(gzip.compress(QUERIES), "zcat"), ("a\n".encode("utf-16"), "iconv")]:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        assert message in cli.error("query lm.arpa")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a\ra\r")))
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        assert "CR alone" in cli("query lm.arpa")[2]


def test_query_answers_each_line_as_it_arrives(query, start):
    process = start("query -b lm.arpa")
    for line, answer in zip(QUERIES.split(b"\n"), ANSWERS.splitlines(True), strict=False):
        process.stdin.write(line + b"\n")
        process.stdin.flush()
        assert process.stdout.readline().decode() == answer


def test_a_compressed_arpa_file_without_its_suffix_is_named_as_such(cli):
    Path("lm.arpa").write_bytes(gzip.compress(CLEAN.encode()))
    assert "lm.arpa is compressed" in cli.error("build_binary lm.arpa lm.bin")
