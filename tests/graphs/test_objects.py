import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse

import vsmcore as vsm
from vsmcore.text.graphs import objects

PAIRS = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 3)]
TRIPLES = [(*pair, weight) for pair, weight in zip(PAIRS, [1, 2.5, 3, 0.5, 2], strict=True)]


def walks(edges, **options):
    return list(vsm.Corpus.from_graph(edges, 5, 9, p=0.5, q=2, **options))


def graph_of(kind, triples):
    graph = kind()
    graph.add_weighted_edges_from(triples)
    return graph


def matrix_of(triples):
    sources, targets, weights = zip(*triples, strict=True)
    return scipy.sparse.coo_array((weights, (sources, targets)), shape=(4, 4))


@pytest.mark.parametrize(
    "edges",
    [
        set(PAIRS),
        [list(pair) for pair in PAIRS],
        list(np.array(PAIRS)),
        np.array(PAIRS, np.uint8),
        np.array(PAIRS, object),
        np.asfortranarray(PAIRS, float),
        pd.DataFrame(PAIRS),
        pd.DataFrame(PAIRS, columns=["user", "friend"]).astype("Int64"),
        pd.DataFrame(PAIRS, columns=["to", "from"]).assign(kind="likes").reset_index(),
        pd.Series(PAIRS),
        pa.table(pd.DataFrame(PAIRS, columns=["a", "b"])),
        nx.Graph(PAIRS),
        nx.Graph(PAIRS).edges,
        nx.MultiGraph(PAIRS * 2),
        nx.MultiGraph(PAIRS * 2).edges,
        nx.to_scipy_sparse_array(nx.Graph(PAIRS)),
        scipy.sparse.lil_matrix(nx.to_numpy_array(nx.Graph(PAIRS)), dtype=bool),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_every_form_of_a_graph_gives_the_same_walks(edges):
    found = walks(edges)
    assert found == walks(iter(PAIRS))
    assert type(found[0][0]) is int


@pytest.mark.parametrize(
    "edges",
    [
        np.array(TRIPLES),
        pd.DataFrame(TRIPLES, columns=["a", "b", "count"]),
        nx.to_pandas_edgelist(graph_of(nx.Graph, TRIPLES)),
        graph_of(nx.Graph, TRIPLES),
        graph_of(nx.Graph, TRIPLES).edges(data=True),
        nx.to_scipy_sparse_array(graph_of(nx.Graph, TRIPLES)),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_weights_are_used_unless_they_are_turned_off(edges):
    assert walks(edges) == walks(TRIPLES) != walks(PAIRS)
    assert walks(edges, weighted=False) == walks(PAIRS)


@pytest.mark.parametrize("edges", [graph_of(nx.DiGraph, TRIPLES), matrix_of(TRIPLES)])
def test_a_matrix_and_a_networkx_graph_say_whether_they_are_directed(edges):
    assert walks(edges) == walks(TRIPLES, directed=True) != walks(TRIPLES)
    assert walks(edges, directed=False) == walks(TRIPLES)


def test_an_edge_with_no_weight_among_others_weighs_one(monkeypatch):
    monkeypatch.setattr(objects, "BATCH_SIZE", 2)
    edges = [(0, 1, {}), (1, 2, {}), (2, 0, {"weight": 3}), (2, 3, {}), (3, 3, {"colour": 1})]
    assert walks(edges) == walks([(a, b, more.get("weight", 1)) for a, b, more in edges])


def test_isolated_nodes_are_kept():
    graph = nx.Graph([(0, 1)])
    graph.add_node(2)
    stored_zero = scipy.sparse.coo_array(([1, 1, 0], ([0, 1, 2], [1, 0, 0])), shape=(3, 3))
    assert walks(graph).count([2]) == 5
    assert walks(stored_zero) == walks(graph)


def test_columns_choose_from_a_frame_or_an_array():
    frame = pd.DataFrame(TRIPLES, columns=["a", "b", "stars"]).assign(year=2020)
    assert walks(frame, columns=("a", "b", "stars")) == walks(TRIPLES)
    assert walks(frame.to_numpy(), columns=(1, 2)) == walks(PAIRS)


@pytest.mark.parametrize(
    ("edges", "keys"),
    [
        ([("1", "2")], ["1", "2"]),
        ([("New York", ""), ("", "Zürich")], ["", "New York", "Zürich"]),
        ([(-(2**63), np.int16(7)), (7.0, 2**63 - 1)], [-(2**63), 7, 2**63 - 1]),
        (np.array([[1, 2**63]], np.uint64), ["1", str(2**63)]),
        ([(7, "milk")], ["7", "milk"]),
        (pd.DataFrame({"user": [7], "item": ["milk"]}), ["7", "milk"]),
        (nx.grid_2d_graph(1, 2), ["(0, 0)", "(0, 1)"]),
    ],
)
def test_strings_and_integers_keep_their_type_and_other_nodes_are_named_by_str(edges, keys):
    assert sorted(vsm.Corpus.from_graph(edges).vocabulary) == keys


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ([], "has no edges"),
        (np.zeros((0, 2)), "has no edges"),
        (nx.empty_graph(3), "has no edges"),
        ([(1, 2, 0)], "no edges above weight 0"),
        (7, "not int"),
        ({"a": ["b"]}, "not dict"),
        (["ab", "bc"], r"edge 1 must be \(source, target\)"),
        ([1, 2], r"edge 1 must be \(source, target\)"),
        ([(1, 2), (2, 3, 1.5)], "edge 2 has 3 values, but the first has 2"),
        ([(1, 2), (2, [3])], "edge 2: a node must be hashable"),
        ([(1, 2), (None, 3)], "edge 2: a node is missing"),
        (pd.DataFrame({"a": [1, 2], "b": [2, None]}), "edge 2: a node is missing"),
        ([(1, "1")], "1 and '1' would both have the key"),
        ([(1, 2, 1), (2, 3, -1)], "edge 2: a weight must be finite and at least 0, not -1"),
        ([(1, 2, float("nan"))], "not nan"),
        (np.array([[1, 2, np.inf]]), "not inf"),
        ([(1, 2, None)], "edge 1: the weight is missing"),
        ([(1, 2, "likes")], "the weight 'likes' is not a number.*weighted=False"),
        (matrix_of([(1, 2, -3)]), "row 1, column 2: a weight must"),
        (matrix_of([(1, 2, 1j)]), "real numbers"),
        (scipy.sparse.csr_array((2, 3)), "is square"),
        (np.eye(5), "pass scipy.sparse.csr_array"),
        (np.array(PAIRS).T, "pass its transpose"),
        (pd.DataFrame(TRIPLES, columns=["a", "b", "c"]), "has the columns 'a, b, c'; name"),
        (pd.DataFrame(TRIPLES, columns=["src", "dst", "year"]), "'year' may be the weight or not"),
    ],
)
def test_mistakes(edges, message):
    with pytest.raises(vsm.Error, match=message):
        vsm.Corpus.from_graph(edges)


def test_options_that_cannot_be_met():
    with pytest.raises(vsm.DataError, match="has no weights"):
        vsm.Corpus.from_graph(PAIRS, weighted=True)
    with pytest.raises(vsm.SettingError, match="columns applies only to"):
        vsm.Corpus.from_graph(PAIRS, columns=(1, 2))
