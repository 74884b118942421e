import functools
from pathlib import Path

import pytest

from vsmcore import Word2Vec
from vsmcore.datasets import docstrings

MODULE = '''
"""Serves one HTTPServer to a client_socket.

Too short.

For example, you may call it
>>> serve(these, are, not, words, of, prose)
"""
value = "code and strings are not prose at all"
# A comment that goes on
# over 2 lines.
'''


def test_on_the_documentation(cli, monkeypatch):
    monkeypatch.setattr("vsmcore.cli.demo.Word2Vec", functools.partial(Word2Vec, threads=1))
    result = cli.json("demo")
    assert result["n_tokens"] > 1_700_000
    assert "tcp" in result["nearest"]["socket"]
    assert result["analogy"] == ["row", "rows", "column", "columns"]


def test_what_counts_as_prose(monkeypatch):
    Path("module.py").write_text(MODULE)
    monkeypatch.setattr(docstrings, "_source_files", lambda: [Path("module.py")])
    assert list(docstrings.paragraphs()) == [
        "serves one http server to a client socket",
        "for example you may call it",
        "a comment that goes on over lines",
    ]


def test_on_the_users_text(cli):
    result = cli.json("demo topics.txt")
    assert (result["n_tokens"], result["n_words"], len(result["nearest"])) == (24000, 80, 5)
    for word, nearest in result["nearest"].items():
        assert {key[:2] for key in nearest[:5]} == {word[:2]}


def test_the_command_that_it_suggests_works(cli):
    rows = "".join(f"1,Café. {line}" for line in Path("topics.txt").read_text().splitlines(True))
    Path("a.csv").write_text("id,text\n" + rows, encoding="cp1252")
    out = cli.out("demo a.csv --column text --encoding cp1252")
    assert "Learned 82 vectors" in out
    assert cli.json(out.split("Next: vsmcore ")[1])["n_words"] == 82


@pytest.mark.parametrize(("text", "n_words"), [("a b", 2), ("The cats saw the cat.", 5)])
def test_on_a_few_words(cli, text, n_words):
    Path("a.txt").write_text(text)
    assert f"Learned {n_words} vectors" in cli.out("demo a.txt")
