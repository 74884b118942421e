"""SentenceEncoder on the STS benchmark, and its answers and speed beside model2vec's."""

import csv
import functools
import gzip
import itertools
import shutil
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import click
import numpy as np

from benchmarks import harness, peers
from benchmarks.harness import Figures, print_header, print_row

SEEDS = range(1, 6)
N_PARAGRAPHS = 20_000


def sts(part: str) -> tuple[list[tuple[str, str]], list[float]]:
    from benchmarks.corpora import data_file

    with gzip.open(data_file(f"similarity/stsb/stsb-en-{part}.csv.gz"), "rt", newline="") as file:
        rows = list(csv.reader(file))
    return [(a, b) for a, b, _ in rows], [float(score) for *_, score in rows]


def wordllama_folder(folder: Path) -> Path:
    """Its rows and tokeniser, as a static model."""
    from safetensors.numpy import load_file, save_file

    package = peers.folder_of("wordllama") / "wordllama"
    (rows,) = load_file(package / "weights/l2_supercat_256.safetensors").values()
    folder.mkdir()
    save_file({"embeddings": rows.astype(np.float32)}, folder / "model.safetensors")
    tokenizer = package / "tokenizers/l2_supercat_tokenizer_config.json"
    shutil.copy(tokenizer, folder / "tokenizer.json")
    (folder / "config.json").write_text('{"normalize": true, "max_length": null}')
    return folder


class TfIdf:
    def __init__(self, texts: list[str], **options: Any) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._vectorizer = TfidfVectorizer(**options).fit(texts)

    def encode(self, texts: list[str]) -> Any:
        return self._vectorizer.transform(texts).toarray()


def quality(wordllama: Path, sets: list[str], threads: int) -> None:
    import vsmcore as vsm

    pairs, scores = sts("train")
    texts = list(itertools.chain.from_iterable(pairs))
    everything = [
        text for part in ("train", "dev", "test") for pair in sts(part)[0] for text in pair
    ]
    encoder = functools.partial(vsm.SentenceEncoder, threads=threads)
    models = {
        "TF-IDF of words": [TfIdf(texts)],
        "TF-IDF of character n-grams": [TfIdf(texts, analyzer="char_wb", ngram_range=(3, 4))],
        "From the training sentences alone": (encoder(seed=seed).fit(texts) for seed in SEEDS),
        "From all the benchmark's sentences": (
            encoder(seed=seed).fit(everything) for seed in SEEDS
        ),
        "From the scored pairs": (encoder(seed=seed).fit(pairs, scores) for seed in SEEDS),
        "wordllama's rows": [vsm.load(wordllama)],
        "Those, fine-tuned on the scored pairs": (
            encoder(pretrained=wordllama, seed=seed).fit(pairs, scores) for seed in SEEDS
        ),
    }
    print_header("Spearman", *sets)
    for name, runs in models.items():
        found = 100 * np.array([[vsm.evaluate(run, one).score for one in sets] for run in runs])
        print_row(
            name, *(f"{own.mean():.2f} ({own.min():.1f} to {own.max():.1f})" for own in found.T)
        )


def encode(library: str, model: str, texts: str, output: str) -> Figures:
    """The median of three calls, after one that sets the model up."""
    lines = Path(texts).read_text(encoding="utf-8").split("\n")
    if library == "vsmcore":
        import vsmcore

        loaded = vsmcore.load(model)
    else:
        from model2vec import StaticModel

        loaded = StaticModel.from_pretrained(model)
    loaded.encode(["a"])
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        vectors = loaded.encode(lines)
        seconds.append(time.perf_counter() - start)
    np.save(output, vectors)
    return {"speed": len(lines) / float(np.median(seconds))}


def speed(wordllama: Path, folder: Path, rounds: int) -> None:
    """A model of our tokeniser is the same as its folder on the text that it was made from."""
    import smart_open

    import vsmcore as vsm
    from benchmarks import corpora

    with smart_open.open(corpora.wikipedia(), encoding="utf-8") as file:
        paragraphs = [line.strip() for line in itertools.islice(file, N_PARAGRAPHS)]
    sentences = list(itertools.chain.from_iterable(sts("train")[0]))
    print_header(
        "Texts", "Tokeniser", "model2vec, texts/s", "vsmcore", "Gain", "Largest difference"
    )
    for name, texts in {"Sentences": sentences, "Paragraphs": paragraphs}.items():
        (folder / "texts.txt").write_text("\n".join(texts), encoding="utf-8")
        own = vsm.SentenceEncoder(dim=256, vectors_weight=0).fit(texts)
        own.save(folder / "own.vsm")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            own.save(f"{folder}/own/")
        models = {
            "wordllama's": (wordllama, wordllama),
            "Ours": (folder / "own", folder / "own.vsm"),
        }
        for tokenizer, (their_model, our_model) in models.items():
            run = functools.partial(harness.run, encode, texts=folder / "texts.txt")
            theirs, ours = harness.alternate(
                rounds,
                model2vec=functools.partial(
                    run,
                    {"PYTHONPATH": str(peers.folder_of("model2vec"))},
                    library="model2vec",
                    model=their_model,
                    output=folder / "theirs.npy",
                ),
                vsmcore=functools.partial(
                    run, library="vsmcore", model=our_model, output=folder / "ours.npy"
                ),
            ).values()
            speeds = (f"{harness.median(runs, 'speed'):,.0f}" for runs in (theirs, ours))
            difference = np.abs(np.load(folder / "theirs.npy") - np.load(folder / "ours.npy")).max()
            print_row(
                name, tokenizer, *speeds, harness.ratio(ours, theirs, "speed"), f"{difference:.0e}"
            )


@click.command()
@click.argument("part", type=click.Choice(["dev", "quality", "speed"]))
@click.option("--threads", default=2, show_default=True, help="For training.")
@click.option("--rounds", default=2, show_default=True, help="Runs of each library.")
def main(part: str, threads: int, rounds: int) -> None:
    print(harness.processor_name())
    with tempfile.TemporaryDirectory() as name:
        wordllama = wordllama_folder(Path(name, "wordllama"))
        if part == "speed":
            speed(wordllama, Path(name), rounds)
        else:
            quality(wordllama, ["stsb-dev"] if part == "dev" else ["stsb-dev", "stsb"], threads)


if __name__ == "__main__":
    main()
