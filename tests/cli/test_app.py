from pathlib import Path

import pytest

import vsmcore
from vsmcore import Corpus, Vectors, Word2Vec

COMMANDS = ["demo", "info", "train word2vec", "nearest", "analogy", "evaluate", "convert"]


def test_version(cli):
    assert cli.out("--version").split()[-1] == vsmcore.__version__


def test_no_arguments_lists_the_commands(cli):
    status, _, err = cli("")
    assert status == 2
    assert all(f"\n  {command.split()[0]} " in err for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_json(cli, command):
    assert "--json" in cli.out(f"{command} -h")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("neerest", "neerest"),
        ("nearest royal.vec", "WORDS"),
        ("nearest royal.vec king -k many", "many"),
        ("train word2vec topics.txt", "--output"),
        ("train word2vec topics.txt -o a.vsm --dims 5", "--dim"),
        ("train word2vec topics.txt -o a.vsm --loss softmax", "'hs'"),
    ],
)
def test_wrong_usage_exits_with_2(cli, line, named):
    assert named in cli.error(line, status=2)


@pytest.mark.filterwarnings("default")
def test_a_warning_is_one_line(cli):
    Path("twice.vec").write_text("a 1 0\nb 3 4\na 0 1\n")
    status, out, err = cli("nearest twice.vec a")
    assert (status, out) == (0, "b  0.600\n")
    assert err.startswith("warning: ")
    assert err.count("\n") == 1


def test_out_of_memory(cli, monkeypatch):
    def load(*_, **__):
        raise MemoryError

    monkeypatch.setattr(Vectors, "load", load)
    assert "out of memory" in cli.error("nearest royal.vec king")


def test_info_on_the_install(cli):
    facts = cli.json("info")
    assert facts["vsmcore"] == vsmcore.__version__
    assert facts["simd"] in facts["simd_levels"]
    assert ["threads", str(facts["threads"])] in map(str.split, cli.out("info").splitlines())


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("royal.vec", {"kind": "vectors", "n_keys": 5, "dim": 3}),
        ("corpus.vsm", {"kind": "corpus", "n_words": 80, "n_tokens": 24000, "n_sentences": 2000}),
        ("model.vsm", {"kind": "word2vec", "n_words": 80, "dim": 4, "epochs": 1}),
    ],
)
def test_info_on_a_file(cli, name, facts):
    Corpus.from_text("topics.txt").save("corpus.vsm")
    Word2Vec(dim=4, epochs=1).fit("corpus.vsm").save("model.vsm")
    assert cli.json(f"info {name}").items() >= facts.items()
