"""`vsmcore filter` beside a script on the three original libraries, and with ten times the text."""

import csv
import functools
import gzip
import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import click
import numpy as np
import sentencepiece

import vsmcore as vsm
from benchmarks import corpora, harness
from benchmarks.harness import alternate, median, print_header, print_row, ratio
from vsmcore.backend import allowed_cores
from vsmcore.filtering import ccnet

LANGUAGES = "models/fasttext/lid.176.ftz"
TRAINING_LINES = 70_000  # The rest of the corpus is the crawl.
N_SHARDS = 20
MIN_SCORE = 0.65
MAX_PERPLEXITY = 700


def prepare_models(folder: Path, lines: list[str]) -> None:
    """As in CCNet: unigram pieces, and a 5-gram of them in a probing file."""
    normal = ccnet.normalized(lines)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(normal[::4]),
        model_prefix=folder / "en.sp",
        vocab_size=32_000,
        minloglevel=2,
    )
    lm = vsm.NgramLM(order=5, tokenizer=vsm.Tokenizer.load(folder / "en.sp.model")).fit(normal)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*cannot say how this model splits text")
        lm.save(folder / "en.binary")


def prepare_crawl(folder: Path, lines: list[str]) -> None:
    """Runs of paragraphs that the model has not seen. A tenth are in other languages."""
    random = np.random.default_rng(0)
    path = corpora.data_file("classification/languages/sentences.csv.gz")
    with gzip.open(path, "rt", encoding="utf-8") as file:
        sentences: dict[str, list[str]] = {}
        for row in csv.DictReader(file):
            sentences.setdefault(row["label"], []).append(row["text"])
    others = [own for language, own in sentences.items() if language != "en"]
    unread = iter(lines)
    texts = []
    while paragraphs := list(itertools.islice(unread, random.geometric(1 / 7))):
        texts.append("\n".join(paragraphs))
        if random.random() < 1 / 9:
            own = others[random.integers(len(others))]
            texts.append("\n".join(own[row] for row in random.integers(len(own), size=40)))
    (folder / "crawl").mkdir()
    for number, rows in enumerate(np.array_split(random.permutation(len(texts)), N_SHARDS)):
        records = ({"id": row, "text": texts[row]} for row in rows.tolist())
        shard = folder / "crawl" / f"{number:02}.jsonl"
        shard.write_text(
            "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in records), "utf-8"
        )


def run(folder: Path, output: str, command: list[object]) -> harness.Figures:
    shutil.rmtree(folder / output, ignore_errors=True)
    arguments = [sys.executable, *map(str, command)]
    return harness.run_command(arguments, cwd=folder, stderr=subprocess.DEVNULL)[1]


def run_own(folder: Path, shards: str, cores: int, normalizes: bool) -> harness.Figures:
    lm = "perplexity=en.binary,tokenizer=en.sp.model" + (",normalize=ccnet" if normalizes else "")
    command = ["-m", "vsmcore", "filter", shards, "-o", "own", "--threads", cores]
    command += ["--model", f"language={corpora.data_file(LANGUAGES)}", "--model", lm]
    for rule in ("language=en", f"language_score>={MIN_SCORE}", f"perplexity<={MAX_PERPLEXITY}"):
        command += ["--where", rule]
    return run(folder, "own", command)


def run_peer(folder: Path, cores: int, normalizes: bool) -> harness.Figures:
    command = [Path(__file__).with_name("filter_script.py"), "crawl", "peer"]
    command += [corpora.data_file(LANGUAGES), "en.sp.model", "en.binary", "--processes", cores]
    command += ["--min-score", MIN_SCORE, "--max-perplexity", MAX_PERPLEXITY]
    if normalizes:
        command += ["--ccnet-punctuation", json.dumps(ccnet._ASCII_OF_PUNCTUATION)]
    return run(folder, "peer", command)


def records_in(folder: Path) -> dict[int, dict[str, float]]:
    lines = (line for shard in folder.glob("*.jsonl") for line in shard.read_bytes().splitlines())
    return {record["id"]: record for record in map(json.loads, lines)}


def speed(folder: Path, cores: int, rounds: int) -> None:
    agreement = ["Kept", "Decisions that differ", "Largest relative difference of a score"]
    print_header("Text", "Script, s", "vsmcore, s", "Gain", *agreement)
    for normalizes in (False, True):
        race(folder, cores, rounds, normalizes)


def race(folder: Path, cores: int, rounds: int, normalizes: bool) -> None:
    peer, own = alternate(
        rounds,
        script=functools.partial(run_peer, folder, cores, normalizes),
        vsmcore=functools.partial(run_own, folder, "crawl", cores, normalizes),
    ).values()
    theirs = records_in(folder / "peer")
    ours = records_in(folder / "own")
    difference = max(
        abs(ours[key][field] / theirs[key][field] - 1)
        for key in ours.keys() & theirs.keys()
        for field in ("language_score", "perplexity")
    )
    print_row(
        "`normalize=ccnet`" if normalizes else "As it is",
        *(f"{median(runs, 'process_seconds'):.1f}" for runs in (peer, own)),
        ratio(peer, own, "process_seconds"),
        f"{len(ours):,} of {len(records_in(folder / 'crawl')):,}",
        len(ours.keys() ^ theirs.keys()),
        f"{difference:.0e}",
    )


def scale(folder: Path, cores: int, rounds: int) -> None:
    if not (folder / "tenfold").exists():
        prepare_tenfold(folder)
    sizes = ("crawl", "tenfold")
    runs = alternate(
        rounds, **{one: functools.partial(run_own, folder, one, cores, True) for one in sizes}
    )
    print_header("Crawl, MB", "Seconds", "Memory, MB")
    for name, figures in runs.items():
        n_bytes = sum(shard.stat().st_size for shard in (folder / name).iterdir())
        seconds = median(figures, "process_seconds")
        print_row(
            f"{n_bytes / 1e6:.0f}", f"{seconds:.1f}", f"{median(figures, 'peak_megabytes'):.0f}"
        )


def prepare_tenfold(folder: Path) -> None:
    """Each copy has rare words of its own, as more of a real crawl would."""
    (folder / "tenfold").mkdir()
    for shard in (folder / "crawl").iterdir():
        lines = shard.read_bytes()
        for copy, letter in enumerate(b"abcdefghij"):
            respelled = re.sub(rb"(?<= [a-z]{10})(?=[a-z])", bytes([letter]), lines)
            (folder / "tenfold" / f"{copy}-{shard.name}").write_bytes(respelled)


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["speed", "scale"]))
@click.option("--folder", type=Path, help="Keep the models and the crawl here, for another run.")
@click.option("--cores", default=allowed_cores())
@click.option("--rounds", default=2)
def main(parts: tuple[str, ...], folder: Path | None, cores: int, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = folder or Path(temporary)
        if not (folder / "crawl").exists():
            folder.mkdir(parents=True, exist_ok=True)
            lines = (
                corpora.unpack(corpora.wikipedia(), folder / "wiki.txt").read_text().splitlines()
            )
            prepare_models(folder, lines[:TRAINING_LINES])
            prepare_crawl(folder, lines[TRAINING_LINES:])
        print(f"{harness.processor_name()}, {cores} cores")
        known = {"speed": speed, "scale": scale}
        for part in parts or known:
            known[part](folder, cores, rounds)


if __name__ == "__main__":
    main()
