"""Doc2vec beside gensim at equal settings: training, inference, and what the vectors classify.

The documents are Wikipedia's paragraphs, film reviews and TREC's questions. A fifth of each is
kept from training, and inferred. Logistic regression then classifies the reviews and the questions.
"""

import functools
import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

import vsmcore as vsm
from benchmarks import corpora, harness, sentence_data
from benchmarks.harness import Figures, alternate, median, print_header, print_row, ratio

N_PARAGRAPHS = 12_000
SETTINGS = {
    "dim": 100,
    "window": 5,
    "negatives": 5,
    "sample": 1e-4,
    "learning_rate": 0.05,
    "final_learning_rate": 1e-4,
    "min_count": 3,
    "epochs": 10,
}
MODELS: dict[str, dict[str, Any]] = {
    "dbow": {"architecture": "dbow", "train_words": False},
    "dbow-words": {"architecture": "dbow", "train_words": True},
    "dbow-tree": {"architecture": "dbow", "train_words": False, "loss": "hs"},
    "dm": {"architecture": "dm"},
    "dm-concat": {"architecture": "dm", "combine": "concat"},
}
LABELS = {
    "dbow": "DBOW",
    "dbow-words": "DBOW with word training",
    "dbow-tree": "DBOW, hierarchical softmax",
    "dm": "DM by the mean",
    "dm-concat": "DM by concatenation",
}
TASKS = ("reviews", "questions")
_N_FOLDS = 5


def write_documents(folder: Path) -> None:
    """For each part, a document on each line, and the same lines of `task TAB label`."""
    paragraphs = itertools.islice(vsm.Corpus.from_text(corpora.wikipedia()), N_PARAGRAPHS)
    rows = [(" ".join(words), "\t") for words in paragraphs]
    reviews = sentence_data.read("rt-polarity", encoding="cp1252")
    questions = sentence_data.read("trec/train_5500.label.gz", encoding="latin-1")
    for task, labelled in zip(TASKS, (reviews, questions), strict=True):
        for text, label in zip(*labelled, strict=True):
            rows.append((" ".join(text.lower().split()), f"{task}\t{label}"))
    order = np.random.default_rng(0).permutation(len(rows))
    for part, chosen in zip(("new", "train"), np.split(order, [len(rows) // 5]), strict=True):
        for column, suffix in enumerate(("txt", "labels")):
            lines = (rows[row][column] + "\n" for row in chosen)
            (folder / f"{part}.{suffix}").write_text("".join(lines), "utf-8")


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8").split("\n")[:-1]


def gensim_job(folder: str, threads: int, seed: int, **settings: Any) -> Figures:
    """It trains fastest from a file, and infers fastest on one thread or on all, by the model."""
    from gensim.models.doc2vec import Doc2Vec

    is_tree = settings.get("loss") == "hs"
    start = time.perf_counter()
    model = Doc2Vec(
        corpus_file=f"{folder}/train.txt",
        dm=int(settings["architecture"] == "dm"),
        dbow_words=int(settings.get("train_words", False)),
        dm_concat=int(settings.get("combine") == "concat"),
        hs=int(is_tree),
        negative=0 if is_tree else settings["negatives"],
        vector_size=settings["dim"],
        alpha=settings["learning_rate"],
        min_alpha=settings["final_learning_rate"],
        workers=threads,
        seed=seed,
        **{name: settings[name] for name in ("window", "sample", "min_count", "epochs")},
    )
    training = time.perf_counter() - start
    texts = [line.split() for line in _lines(Path(folder, "new.txt"))]
    times = []
    for n_threads in {1, threads}:
        start = time.perf_counter()
        with ThreadPoolExecutor(n_threads) as pool:
            parts = pool.map(
                lambda rows: [model.infer_vector(texts[row]) for row in rows],
                np.array_split(np.arange(len(texts)), 16),
            )
            inferred = np.concatenate(list(parts))
        times.append(time.perf_counter() - start)
    seconds = {"training": training, "inference": min(times)}
    return seconds | _accuracies(Path(folder), model.dv.vectors, inferred)


def vsmcore_job(folder: str, **settings: Any) -> Figures:
    model = vsm.Doc2Vec(device="cpu", inference_epochs=settings["epochs"], **settings)
    start = time.perf_counter()
    model.fit(f"{folder}/train.txt")
    training = time.perf_counter() - start
    texts = _lines(Path(folder, "new.txt"))
    start = time.perf_counter()
    inferred = model.encode(texts)
    seconds = {"training": training, "inference": time.perf_counter() - start}
    return seconds | _accuracies(Path(folder), model.document_vectors.matrix, inferred)


def _accuracies(folder: Path, trained: NDArray[Any], inferred: NDArray[Any]) -> Figures:
    """Trained vectors are cross-validated. Inferred ones go to a classifier of all the trained."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer, StandardScaler

    def examples(part: str, vectors: NDArray[Any], task: str) -> tuple[Any, Any]:
        tasks, labels = np.array([row.split("\t") for row in _lines(folder / f"{part}.labels")]).T
        return vectors[tasks == task], labels[tasks == task]

    classifier = make_pipeline(Normalizer(), StandardScaler(), LogisticRegression(tol=1e-3))
    on_trained, on_inferred = [], []
    for task in TASKS:
        known = examples("train", trained, task)
        on_trained.append(cross_val_score(classifier, *known, cv=_N_FOLDS).mean())
        on_inferred.append(classifier.fit(*known).score(*examples("new", inferred, task)))
    return {"trained": 100 * np.mean(on_trained), "inferred": 100 * np.mean(on_inferred)}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(MODELS)))
@click.option("--threads", default=2, show_default=True)
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(names: tuple[str, ...], threads: int, rounds: int) -> None:
    print(f"{harness.processor_name()}, {threads} threads")
    print("Each pair of figures is gensim's, then vsmcore's.")
    accuracies = ("Accuracy, trained", "Accuracy, inferred")
    print_header("Model", "Training, s", "Gain", "Inference, s", "Gain", *accuracies)
    with tempfile.TemporaryDirectory() as folder:
        write_documents(Path(folder))
        for name in names or MODELS:
            seeds = itertools.count(1)

            def run(job: Any, name: str = name, seeds: Any = seeds) -> Figures:
                settings = SETTINGS | MODELS[name] | {"threads": threads, "seed": next(seeds)}
                return harness.run(job, {"OPENBLAS_NUM_THREADS": "1"}, folder=folder, **settings)

            results = alternate(
                rounds,
                gensim=functools.partial(run, gensim_job),
                vsmcore=functools.partial(run, vsmcore_job),
            ).values()
            cells = []
            for figure in ("training", "inference"):
                cells.append(" / ".join(f"{median(runs, figure):.2f}" for runs in results))
                cells.append(ratio(*results, figure))
            for figure in ("trained", "inferred"):
                cells.append(" / ".join(f"{median(runs, figure):.1f}" for runs in results))
            print_row(LABELS[name], *cells)


if __name__ == "__main__":
    main()
