"""LinearClassifier's speed beside fastText and its successors: predicting, and training.

No labelled text of millions of tokens is at hand, so training learns which of eight stretches of
the Wikipedia corpus a paragraph is from.
"""

import argparse
import csv
import functools
import importlib
import itertools
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks import harness, peers
from benchmarks.harness import Figures

OURS = "vsmcore.compat.fasttext"
PEERS = {"fastText": "fasttext", "fasttext-new": "fasttext_new", "fasttext-turbo": "fasttext"}
TRAINING_PARAGRAPHS = 80_000
PREDICTED_PARAGRAPHS = 20_000
N_LABELS = 8
TRAINING = {
    "fastText's defaults": {},
    "Bigrams, rate 0.5": {"wordNgrams": 2, "lr": 0.5},
    "Subwords, hierarchical softmax": {"dim": 16, "minn": 2, "maxn": 4, "loss": "hs", "lr": 1.0},
}

Package = tuple[str, str | None]  # Its module, and the folder to import that from.


def predict_batch(module: str, model: str, texts: str) -> Figures:
    """One call on a model that has seen no text yet, on one thread."""
    lines = _lines_in(texts)
    if module == OURS:
        import vsmcore

        loaded = vsmcore.load(model).set_params(threads=1)
        predict = loaded.top_labels
    else:
        loaded = importlib.import_module(module).load_model(model)
        predict = getattr(loaded, "predict_batch", loaded.predict)
    predict([""])  # Whatever is set up on first use belongs to loading.
    start = time.perf_counter()
    predict(lines)
    return {"speed": os.path.getsize(texts) / 1e6 / (time.perf_counter() - start)}


def predict_singly(module: str, model: str, texts: str) -> Figures:
    lines = _lines_in(texts)
    loaded = importlib.import_module(module).load_model(model)
    loaded.predict("")
    start = time.perf_counter()
    for line in lines:
        loaded.predict(line)
    return {"speed": len(lines) / 1000 / (time.perf_counter() - start)}


def train(module: str, data: str, test: str, settings: dict[str, Any]) -> Figures:
    package = importlib.import_module(module)
    start = time.perf_counter()
    model = package.train_supervised(data, verbose=0, **settings)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "accuracy": 100 * model.test(test)[1]}


def _lines_in(path: str) -> list[str]:
    return Path(path).read_text(encoding="utf-8").split("\n")[:-1]


def measure(job: Callable[..., Figures], package: Package, **arguments: Any) -> Figures:
    module, folder = package
    environment = {"PYTHONPATH": folder} if folder else {}
    if job is not train:
        environment["RAYON_NUM_THREADS"] = "1"  # fasttext-new would take every core.
    return harness.run(job, environment, module=module, **arguments)


def race(
    job: Callable[..., Figures], packages: dict[str, Package], rounds: int, **arguments: Any
) -> dict[str, list[Figures]]:
    runs = {name: functools.partial(measure, job, packages[name], **arguments) for name in packages}
    return harness.alternate(rounds, **runs)


def write_texts(folder: Path) -> None:
    """The paragraphs that are predicted are not those that are trained on."""
    import smart_open

    from benchmarks import corpora

    with smart_open.open(corpora.wikipedia(), encoding="utf-8") as file:
        paragraphs = list(itertools.islice(file, TRAINING_PARAGRAPHS + PREDICTED_PARAGRAPHS))
    labelled = [
        f"__label__{number * N_LABELS // TRAINING_PARAGRAPHS} {paragraph}"
        for number, paragraph in enumerate(paragraphs[:TRAINING_PARAGRAPHS])
    ]
    random.Random(0).shuffle(labelled)  # fastText does not.
    n_test = len(labelled) // 10
    halves = [f"__label__{int(line[9]) % 2}{line[10:]}" for line in labelled]
    languages = corpora.data_file("classification/languages/sentences.csv.gz")
    with smart_open.open(languages, encoding="utf-8", newline="") as file:
        sentences = [row["text"] + "\n" for row in csv.DictReader(file)]
    files = {
        "paragraphs": paragraphs[TRAINING_PARAGRAPHS:],
        "sentences": sentences,
        "train": labelled[n_test:],
        "test": labelled[:n_test],
        "halves": halves,
    }
    for name, lines in files.items():
        (folder / f"{name}.txt").write_text("".join(lines), encoding="utf-8")


def print_predicting(packages: dict[str, Package], folder: Path, rounds: int) -> None:
    from benchmarks import corpora
    from vsmcore.compat import fasttext

    languages = corpora.data_file("models/fasttext/lid.176.ftz")
    bigrams = folder / "bigrams.bin"
    halves = str(folder / "halves.txt")
    fasttext.train_supervised(halves, wordNgrams=2, verbose=0).save_model(str(bigrams))
    work = {
        "`lid.176.ftz`, paragraphs, MB/s": (predict_batch, languages, "paragraphs"),
        "`lid.176.ftz`, sentences in 11 languages, MB/s": (predict_batch, languages, "sentences"),
        "100 dimensions and bigrams, paragraphs, MB/s": (predict_batch, bigrams, "paragraphs"),
        "One sentence a call, thousands a second": (predict_singly, languages, "sentences"),
    }
    harness.print_header("Predicting on one thread", *packages, "Gain on fastText")
    for name, (job, model, texts) in work.items():
        runs = race(job, packages, rounds, model=model, texts=folder / f"{texts}.txt")
        speeds = (f"{harness.median(runs[package], 'speed'):.1f}" for package in packages)
        harness.print_row(name, *speeds, harness.ratio(runs["vsmcore"], runs["fastText"], "speed"))


def print_training(packages: dict[str, Package], folder: Path, rounds: int, threads: int) -> None:
    files = {"data": folder / "train.txt", "test": folder / "test.txt"}
    harness.print_header("Seconds / accuracy", *packages, "Gain on fastText")
    for name in TRAINING:
        runs = race(train, packages, rounds, settings=TRAINING[name] | {"thread": threads}, **files)
        cells = (
            f"{harness.median(own, 'seconds'):.1f} / {harness.median(own, 'accuracy'):.1f}"
            for own in runs.values()
        )
        harness.print_row(name, *cells, harness.ratio(runs["fastText"], runs["vsmcore"], "seconds"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["predict", "train"])
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--threads", type=int, default=2, help="for training")
    options = parser.parse_args()
    packages: dict[str, Package] = {
        name: (module, str(peers.folder_of(name.lower()))) for name, module in PEERS.items()
    }
    packages["vsmcore"] = (OURS, None)
    print(harness.processor_name())
    with tempfile.TemporaryDirectory() as name:
        write_texts(folder := Path(name))
        if options.part == "predict":
            print_predicting(packages, folder, options.rounds)
        else:
            print_training(packages, folder, options.rounds, options.threads)


if __name__ == "__main__":
    main()
