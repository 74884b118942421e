from pathlib import Path

import numpy as np
import pytest

import vsmcore as vsm

TRAIN = "train doc2vec --dim 8 --epochs 2 --threads 1 --device cpu -q"


@pytest.fixture
def lines():
    lines = Path("topics.txt").read_text().splitlines()[:50]
    rows = [f"T{number},g{number % 2},{line}\r\n" for number, line in enumerate(lines)]
    Path("table.csv").write_text("".join(["\ufeffid,group,text\r\n", *rows]), "utf-8", newline="")
    return lines


def test_a_table_gives_what_python_gives(cli, lines):
    options = "--column text --tag-column id --tag-column group --document-vectors tags.vec"
    assert cli.json(f"{TRAIN} table.csv {options} -o model.vsm")["n_tags"] == 52
    tags = [[f"T{number}", f"g{number % 2}"] for number in range(50)]
    expected = vsm.Doc2Vec(dim=8, epochs=2, threads=1, device="cpu").fit(lines, tags=tags)
    written = vsm.load("tags.vec")
    assert written.keys == expected.document_vectors.keys
    np.testing.assert_array_equal(written.matrix, expected.document_vectors.matrix)
    cli.out("encode model.vsm table.csv --column text -o new.npy")
    np.testing.assert_array_equal(np.load("new.npy"), expected.encode(lines))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("topics.txt --tag-column id -o m.vsm", "no columns of tags"),
        ("table.csv --column text --tag-column name -o m.vsm", "has no column 'name'"),
        ("table.csv --tag-column id -o m.vsm", "--column"),
        ("topics.txt -o m.vsm --document-vectors tags.xyz", "cannot tell a format"),
        ("topics.txt -o m.vsm --document-vectors topics.txt", "would replace the input"),
        ("topics.txt -o m.vec --no-train-words", "no word vectors"),
    ],
)
def test_refusals(cli, lines, options, complaint):
    assert complaint in cli.error(f"{TRAIN} {options}")
    assert not list(Path().glob("m.*"))
