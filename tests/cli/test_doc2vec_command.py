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
    options = "--column text --tag-column id --tag-column group"
    assert cli.json(f"{TRAIN} table.csv {options} -o model.vsm")["n_tags"] == 52
    tags = [[f"T{number}", f"g{number % 2}"] for number in range(50)]
    expected = vsm.Doc2Vec(dim=8, epochs=2, threads=1, device="cpu").fit(lines, tags=tags)
    cli.out("convert model.vsm tags.vec --documents")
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
        ("topics.txt -o m.vec --no-train-words", "no word vectors"),
    ],
)
def test_refusals(cli, lines, options, complaint):
    assert complaint in cli.error(f"{TRAIN} {options}")
    assert not list(Path().glob("m.*"))


def test_documents_near_a_tag_or_a_text(cli, lines):
    cli.out(f"{TRAIN} topics.txt -o model.vsm")
    model = vsm.load("model.vsm")
    word = lines[0].split()[0]
    found = cli.json(f"nearest model.vsm --documents 3 {word} -k 4")
    for result, query in zip(found, [3, model.encode(word)], strict=True):
        expected = [key for key, _ in model.document_vectors.nearest(query, k=4)]
        assert [one["key"] for one in result["nearest"]] == expected
    assert "is no tag" in cli.error("nearest model.vsm --documents unheard")
    assert "for a doc2vec model" in cli.error("nearest royal.vec --documents man")


def test_a_repeated_key_is_refused_with_its_rows(cli, lines):
    cli.out(f"{TRAIN} topics.txt -o model.vsm")
    error = cli.error("encode model.vsm table.csv --column text --keep group -o keyed.vsm")
    assert "texts 1 and 3 both have the key 'g0'" in error
