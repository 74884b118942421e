"""node2vec beside PecanPy, on Facebook's page-page graph: the walks, and edges to vectors."""

import functools
import importlib
import sys
import tempfile
import time
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import click
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

import vsmcore as vsm
from benchmarks import corpora, harness, peers
from benchmarks.harness import Figures, median, print_header, print_row, ratio
from vsmcore.backend import allowed_cores

# PecanPy's defaults, and those of gensim that it leaves alone.
WALKS = 10
LENGTH = 80  # Nodes. PecanPy counts steps.
WORD2VEC = {"dim": 128, "window": 10, "epochs": 1, "sample": 1e-3, "learning_rate": 0.025}
BIASES = {"p": 0.5, "q": 2}
# The first is the faster here. DenseOTF would hold a 4 GB matrix, and scan a row at each step.
MODES = ["PreComp", "SparseOTF"]
WALK_TIMES = {"As lists": "seconds", "Against its compiled kernel alone": "kernel_seconds"}
N_NODES = 22_470
THREADS = allowed_cores()


def pecanpy_graph(mode: str) -> Any:
    sys.modules["nptyping"] = MagicMock()  # It needs NumPy 1, and only annotates types.
    kind = getattr(importlib.import_module("pecanpy.pecanpy"), mode)
    return kind(**BIASES, workers=THREADS, random_state=1)


def compile_once(graph: Any) -> None:
    """PecanPy makes new closures for each call, and so compiles again. These ones are kept."""
    graph._preprocess_transition_probs()
    graph.get_move_forward = functools.cache(graph.get_move_forward)
    graph.get_has_nbrs = functools.cache(graph.get_has_nbrs)
    graph.simulate_walks(1, 2)


def walks_in_turn(mode: str, edges: str, rounds: int) -> dict[str, Any]:
    """PecanPy's graph and tables are built beforehand, and ours are part of the time."""
    graph = pecanpy_graph(mode)
    graph.read_edg(edges, weighted=False, directed=False)
    compile_once(graph)
    kernel = graph._random_walks
    pairs = np.loadtxt(edges, np.int64)
    vsm.Corpus.from_graph(pairs[:10])  # Its imports.
    kernel_seconds = []

    def timed_kernel(*arguments: Any) -> Any:
        start = time.perf_counter()
        matrix = kernel(*arguments)
        kernel_seconds.append(time.perf_counter() - start)
        return matrix

    def pecanpy() -> Figures:
        seconds = seconds_for(lambda: graph.simulate_walks(WALKS, LENGTH - 1))
        return {"seconds": seconds, "kernel_seconds": kernel_seconds[-1]}

    def vsmcore() -> Figures:
        seconds = seconds_for(lambda: vsm.Corpus.from_graph(pairs, WALKS, LENGTH, **BIASES))
        return {"seconds": seconds, "kernel_seconds": seconds}

    graph._random_walks = timed_kernel
    return harness.alternate(rounds, pecanpy=pecanpy, vsmcore=vsmcore)


def seconds_for(make_walks: Callable[[], Sized]) -> float:
    start = time.perf_counter()
    walks = make_walks()
    seconds = time.perf_counter() - start
    assert len(walks) == WALKS * N_NODES
    return seconds


def pecanpy_vectors(mode: str, edges: str, target: str) -> Figures:
    graph = pecanpy_graph(mode)
    start = time.perf_counter()
    graph.read_edg(edges, weighted=False, directed=False)
    matrix = graph.embed(WORD2VEC["dim"], WALKS, LENGTH - 1, WORD2VEC["window"], WORD2VEC["epochs"])
    seconds = time.perf_counter() - start
    np.save(target, matrix[np.argsort(list(map(int, graph.nodes)))])
    return {"seconds": seconds}


def our_vectors(edges: str, target: str) -> Figures:
    model = vsm.Word2Vec(**WORD2VEC, device="cpu")
    start = time.perf_counter()
    vectors = model.fit(vsm.Corpus.from_graph(edges, WALKS, LENGTH, **BIASES)).vectors
    seconds = time.perf_counter() - start
    np.save(target, vectors[sorted(vectors.keys)])
    return {"seconds": seconds}


def label_accuracy(matrix: NDArray[np.float32], labels: NDArray[np.int64]) -> float:
    """Logistic regression on unit vectors, by five-fold cross-validation over the nodes."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.preprocessing import normalize

    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    classifier = LogisticRegression(C=10, max_iter=1000)
    with threadpool_limits(1):  # NumPy's and SciPy's threads would spin on each other's cores.
        return 100 * cross_val_score(classifier, normalize(matrix), labels, cv=folds).mean()


def read_pairs(name: str) -> NDArray[np.int64]:
    return np.loadtxt(corpora.data_file(name), np.int64, delimiter=",", skiprows=1)


def compare_settings() -> None:
    """The second row was chosen on the LastFM graph, with p and q at 1."""
    walks = vsm.Corpus.from_graph(read_pairs("graphs/facebook/edges.csv.gz"), **BIASES)
    labels = read_pairs("graphs/facebook/target.csv.gz")[:, 1]
    print_header("On one thread", "Node labels, %")
    for model in (vsm.Word2Vec(), vsm.Word2Vec(epochs=1, learning_rate=0.025)):
        name = repr(model)
        vectors = model.set_params(threads=1, device="cpu").fit(walks).vectors
        print_row(name, f"{label_accuracy(vectors[sorted(vectors.keys)], labels):.1f}")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["walks", "vectors", "settings"]))
@click.option("--rounds", default=3, help="Of the walks. The vectors take minutes, and get one.")
@click.option("--mode", type=click.Choice(MODES), default=MODES[0], help="PecanPy's.")
def main(parts: tuple[str, ...], mode: str, rounds: int) -> None:
    print(f"{harness.processor_name()}, {THREADS} threads")
    environment = {"PYTHONPATH": str(peers.folder_of("pecanpy")), "NUMBA_NUM_THREADS": str(THREADS)}
    with tempfile.TemporaryDirectory() as folder:
        edges = Path(folder) / "edges.tsv"  # PecanPy reads neither a header nor gzip.
        np.savetxt(edges, read_pairs("graphs/facebook/edges.csv.gz"), "%d", "\t")
        peer = functools.partial(harness.run, environment=environment, mode=mode, edges=edges)
        ours = functools.partial(harness.run, edges=edges)
        if "walks" in parts or not parts:
            runs = peer(walks_in_turn, rounds=rounds)
            print_header("Walks", "PecanPy, s", "vsmcore, s", "Gain")
            for name, figure in WALK_TIMES.items():
                times = (f"{median(runs[one], figure):.2f}" for one in ("pecanpy", "vsmcore"))
                print_row(name, *times, ratio(runs["pecanpy"], runs["vsmcore"], figure))
        if "vectors" in parts or not parts:
            target = Path(folder) / "vectors.npy"
            labels = read_pairs("graphs/facebook/target.csv.gz")[:, 1]
            print_header("Edges to vectors", "Seconds", "Memory, MB", "Node labels, %")
            for name, measure in {
                "PecanPy, with gensim": lambda: peer(pecanpy_vectors, target=target),
                "vsmcore": lambda: ours(our_vectors, target=target),
            }.items():
                figures = measure()
                cost = (f"{figures['seconds']:.1f}", f"{figures['peak_megabytes']:,.0f}")
                print_row(name, *cost, f"{label_accuracy(np.load(target), labels):.1f}")
    if "settings" in parts or not parts:
        compare_settings()


if __name__ == "__main__":
    main()
