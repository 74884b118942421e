import pytest

from vsmcore import Corpus, Vectors


@pytest.mark.parametrize(
    ("arguments", "out"),
    [
        ("king", "queen   0.640\nman     0.600\nwoman   0.000\ncafé   -0.733\n"),
        ("king man -k 1", "king:\n  queen  0.640\nman:\n  king  0.600\n"),
        ("king --among 2", "man    0.600\nwoman  0.000\n"),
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
        ("nearest gone.vec king", "cannot read gone.vec"),
        ("nearest topics.txt king", "topics.txt"),
        ("nearest corpus.vsm a", "has no vectors"),
    ],
)
def test_errors(cli, line, message):
    Corpus.from_tokens(["a b"]).save("corpus.vsm")
    assert message in cli.error(line)
