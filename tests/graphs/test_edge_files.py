import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import vsmcore as vsm

PAIRS = [(1, 2), (2, 3), (3, 1), (3, 40)]
TRIPLES = [(1, 2, 0.5), (2, 3, 2), (3, 1, 1), (3, 40, 7)]
NAMED = [("ann", "bob"), ("bob", "cy"), ("cy", "ann")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def walks(edges, **options):
    return list(vsm.Corpus.from_graph(edges, 5, 9, directed=True, **options))


def walks_in(name, text, **options):
    Path(name).write_bytes(text.encode())
    return walks(name, **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.txt", "1 2\n2 3\n3 1\n3 40"),
        ("e.txt", "  1   2 \n\n2\t3\r\n3 1 # a note\n#3 2\n3 40\n"),
        ("e.txt", "1\t2\n2 3\n3\t1\n3\t40\n"),
        ("e.txt", "# Nodes: 4 Edges: 4\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t1\n3\t40\n"),
        ("out.e", "% asym unweighted\n% 4 4 4\n1 2\n2 3\n3 1\n3 40\n"),
        ("e.txt", "node_a node_b\n1 2\n2 3\n3 1\n3 40\n"),
        ("e.csv", "1,2\r2,3\r3,1\r3,40\r"),
        ("e.csv", "\ufeffid_1,id_2\r\n1,2\r\n2,3\r\nid_1,id_2\r\n3,1\r\n3,40\r\n,\r\n"),
        ("e.csv", "sep=;\nFriends;;\n;;\nSource;Target;\n1;2;\n2;3;\n3;1;\n3;40;\n"),
        ("e.csv", "Target, Source\n2, 1\n3, 2\n1, 3\n40, 3\n"),
        ("e.csv", '"","a","b"\n"1",1,2\n"2",2,3\n"3",3,1\n"4",3,40\n'),
        ("e.csv", 'from,to,note\n1,2,"two\n# lines"\n2,3,\n3,1,x\n3,40,"a, b"\n'),
        ("e.csv", "a,b\n1,2.0\n2,3.0\n3,1.0\n3,40.0\n"),
        ("e.csv", "id_1,id_2,note\n1,2,x\n2,3,\n3,1,\n3,40,y\n"),
        ("e.csv", "Pages,,Other\nfrom,to,note\n1,2,x\n2,3,\n3,1,\n3,40,y\n"),
        ("e.tsv", "#one\ttwo\n1\t2\n2\t3\n3\t1\n3\t40\n"),
    ],
)
def test_pairs_as_people_save_them(name, text):
    assert walks_in(name, text) == walks(PAIRS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.txt", "1 2 .5\n2 3 2\n3 1 1e0\n3 40 +7\n"),
        ("e.txt", "1 2 0,5\n2 3 2,0\n3 1 1,0\n3 40 7,0\n"),
        ("e.txt", "# weight src dst\n0.5 1 2\n2 2 3\n1 3 1\n7 3 40\n"),
        ("e.csv", "a;b;Weight\n1;2;0,5\n2;3;2\n3;1;1\n3;40;7\n"),
        ("e.csv", "Source,Target,Id,Weight\n1,2,0,0.5\n2,3,1,2\n3,1,2,1\n3,40,3,7\n"),
    ],
)
def test_weights_as_people_save_them(name, text):
    assert walks_in(name, text) == walks(TRIPLES)
    assert walks(name, weighted=False) == walks(PAIRS)


@pytest.mark.parametrize(("edges", "names"), [(PAIRS, "ab"), (TRIPLES, ["a", "b", "weight"])])
def test_the_files_of_other_libraries(edges, names):
    frame = pd.DataFrame(edges, columns=list(names))
    frame.to_csv("pandas.csv.gz")
    frame.to_json("pandas.jsonl", orient="records", lines=True)
    frame.to_parquet("pandas.parquet")
    np.savetxt("numpy.txt", edges)
    graph = nx.from_pandas_edgelist(frame, "a", "b", list(names[2:]) or None, nx.DiGraph)
    graph.edges[2, 3]["colour"] = "red, or blue"
    nx.write_edgelist(graph, "attributes.edgelist")
    nx.write_edgelist(graph, "attributes.csv", delimiter=",")
    nx.write_weighted_edgelist(graph, "weighted.edgelist")
    for path in Path().iterdir():
        assert walks(path) == walks(edges), path


@pytest.mark.parametrize("header", ["", "source,target\n", "gene1,gene2\n", ",x,y\n"])
def test_a_header_over_names(header):
    index = "0," if header.startswith(",") else ""
    assert walks_in("e.csv", header + "".join(f"{index}{a},{b}\n" for a, b in NAMED)) == walks(
        NAMED
    )


def test_a_first_row_that_may_be_a_header_gets_a_warning():
    with pytest.warns(UserWarning, match="'boss' and 'worker' are in no other"):
        walks_in("e.csv", "boss,worker\nann,bob\nbob,cy\ncy,ann\n")
    assert walks("e.csv", columns="boss,worker") == walks(NAMED)
    assert walks("e.csv", columns=(1, 2)) == walks([("boss", "worker"), *NAMED])


def test_columns_by_number_never_lose_the_first_edge():
    with pytest.warns(UserWarning, match="if 'hub, shop' is a header, give the columns' names"):
        found = walks_in("e.csv", "hub,shop\n1,2\n2,3\n", columns=(1, 2))
    assert found == walks([("hub", "shop"), ("1", "2"), ("2", "3")])


@pytest.mark.parametrize(
    ("name", "text", "keys"),
    [
        ("e.txt", "007 7\n", ["007", "7"]),
        ("e.txt", "-1 9223372036854775807\n", [-1, 2**63 - 1]),
        ("e.txt", "1 9223372036854775808\n", ["1", "9223372036854775808"]),
        ("e.txt", "1.5 1.0\n", ["1.0", "1.5"]),
        ("e.txt", "node1 node2\nnode2 node3\n", ["node1", "node2", "node3"]),
        ("e.txt", "go to\nfrom to\n", ["from", "go", "to"]),
        ("e.txt", "New York\tSão Paulo\n", ["New York", "São Paulo"]),
        ("e.txt", '"New York" Rome\n', ["New York", "Rome"]),
        ("e.txt", "a\xa0b C#\n", ["C#", "a\xa0b"]),
        ("e.csv", '"Doe, J",NA\n', ["Doe, J", "NA"]),
        ("e.csv", "#cats,#dogs\n#dogs,#pets\n", ["#cats", "#dogs", "#pets"]),
    ],
)
def test_keys_are_integers_only_if_all_are(name, text, keys):
    assert sorted({walk[0] for walk in walks_in(name, text)}) == keys


def test_what_may_be_misread_gets_a_warning():
    chain = "".join(f"{node} {node + 1}\n" for node in range(20))
    with pytest.warns(UserWarning, match="but 'NA' is not, so all keys are strings"):
        walks_in("e.txt", chain + "3 NA\n")
    with pytest.warns(UserWarning, match="line 2: '#cats dogs' is taken as a comment"):
        walks_in("e.txt", "pets #cats\n#cats dogs\n")


def test_several_files_are_one_graph():
    Path("parts").mkdir()
    Path("parts/0.csv").write_text("from,to\n1,2\n2,3\n")
    Path("parts/1.txt.gz").write_bytes(gzip.compress(b"3 1\n3 40\n"))
    Path("parts/2.csv").write_text("from,to\n")
    for source in ("parts", "parts/*", Path("parts").glob("*")):
        assert walks(source) == walks(PAIRS)


def test_columns_format_and_encoding():
    text = "Ratings, 2020\n\nstars,when,user,film\n" + "".join(
        f"{weight},2020,{a},{b}\n" for a, b, weight in TRIPLES
    )
    Path("e.csv").write_text(text, encoding="utf-16")
    assert walks("e.csv", columns=["user", "film", "stars"], encoding="utf-16") == walks(TRIPLES)
    assert walks_in("e.txt", "a b,c d\n", format="csv") == walks([("a b", "c d")])
    assert walks_in("e.csv", "a,b c,d\n", format="lines") == walks([("a,b", "c,d")])


def test_a_long_file_that_stops_being_plain():
    edges = [(node, node + 1, 1 + node % 3) for node in range(9000)]
    lines = [f"{a},{b},{weight}\n" for a, b, weight in edges]
    lines[8500] = '"8500", 8501, 2\n\n'
    assert walks_in("e.csv", "# A chain\n" + "".join(lines)) == walks(edges)
    for at, number in [(5000, 5002), (8999, 9002)]:
        with pytest.raises(vsm.DataError, match=f"line {number}: a weight must"):
            walks_in("e.csv", "# A chain\n" + "".join([*lines[:at], "1,2,-1\n", *lines[at:]]))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("e.txt", "", "e.txt has no edges"),
        ("e.txt", "# Nothing\n\n", "e.txt has no edges"),
        ("e.csv", "source,target\n", "e.csv has no edges"),
        ("e.txt", "1\n2\n", "starts with '1', which is one column"),
        ("e.txt", "1 2\n2 3 4 5\n", "line 2: 4 fields, but the first row has 2"),
        ("e.txt", "1 2 1\n2 3\n", "line 2: 2 fields, but the first row has 3"),
        ("e.csv", "a,b\n1,2\n,3\n", "line 3: a node is missing"),
        ("e.csv", "a,b\n1,2\n3\n", "line 3: a node is missing"),
        ("e.csv", "a,b,weight\n1,2,1\n2,3,\n", "line 3: the weight is missing"),
        ("e.csv", "a;b;weight\n1;2;1,500\n", "line 2: the comma in '1,500' may mark"),
        ("e.csv", 'a,b\n1,2\n"3,4\n', "line 3: .*check the row's quotes"),
        ("e.txt", "1 2 1\n2 3 -1\n", "line 2: a weight must .* not -1; --no-weighted"),
        ("e.txt", "1 2 1082040961\n", "weights or times, as in 1082040961"),
        ("e.txt", "1 2 5 1082040961\n", "4 columns with no names; name the source"),
        ("e.txt", "# SRC DST YEAR\n1 2 1999\n", "'YEAR' may be the weight or not"),
        ("e.csv", "user,film,stars\n1,2,5\n", "has the columns 'user, film, stars'; name"),
        ("e.jsonl", '{"a": 1, "b": 2}\n{"a": 2}\n', "line 2: a node is missing"),
        ("e.jsonl", '{"a": 1, "b": 2}\n{"a": 2, "b": 3, "w": 9}', "line 1: the weight is missing"),
        ("e.txt", "%%MatrixMarket matrix\n3 3 1\n1 2 1\n", "so it is no edge list"),
        ("e.graphml", "<graphml>", "read it with NetworkX"),
    ],
)
def test_mistakes(name, text, message):
    with pytest.raises(vsm.DataError, match=message):
        walks_in(name, text)


def test_a_misspelt_column():
    with pytest.raises(vsm.DataError, match=r"no column 'sorce'.*did you mean 'source'"):
        walks_in("e.csv", "source,target\n1,2\n", columns="sorce,target")


def test_joined_exports_each_start_with_a_byte_order_mark(tmp_path):
    export = "\ufeffsource;target;weight\r\na;b;2\r\n"
    (tmp_path / "edges.csv").write_bytes(2 * export.encode())
    assert sorted(vsm.Corpus.from_graph(tmp_path / "edges.csv").vocabulary) == ["a", "b"]


def test_an_index_with_no_header_is_warned_of(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("".join(f"{row},{50 + row % 2},52\n" for row in range(12)))
    with pytest.warns(UserWarning, match="counts the rows"):
        vsm.Corpus.from_graph(path)
    assert sorted(vsm.Corpus.from_graph(path, columns=[2, 3]).vocabulary) == [50, 51, 52]
