"""Each family on its usual data and on ten times that: time, memory, and the wait for Ctrl-C."""

import itertools
import signal
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness
from benchmarks.harness import Figures, print_header, print_row

ONCE = {"epochs": 1, "device": "cpu"}
# The usual number of lines, and the job. The labels and features are noise: only cost is measured.
JOBS: dict[str, tuple[int, Any]] = {
    "Word2vec": (80_000, lambda text: vsm.Word2Vec(**ONCE).fit(text)),
    "Doc2vec": (80_000, lambda text: vsm.Doc2Vec(**ONCE).fit(text).encode(Path(text))),
    "Phrases": (80_000, lambda text: vsm.Corpus.from_text(text).with_phrases()),
    "Counts": (80_000, lambda text: vsm.CountModel().fit(text)),
    "N-grams": (80_000, lambda text: vsm.NgramLM(store="trie").fit(text)),
    "Neural": (4000, lambda text: vsm.NeuralLM(**ONCE).fit(text)),
    "DCNN": (8000, lambda text: vsm.DCNN(**ONCE).fit(*_labelled(text))),
    "Recursive": (4000, lambda text: vsm.RecursiveNet(**ONCE).fit(*_labelled(text))),
    "Sentence encoder": (30_000, lambda text: vsm.SentenceEncoder(**ONCE).fit(text)),
    "Bilingual": (30_000, lambda text: vsm.BilingualModel(**ONCE).fit({"a": text, "b": text})),
    "Conditional": (2000, lambda text: vsm.ConditionalLM(**ONCE).fit(text, text)),
    "Images": (
        8000,
        lambda text: vsm.ImageTextModel(captioner=False, **ONCE).fit(*_pictured(text)),
    ),
    "Graph": (2_000_000, lambda edges: vsm.Corpus.from_graph(edges, walks=1, p=0.5, q=2)),
}
WORDS_PER_LINE = 20
EDGES_PER_NODE = 20


def _labelled(text: str) -> tuple[list[str], list[int]]:
    lines = Path(text).read_text().splitlines()
    return lines, [len(line) % 2 for line in lines]


def _pictured(text: str) -> tuple[Any, list[str]]:
    lines = Path(text).read_text().splitlines()
    return np.random.default_rng(0).random((len(lines), 512), np.float32), lines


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
@click.argument("names", nargs=-1, type=click.Choice(list(JOBS)))
def main(names: tuple[str, ...]) -> None:
    print(harness.processor_name())
    words = itertools.chain.from_iterable(vsm.Corpus.from_text(corpora.wikipedia()))
    lines = [" ".join(line) + "\n" for line in zip(*[words] * WORDS_PER_LINE, strict=False)]
    print_header("Family", "Tokens", "Seconds", "Memory, MB", "Longest wait for Ctrl-C, s")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or JOBS:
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
