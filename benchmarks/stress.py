"""Each family on its usual data and on ten times that: time, memory, and the wait for Ctrl-C."""

import itertools
import signal
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness
from benchmarks.harness import Figures, print_header, print_row

ONCE = {"epochs": 1, "device": "cpu"}
WORDS_PER_LINE = 20
EDGES_PER_NODE = 20


def _labelled(text: str) -> tuple[list[str], list[int]]:
    lines = Path(text).read_text().splitlines()
    return lines, [len(line) % 2 for line in lines]


def _pictured(text: str) -> tuple[Any, list[str]]:
    lines = Path(text).read_text().splitlines()
    return np.random.default_rng(0).random((len(lines), 512), np.float32), lines


def _scored_pairs(text: str) -> tuple[list[tuple[str, str]], list[int]]:
    lines, labels = _labelled(text)
    return list(zip(lines[::2], lines[1::2], strict=True)), labels[::2]


def word2vec_through_gensim(text: str) -> None:
    from vsmcore.compat.gensim.models import Word2Vec

    with open(text) as file:
        Word2Vec([line.split() for line in file], epochs=1)


def classifier(text: str) -> None:
    lines, labels = _labelled(text)
    vsm.LinearClassifier(**ONCE).fit(lines, labels).predict(lines)


def kenlm_binary(text: str) -> None:
    vsm.NgramLM().fit(text).save(f"{text}.binary")
    vsm.load(f"{text}.binary").perplexity(text)


def near_duplicates(text: str) -> None:
    lines = Path(text).read_text().splitlines()
    matrix = vsm.SentenceEncoder(**ONCE).fit(lines[:5000]).encode(lines)
    vsm.Vectors(range(len(lines)), matrix).near_duplicates()


# The usual number of lines, and the job. The labels and features are noise: only cost is measured.
JOBS: dict[str, tuple[int, Callable[[str], object]]] = {
    "Word2vec": (80_000, lambda text: vsm.Word2Vec(**ONCE).fit(text)),
    "Word2vec through gensim's interface, from lists": (80_000, word2vec_through_gensim),
    "Doc2vec, and encoding its text": (
        80_000,
        lambda text: vsm.Doc2Vec(**ONCE).fit(text).encode(Path(text)),
    ),
    "Ranking embeddings": (8000, lambda text: vsm.RankingEmbeddings(**ONCE).fit(text)),
    "Phrases": (80_000, lambda text: vsm.Corpus.from_text(text).with_phrases()),
    "Counts": (80_000, lambda text: vsm.CountModel().fit(text)),
    "N-grams, in a trie": (80_000, lambda text: vsm.NgramLM(store="trie").fit(text)),
    "N-grams, to KenLM's file and scoring with it": (80_000, kenlm_binary),
    "Neural language model": (4000, lambda text: vsm.NeuralLM(**ONCE).fit(text)),
    "LSTM that carries its state": (
        4000,
        lambda text: vsm.NeuralLM(architecture="lstm", carry_state=True, **ONCE).fit(text),
    ),
    "Linear classifier, and predicting its text": (80_000, classifier),
    "Linear classifier, quantised": (
        8000,
        lambda text: vsm.LinearClassifier(**ONCE).fit(*_labelled(text)).quantize(),
    ),
    "DCNN": (8000, lambda text: vsm.DCNN(**ONCE).fit(*_labelled(text))),
    "Recursive network": (4000, lambda text: vsm.RecursiveNet(**ONCE).fit(*_labelled(text))),
    "Sentence encoder": (30_000, lambda text: vsm.SentenceEncoder(**ONCE).fit(text)),
    "Sentence encoder, from scored pairs": (
        12_000,
        lambda text: vsm.SentenceEncoder(**ONCE).fit(*_scored_pairs(text)),
    ),
    "Near-duplicates, by exact search": (10_000, near_duplicates),
    "Bilingual": (30_000, lambda text: vsm.BilingualModel(**ONCE).fit({"a": text, "b": text})),
    "Conditional": (2000, lambda text: vsm.ConditionalLM(**ONCE).fit(text, text)),
    "Images, with no captioner": (
        8000,
        lambda text: vsm.ImageTextModel(captioner=False, **ONCE).fit(*_pictured(text)),
    ),
    "Graph": (2_000_000, lambda edges: vsm.Corpus.from_graph(edges, walks=1, p=0.5, q=2)),
}


def write_graph(path: Path, n_edges: int) -> None:
    """Degrees follow a power law, with exponent 2.5, so there are large hubs."""
    import pyarrow.csv

    random = np.random.default_rng(0)
    nodes = random.permutation(n_edges // EDGES_PER_NODE)
    ends = nodes[(len(nodes) * random.random((2, n_edges)) ** 3).astype(np.int64)]
    pyarrow.csv.write_csv(pyarrow.table(list(ends), ["source", "target"]), path)


def measure(name: str, text: str) -> Figures:
    """Python hears a timer's signal exactly when it would hear Ctrl-C."""
    warnings.simplefilter("ignore")
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    JOBS[name][1](text)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return {"deaf_seconds": float(np.diff(heard).max())}


@click.command()
@click.argument("word", default="")
def main(word: str) -> None:
    """Runs the jobs that have WORD in their names, or all."""
    print(harness.processor_name())
    words = itertools.chain.from_iterable(vsm.Corpus.from_text(corpora.wikipedia()))
    lines = [" ".join(line) + "\n" for line in zip(*[words] * WORDS_PER_LINE, strict=False)]
    print_header("Job", "Tokens, or edges", "Seconds", "Memory, MB", "Longest wait for Ctrl-C, s")
    with tempfile.TemporaryDirectory() as folder:
        for name in (one for one in JOBS if word.lower() in one.lower()):
            runs, sizes = [], [JOBS[name][0], 10 * JOBS[name][0]]
            text = Path(folder) / "text"
            for size in sizes:
                if name == "Graph":
                    write_graph(text, size)
                else:
                    text.write_text("".join(lines[:size]))
                runs.append(harness.run(measure, name=name, text=text))
            forms = {"process_seconds": ".1f", "peak_megabytes": ",.0f", "deaf_seconds": ".1f"}
            cells = (" / ".join(format(run[one], forms[one]) for run in runs) for one in forms)
            per_line = 1 if name == "Graph" else WORDS_PER_LINE  # A graph's size is in edges.
            print_row(name, " / ".join(f"{size * per_line:,}" for size in sizes), *cells)


if __name__ == "__main__":
    main()
