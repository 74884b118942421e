"""Text to ids with each kind of tokeniser.

python -m benchmarks.tokenizer [--threads 2] [TOKENIZER_FILE ...]
"""

import argparse
import csv
import functools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import smart_open

import vsmcore as vsm
from benchmarks import corpora, harness

_UNTIDY_BYTES = 50_000_000


def _column(name: str, column: str) -> Iterator[str]:
    with smart_open.open(corpora.data_file(name), encoding="utf-8", newline="") as file:
        yield from (row[column] for row in csv.DictReader(file))


def _comments() -> Iterator[str]:
    path = corpora.data_file("classification/goemotions/train.tsv.gz")
    with smart_open.open(path, encoding="utf-8") as file:
        yield from (line.split("\t")[0] for line in file)


def write_texts(folder: Path) -> dict[str, Path]:
    """Wikipedia, and three small sets of untidy text, each repeated to about 50 MB."""
    untidy = {
        "Sentiment140's tweets": _column(
            "classification/sentiment140/train-sample-20k.csv.gz", "text"
        ),
        "GoEmotions' comments": _comments(),
        "Sentences in 11 languages": _column("classification/languages/sentences.csv.gz", "text"),
    }
    paths = {"Wikipedia": corpora.unpack(corpora.wikipedia(), folder / "wiki17m.txt")}
    for name, lines in untidy.items():
        text = "".join(line + "\n" for line in lines).encode()
        paths[name] = folder / f"{name}.txt"
        paths[name].write_bytes(text * round(_UNTIDY_BYTES / len(text)))
    return paths


def encode(path: Path, tokenizer: vsm.Tokenizer, threads: int) -> harness.Figures:
    start = time.perf_counter()
    vsm.Corpus.from_text(path, tokenizer=tokenizer, threads=threads)
    return {"megabytes_per_second": path.stat().st_size / 1e6 / (time.perf_counter() - start)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="for Tokenizer.load")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    tokenizers = {
        "`whitespace`": vsm.Tokenizer(),
        "`words`": vsm.Tokenizer("words"),
        "`words`, lower case and NFKC": vsm.Tokenizer("words", lowercase=True, normalize="nfkc"),
    }
    tokenizers |= {path.name: vsm.Tokenizer.load(path) for path in arguments.files}
    print(f"{harness.processor_name()}, {arguments.threads} threads")
    harness.print_header("MB/s", *tokenizers)
    with tempfile.TemporaryDirectory() as folder:
        for text, path in write_texts(Path(folder)).items():
            measurements = {
                name: functools.partial(encode, path, tokenizer, arguments.threads)
                for name, tokenizer in tokenizers.items()
            }
            results = harness.alternate(arguments.rounds, **measurements).values()
            speeds = (harness.median(runs, "megabytes_per_second") for runs in results)
            harness.print_row(text, *(f"{speed:,.0f}" for speed in speeds))


if __name__ == "__main__":
    main()
