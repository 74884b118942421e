from pathlib import Path

import pytest

from vsmcore import Corpus, Vectors


@pytest.mark.parametrize(
    ("arguments", "out"),
    [
        ("king", "queen   0.640\nman     0.600\nwoman   0.000\ncafé   -0.733\n"),
        ("king man -k 1", "king:\n  queen  0.640\nman:\n  king  0.600\n"),
        ("king --among 2", "man    0.600\nwoman  0.000\n"),
        ("king --exclude queen --exclude zebra -k 1", "man  0.600\n"),
        ("king --among-key woman --among-key man", "man    0.600\nwoman  0.000\n"),
        ("king --among 2 --exclude man", "woman  0.000\n"),
        ("king --limit 3 -k 1", "man  0.600\n"),
    ],
)
def test_nearest(cli, arguments, out):
    assert cli.out(f"nearest royal.vec {arguments}") == out


def test_nearest_as_json(cli):
    assert cli.json("nearest royal.vec king café -k 1") == [
        {"query": "king", "nearest": [{"key": "queen", "score": pytest.approx(0.64)}]},
        {"query": "café", "nearest": [{"key": "man", "score": pytest.approx(-1 / 3)}]},
    ]


def test_files_of_keys(cli):
    Vectors([2, 1, 0, 7], [[1, 0], [3, 1], [1, 1], [0, 1]]).save("items.vsm")
    Path("stock.txt").write_bytes(b"7\r\n\r\n1\r\n")
    Path("seen.txt").write_text("1\n99")
    Path("none.txt").write_text("")

    def found(options):
        return [one["key"] for one in cli.json(f"nearest items.vsm 2 {options}")[0]["nearest"]]

    assert found("--among-file stock.txt") == [1, 7]
    assert found("--among-file stock.txt --among-key 0 --exclude-file seen.txt") == [0, 7]
    assert found("--exclude-file seen.txt --exclude 0") == [7]
    assert found("--among-file none.txt") == []
    assert found("--exclude-file none.txt") == [1, 0, 7]


def test_duplicates(cli):
    assert cli.out("duplicates royal.vec") == ""
    assert cli.out("duplicates royal.vec --threshold 0.62") == "king\tqueen\n"
    assert cli.json("duplicates royal.vec --threshold 0.6") == [["man", "woman", "king", "queen"]]
    Vectors([5, 3, 9, 1], [[1, 0], [0, 1], [2, 0], [0, 3]]).indexed().save("items.vsm")
    for options in ("", "--exact"):
        assert cli.json(f"duplicates items.vsm {options}") == [[5, 9], [3, 1]]
    Vectors(["a\tb", "c\nd"], [[1], [1]]).save("texts.vsm")
    assert cli.out("duplicates texts.vsm") == "a b\tc d\n"


def test_analogy(cli):
    # The target is (-0.4, 1, 0.8), and queen is (0, 0.6, 0.8).
    assert cli.out("analogy royal.vec man king woman -k 1") == f"queen  {1.24 / 1.8**0.5:.3f}\n"


def test_analogy_by_multiplying_as_json(cli):
    answer = {"key": "queen", "score": pytest.approx(0.82 * 0.8 / 0.5, rel=3e-3)}
    assert cli.json("analogy royal.vec man king woman -k 1 --method mul") == {
        "query": ["man", "king", "woman"],
        "answers": [answer],
    }


@pytest.mark.parametrize("keys", [[100, -7], ["100", "-7"]])
def test_digits_mean_what_the_keys_are(cli, keys):
    Vectors(keys, [[1.0], [1.0]]).save("a.vsm")
    assert cli.json("nearest a.vsm 100")[0]["nearest"][0]["key"] == keys[1]
    assert cli.out("nearest a.vsm -- -7") == "100  1.000\n"
    assert "not in the vocabulary" in cli.error("nearest a.vsm 1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nearest royal.vec man kinng", "'kinng' is not in the vocabulary; did you mean 'king'?"),
        ("analogy royal.vec man king Woman", "did you mean 'woman'?"),
        ("nearest royal.vec king -k 0", "k must be at least 1"),
        ("nearest royal.vec king --among-key quen", "did you mean 'queen'?"),
        ("nearest royal.vec king --among 2 --among-key man", "either --among"),
        ("nearest royal.vec king --exclude-file gone.txt", "cannot read gone.txt"),
        ("nearest royal.vec king --exclude man --contexts", "--exclude does not apply"),
        ("duplicates royal.vec --threshold 95", "threshold must be at most 1"),
        ("nearest gone.vec king", "cannot read gone.vec"),
        ("nearest topics.txt king", "topics.txt"),
        ("nearest corpus.vsm a", "has no vectors"),
    ],
)
def test_errors(cli, line, message):
    Corpus.from_tokens(["a b"]).save("corpus.vsm")
    assert message in cli.error(line)
