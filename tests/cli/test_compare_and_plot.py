from pathlib import Path

import pytest

import vsmcore as vsm
from tests.sentences.examples import reviews


def test_compare(cli):
    Path("pairs").write_text("man woman 1\nman king 3\nking queen 4\nman café 0\n")
    vsm.load("royal.vec").subset(["man", "woman", "king", "queen"]).save("<b>.vsm")
    line = "compare royal.vec <b>.vsm -t pairs"
    assert "spearman on 3 of 4 items" in cli.out(f"{line} --html page.html")
    (result,) = cli.json(line)
    assert [(one["score"], one["coverage"]) for one in result["models"].values()] == [
        (1, 1),
        (1, 0.75),
    ]
    page = Path("page.html").read_text()
    assert "&lt;b&gt;.vsm" in page
    assert not any(mark in page for mark in ("<b>", "src=", "href="))
    assert "two or more" in cli.error("compare royal.vec royal.vec -t pairs")


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("map royal.vec man queen -k 1 -o out.png", b"\x89PNG"),
        ("analogies royal.vec man woman king queen -o out.pdf", b"%PDF"),
        ("training model.vsm -o out.svg", b"<?xml"),
        ("confusion model.vsm test.txt -o out.png", b"\x89PNG"),
        ("tree model.vsm not good -o out.png", b"\x89PNG"),
    ],
)
def test_plot(cli, line, start):
    texts, labels = reviews(30)
    vsm.RecursiveNet(dim=4, epochs=2).fit(texts, labels).save("model.vsm")
    Path("test.txt").write_text("".join(map("__label__{} {}\n".format, labels, texts)))
    assert Path(cli.json(f"plot {line}")["output"]).read_bytes().startswith(start)


def test_the_projector_and_refusals(cli):
    cli.out("plot projector royal.vec -o logs --limit 2")
    assert Path("logs/metadata.tsv").read_text() == "man\nwoman\n"
    assert ".png" in cli.error("plot map royal.vec man king -o out.doc")
    assert "no partner" in cli.error("plot analogies royal.vec man -o out.png")
