import gzip
from pathlib import Path

import pytest
from gensim.models.word2vec import LineSentence

import vsmcore as vsm

EDGES = "source,target,weight\nann,bob,1\nbob,zoë,2\nzoë,ann,1\nzoë,dee,5\n"
OPTIONS = "--walks 3 --length 6 --p 0.5 --q 2 --directed --seed 4"


@pytest.fixture
def expected():
    Path("edges.csv").write_text(EDGES, encoding="utf-8")
    return vsm.Corpus.from_graph("edges.csv", 3, 6, 0.5, 2, directed=True, seed=4)


def test_walks_are_printed_or_written_as_text_that_gensim_reads(cli, expected):
    text = cli.out(f"walk edges.csv {OPTIONS}")
    assert text == "".join(" ".join(walk) + "\n" for walk in expected)
    report = cli.out(f"walk edges.csv {OPTIONS} -o walks.txt.gz")
    assert report.startswith("walks.txt.gz: 12 walks over 4 nodes, in ")
    assert gzip.decompress(Path("walks.txt.gz").read_bytes()).decode() == text
    assert list(LineSentence("walks.txt.gz")) == list(expected)


def test_walks_are_saved_as_a_corpus(cli, expected):
    Path("walk.toml").write_text("walks = 3\nlength = 6\np = 0.5\nq = 9\ndirected = true\n")
    facts = cli.json("walk edges.csv --config walk.toml --q 2 --seed 4 -o walks.vsm")
    assert (facts["n_nodes"], facts["n_walks"], facts["n_tokens"]) == (4, 12, expected.n_tokens)
    assert list(vsm.load("walks.vsm")) == list(expected)


def test_edges_come_from_a_pipe(start):
    process = start("walk - --walks 1 --length 3 --directed")
    out, _ = process.communicate(b"# A path\n1 2\n2 3\n")
    assert sorted(out.splitlines()) == [b"1 2 3", b"2 3", b"3"]


def test_word2vec_trains_on_a_graph(cli, expected):
    cli.out(f"train word2vec edges.csv --graph {OPTIONS} --dim 4 --threads 1 -o nodes.vsm")
    trained = vsm.load("nodes.vsm").vectors
    vectors = vsm.Word2Vec(dim=4, seed=4, threads=1).fit(expected).vectors
    assert trained.keys == vectors.keys
    assert (trained[trained.keys] == vectors[vectors.keys]).all()


def test_a_model_learns_new_nodes(cli, expected):
    Path("more.txt").write_text("dee eve\n")
    cli.out("train word2vec edges.csv --graph --dim 4 -o nodes.vsm")
    cli.out("train word2vec more.txt --graph --update nodes.vsm -o nodes.vsm")
    assert set(vsm.load("nodes.vsm").vocabulary) == {*expected.vocabulary, "eve"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("walk cities.csv", "the node 'New York' cannot be written"),
        ("train word2vec cities.csv --graph -o a.vec", "the node 'New York' cannot be written"),
        ("walk cities.csv -o cities.csv", "cities.csv"),
        ("walk cities.csv --json", "name one with -o"),
        ("walk cities.csv --q 0", "q must be above 0"),
        ("walk topics.txt", "columns with no names"),
        ("train word2vec topics.txt --walks 5 -o a.vsm", "--walks applies only with --graph"),
        ("train word2vec cities.csv --graph --column from -o a.vsm", "name them with --columns"),
        ("train word2vec cities.csv --graph --phrases 1 -o a.vsm", "does not apply to --graph"),
        ("train word2vec cities.csv --graph --workers 2 -o a.vsm", "does not apply to --workers"),
    ],
)
def test_mistakes(cli, line, message):
    Path("cities.csv").write_text("from,to\nNew York,Rome\n")
    assert message in cli.error(line)


def test_columns_with_commas_in_their_names(cli):
    Path("calls.csv").write_text("From,name;To,name;Calls\nAnn;Bob;1,5\nBob;Cy;2\n")
    walks = cli.out('walk calls.csv --columns "From,name","To,name",Calls')
    assert set(walks.split()) == {"Ann", "Bob", "Cy"}
