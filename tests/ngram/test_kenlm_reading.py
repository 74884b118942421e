"""Binary files that KenLM's own build_binary wrote, beside KenLM's module."""

import gzip
import math
import pickle
import random
import shutil
import subprocess
import warnings

import numpy as np
import pytest

import vsmcore as vsm
from tests.ngram.reference import fitted, zipf_text
from vsmcore.compat import kenlm as compat
from vsmcore.lm.ngram.token_scoring import TokenScorer

kenlm = pytest.importorskip("kenlm")

TRIES = ["trie", "trie-array", "trie-quantised", "trie-quantised-array"]
LAYOUTS = ["probing", "probing-no-vocabulary", *TRIES]
ODD_LINES = ["", "  strange\tcafé ", "<s> the </s> <unk> of", "the <s> the company </s> the"]


@pytest.fixture(scope="module")
def folder(real_data):
    return real_data / "models/kenlm"


@pytest.fixture(scope="module")
def lines(real_data):
    """The models were trained on the first half."""
    with gzip.open(real_data / "lm/ptb/ptb.valid.txt.gz", "rt") as file:
        return file.read().replace("<unk>", "UNK").splitlines()[240:360]


def walk(module, model, lines):
    """Each word's full score, and the number of the first state that equals the one after it."""
    numbers, scores, states = {}, [], []
    for line in lines:
        model.BeginSentenceWrite(state := module.State())
        for word in [*line.split(), "</s>"]:
            full = model.BaseFullScore(state, word, state := module.State())
            scores.append((full.log_prob, full.ngram_length, full.oov))
            states.append(numbers.setdefault(state, len(numbers)))
    return scores, states


def assert_same_as_kenlm(path, lines):
    theirs, ours = kenlm.Model(str(path)), compat.Model(path)
    for markers in (True, False):
        wanted = [one for line in lines for one in theirs.full_scores(line, markers, markers)]
        found = [one for line in lines for one in ours.full_scores(line, markers, markers)]
        assert found == wanted
        text = "".join(f"{line}\n" for line in lines).encode()
        ids, scores, lengths, _ = TokenScorer(vsm.load(path)).score(text, markers)
        assert list(zip(scores.tolist(), lengths, ids == 0, strict=True)) == wanted
    assert walk(compat, ours, lines) == walk(kenlm, theirs, lines)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_scores_lengths_and_states_are_kenlms(folder, lines, layout):
    path = folder / f"{layout}.bin"
    assert_same_as_kenlm(path, lines + ODD_LINES)
    model, theirs = vsm.load(path), kenlm.Model(str(path))
    wanted = [theirs.score(line) * math.log(10) for line in lines]
    for form in (lines, map(str.split, lines), vsm.Corpus.from_tokens(lines)):
        assert model.score(form) == pytest.approx(wanted, rel=1e-6)
    assert model.document_perplexities(lines) == pytest.approx(
        list(map(theirs.perplexity, lines)), rel=1e-5
    )
    state, total = model.start(), 0
    for word in lines[-1].split():
        score, state = state.advance(word)
        total += score
    assert total + state.finish() == pytest.approx(wanted[-1], rel=1e-6)
    assert model.n_ngrams == [1750, 5213, 6354, 6355]
    assert model.is_normalized == ("quantised" not in layout)


@pytest.mark.parametrize("order", [3, 5])
def test_text_that_mostly_matches_at_the_top_order(order, tmp_path):
    """There a probing table is searched from that order down."""
    words = [word for sentence in zipf_text(1500) for word in sentence]
    lines = [" ".join(words[start : start + 90]) for start in range(0, len(words), 90)]
    fitted(lines, order=order).save(path := tmp_path / "lm.binary")
    for number, word in enumerate(["w3", "strange", "<s>", "</s>"] * 25):
        lines[number] = lines[number].replace(" w1 ", f" {word} ", 1)
    assert_same_as_kenlm(path, [*lines[:50], "", "w1", *lines[50:], " ".join(words)])


@pytest.mark.parametrize("settings", [None, {}, {"store": "trie", "bits": 32}], ids=str)
@pytest.mark.parametrize("counts", [(0,), (0, 1, 2)], ids=str)
def test_states_of_our_own_stores_merge_as_kenlms_do(settings, counts, tmp_path):
    model = fitted(zipf_text(2000), order=4, prune_counts=counts)
    model.save(path := tmp_path / "lm.arpa")
    lines = [*map(" ".join, zipf_text(200, seed=1)), "w1 strange w2"]
    wanted = walk(kenlm, kenlm.Model(str(path)), lines)[1]
    if settings is not None:
        model.converted(**settings).save(path := tmp_path / "lm.vsm")
    assert walk(compat, compat.Model(path), lines)[1] == wanted


@pytest.mark.skipif(not shutil.which("build_binary"), reason="KenLM's programs are not on the PATH")
@pytest.mark.parametrize("order", [2, 4])
@pytest.mark.parametrize("options", ["-p 3 probing", "rest", "trie", "-q 5 -b 3 -a 3 trie"])
def test_models_with_gaps_and_no_unknown_word(order, options, tmp_path):
    """As after SRILM's pruning, some n-grams lack their suffixes."""
    fitted(zipf_text(1500), order=order).save(source := tmp_path / "lm.arpa")
    rows = [line.split("\t") for line in source.read_text().splitlines() if "\t" in line]
    contexts = {row[1].rpartition(" ")[0] for row in rows}
    rows = [
        row
        for number, row in enumerate(rows)
        if row[1] != "<unk>" and (" " not in row[1] or row[1] in contexts or number % 3)
    ]
    orders = [[row for row in rows if row[1].count(" ") == n] for n in range(order)]
    text = ["\\data\\", *(f"ngram {n}={len(part)}" for n, part in enumerate(orders, 1))]
    for n, part in enumerate(orders, 1):
        text += [f"\n\\{n}-grams:", *map("\t".join, part)]
    source.write_text("\n".join([*text, "\n\\end\\\n"]))
    arguments = options.split()
    if options == "rest":
        for n in range(1, order):
            fitted(zipf_text(1500), order=n).save(tmp_path / f"{n}.arpa")
        arguments = ["-p", "3", "-r", " ".join(f"{n}.arpa" for n in range(1, order)), "probing"]
    path = tmp_path / "lm.bin"
    subprocess.run(
        ["build_binary", "-S", "20M", *arguments, source, path], check=True, cwd=tmp_path
    )
    lines = [*map(" ".join, zipf_text(60) + zipf_text(60, seed=1)), "w1 strange w2"]
    assert_same_as_kenlm(path, lines)
    model = vsm.load(path)
    assert model.score("strange", per_token=True)[0] < -100 * math.log(10)
    if "trie" in options:
        assert model.converted(store="hash").score(lines).tolist() == model.score(lines).tolist()


@pytest.mark.parametrize("layout", TRIES)
def test_a_trie_converts_with_the_same_scores(folder, lines, layout, tmp_path):
    model = vsm.load(folder / f"{layout}.bin")
    model.save(tmp_path / "lm.arpa")
    copies = [model.converted(store="hash"), model.converted(store="trie", bits=32)]
    for copy in [*copies, vsm.load(tmp_path / "lm.arpa")]:
        assert copy.score(lines).tolist() == model.score(lines).tolist()
        assert (copy.n_ngrams, copy.is_normalized) == (model.n_ngrams, model.is_normalized)
    assert sum(model.converted(max_ngrams=5000).n_ngrams) <= 5000


@pytest.mark.parametrize("layout", ["probing", "trie-array"])
def test_next_words_are_those_of_the_source(folder, layout):
    model, source = vsm.load(folder / f"{layout}.bin"), vsm.load(folder / "source.arpa.gz")
    assert sorted(model.vocabulary) == sorted(source.vocabulary)
    for context in ("", "the", "one of the", "the company said it"):
        assert dict(model.next_words(context, 2000)) == dict(source.next_words(context, 2000))
    mixture = vsm.MixtureLM([model, source], [0.5, 0.5])
    assert mixture.score("the company") == pytest.approx(source.score("the company"))


def test_what_hashes_cannot_give(folder, tmp_path):
    model = vsm.load(folder / "probing-no-vocabulary.bin")
    assert ("the" in model.vocabulary, "strange" in model.vocabulary) == (True, False)
    assert "1,747 words" in repr(model)
    assert repr(model.start().advance("the")[1]).startswith("<NgramState")
    for ask in (model.next_words, model.generate, lambda: model.vocabulary.keys):
        with pytest.raises(vsm.SettingError, match="only the hashes of its words"):
            ask()
    model = vsm.load(folder / "probing.bin")
    for ask in (lambda: model.converted(store="trie"), lambda: model.save(tmp_path / "lm.arpa")):
        with pytest.raises(vsm.SettingError, match="only the hashes of its n-grams"):
            ask()


@pytest.mark.parametrize("name", ["probing-no-vocabulary.bin", "trie.bin", "source.arpa.gz"])
def test_a_tokenizer_is_applied_and_saved(folder, name, tmp_path):
    model = vsm.load(folder / name, tokenizer=vsm.Tokenizer("punctuation", lowercase=True))
    model.save(path := tmp_path / "lm.vsm")
    wanted = vsm.load(folder / name).score("the company $ strange")
    for copy in (model, vsm.load(path), pickle.loads(pickle.dumps(model))):
        assert copy.score("The Company$strange") == wanted
    with pytest.raises(vsm.SettingError, match="takes no tokeniser"):
        vsm.load(path, tokenizer="words")


def test_a_compressed_binary_of_any_name(folder, tmp_path):
    (path := tmp_path / "en.arpa.gz").write_bytes(gzip.compress((folder / "trie.bin").read_bytes()))
    assert vsm.load(path).score("the company") == vsm.load(folder / "trie.bin").score("the company")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cut_file_is_an_error(folder, layout, tmp_path):
    whole = (folder / f"{layout}.bin").read_bytes()
    for size in [8, 60, 100, 120, 150, len(whole) // 2, len(whole) - 500, len(whole) - 1]:
        (path := tmp_path / f"{size}.bin").write_bytes(whole[:size])
        with pytest.raises(vsm.DataError, match="cut short"):
            vsm.load(path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"format version 5\n", b"format version 4\n", "another version"),
        (b"format version 5\n", b"incomplete\n\0\0\0\0\0\0", "did not finish"),
    ],
)
def test_other_kinds_of_binary_are_named(folder, old, new, message, tmp_path):
    (path := tmp_path / "lm.bin").write_bytes((folder / "trie.bin").read_bytes().replace(old, new))
    with pytest.raises(vsm.DataError, match=message):
        vsm.load(path)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_damaged_file_is_an_error_or_gives_numbers(folder, lines, layout, tmp_path):
    whole, chance, n_answers = (folder / f"{layout}.bin").read_bytes(), random.Random(0), 0
    for number in range(40):
        damaged = bytearray(whole)
        size = chance.choice([1, 8, 3000])
        at = chance.randrange(88, 150) if number % 4 == 0 else chance.randrange(len(whole) - size)
        damaged[at : at + size] = chance.choice(
            [chance.randbytes(size), b"\xff" * size, bytes(size)]
        )
        (path := tmp_path / f"{number}.bin").write_bytes(damaged)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            try:
                model = vsm.load(path)
                assert np.all(model.score(lines) < np.inf)
                n_answers += 1
                model.converted(store="hash").score(lines)
            except vsm.Error:
                pass
    assert n_answers > 10
