import json
import math
from pathlib import Path

import pytest

import vsmcore as vsm

pytestmark = pytest.mark.filterwarnings("ignore:.*discounts")
LIKELY, UNLIKELY = "t0w1 t0w2 t0w3 t0w4 t0w5", "t0w1 t1w2 t2w3 t3w4"


@pytest.fixture
def model(cli):
    assert "n-grams up to order 3" in cli.out(
        "train ngram topics.txt -o lm.vsm --order 3 --smoothing witten-bell"
    )
    return vsm.load("lm.vsm")


def test_convert_prunes_quantises_and_writes_arpa(cli, model):
    assert cli.json("convert lm.vsm lm.arpa.gz")["n_ngrams"] == model.n_ngrams
    facts = cli.json("convert lm.arpa.gz small.vsm --store trie --bits 6 --max-ngrams 900")
    assert 800 < sum(facts["n_ngrams"]) <= 900
    assert (cli.json("info small.vsm")["bits"], facts["is_normalized"]) == (6, False)
    assert "not exactly normalised" in cli.out("score small.vsm topics.txt --perplexity")
    assert cli.json("score lm.arpa.gz topics.txt --perplexity")["perplexity"] == model.perplexity(
        "topics.txt"
    )
    assert cli.json("evaluate lm.arpa.gz topics.txt")[0]["score"] == pytest.approx(
        model.perplexity("topics.txt")
    )
    assert cli.out("generate lm.vsm t0w1 --seed 3").strip() == model.generate("t0w1", seed=3)


def test_score_keeps_the_lines_under_a_threshold(cli, model):
    limit = math.exp(-model.score(LIKELY) / 6) * 1.001
    Path("lines.txt").write_text(f"{UNLIKELY}\n{LIKELY}\n\n  {LIKELY}")
    assert cli.out(f"score lm.vsm lines.txt --max-perplexity {limit}") == f"{LIKELY}\n  {LIKELY}\n"
    assert cli.out(f"score lm.vsm lines.txt --max-perplexity {limit / 1.002}") == ""
    records = [
        json.dumps({"id": n, "text": text})
        for n, text in enumerate([LIKELY.replace(" ", "\n"), UNLIKELY, LIKELY])
    ]
    Path("lines.jsonl").write_text("\n\n".join(records))
    assert (
        cli.out(f"score lm.vsm lines.jsonl --column text --max-perplexity {limit}").splitlines()
        == records[::2]
    )
    assert len(cli.out("score lm.vsm lines.jsonl --column text --threads 1").splitlines()) == 3


def test_mix_fits_weights_and_merges(cli, model):
    cli.out("train ngram topics.txt -o unigram.arpa --order 1 -q")
    weights = cli.json("mix lm.vsm unigram.arpa --validation topics.txt -o mixed.vsm")["weights"]
    assert cli.json("info mixed.vsm")["weights"] == pytest.approx(weights)
    assert weights[0] > 0.99
    cli.out("mix lm.vsm unigram.arpa --weight 3 --weight 1 -o mixed.arpa")
    assert vsm.load("mixed.arpa").n_ngrams == model.n_ngrams
    assert cli.json("score mixed.vsm topics.txt --perplexity")["is_normalized"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train ngram topics.txt -o lm.txt", ".vsm or .arpa"),
        ("train ngram topics.txt -o lm.arpa --store bloom", "fits ARPA"),
        ("convert lm.vsm out.vsm --limit 5", "is an n-gram model, so --limit"),
        ("convert royal.vec out.vsm --store trie", "not an n-gram model, so --store"),
        ("score lm.vsm topics.txt --max-perplexity 5 --json", "no numbers"),
        ("score lm.vsm topics.txt --device cuda", "only on the CPU"),
        ("mix lm.vsm lm.vsm -o lm.vsm", "name another output"),
        ("nearest lm.vsm t0w1", "no vectors"),
    ],
)
def test_errors(cli, model, line, message):
    assert message in cli.error(line)


def test_commands_open_kenlms_binaries(cli, real_data):
    for name in ("trie.bin", "probing-no-vocabulary.bin"):
        Path(name).symlink_to(real_data / "models/kenlm" / name)
    Path("text.txt").write_text("the company's plan\n")
    wanted = vsm.load("trie.bin").perplexity(["the company ' s plan"])
    facts = cli.json("info probing-no-vocabulary.bin")
    assert (facts["format"], facts["n_words"]) == ("KenLM probing", 1747)
    assert (
        cli.json("convert trie.bin lm.vsm --store hash --tokenizer punctuation")["format"] == "vsm"
    )
    for model in ("lm.vsm", "probing-no-vocabulary.bin --tokenizer punctuation"):
        assert cli.json(f"score {model} text.txt --perplexity")["perplexity"] == pytest.approx(
            wanted
        )
    assert cli.json("evaluate trie.bin text.txt")[0]["score"] > 1
    assert cli.out("generate trie.bin the --seed 1 --tokenizer words").startswith("the ")


def test_a_binary_is_told_of_lower_casing(cli):
    Path("raw.txt").write_text("The Cat sat, then ran.\nA DOG ran, then sat!\n" * 3)
    lm = vsm.NgramLM(order=2, smoothing="witten-bell", tokenizer="words", lowercase=True)
    with pytest.warns(UserWarning, match="cannot say how this model splits text"):
        lm.fit("raw.txt").save("lm.binary")
    splitting = "--tokenizer words --lowercase"
    cli.out(f"convert lm.binary lm.vsm {splitting}")
    for model in (f"lm.binary {splitting}", "lm.vsm"):
        result = cli.json(f"score {model} raw.txt --perplexity")
        assert result["perplexity"] == pytest.approx(lm.perplexity("raw.txt"))
        assert cli.out(f"generate {model} THE CAT --beams 1").startswith("the cat sat")
    assert "takes no tokeniser" in cli.error("score lm.vsm raw.txt --lowercase")
