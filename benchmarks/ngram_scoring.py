"""Scoring with an n-gram model on one thread: beside KenLM's query, and the memory's own limit."""

import functools
import subprocess
import time
from pathlib import Path

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness, peers
from benchmarks.harness import alternate, median, print_header, print_row, ratio
from benchmarks.neural_lm import ROOT
from benchmarks.ngrams import VSMCORE, run
from vsmcore._ragged import Ragged
from vsmcore.lm.ngram.token_scoring import TokenScorer

KENLM_STORES = {"probing": ["probing"], "trie": ["-q", "8", "-b", "8", "-a", "64", "trie"]}
OWN_STORES = {"probing": "hash", "trie": "trie"}
TEXTS = {"training": "wiki.txt", "new": "new.txt"}


def prepare(folder: Path) -> None:
    """Makes what the folder lacks. The new text is the old with its rarer words shuffled."""
    folder.mkdir(parents=True, exist_ok=True)
    text = folder / "wiki.txt"
    arpa = folder / "wiki.arpa"
    if not text.exists():
        corpora.unpack(corpora.wikipedia(), text)
    if not (folder / "new.txt").exists():
        corpora.enlarge(text, folder / "new.txt", copies=1)
    for store in OWN_STORES.values():
        if not (model := folder / f"{store}.vsm").exists():
            run([*VSMCORE, "train", "ngram", text, "-o", model, "--store", store])
    if not arpa.exists():
        run(
            [peers.program("lmplz"), "-o", 5, "-S", "4G", "-T", folder, "--arpa", arpa], source=text
        )
    for store, options in KENLM_STORES.items():
        if not (binary := folder / f"{store}.bin").exists():
            run(
                [
                    peers.program("build_binary"),
                    "-T",
                    folder / "sort",
                    "-S",
                    "4G",
                    *options,
                    arpa,
                    binary,
                ]
            )


def race(folder: Path, text: str, store: str, rounds: int) -> None:
    """Every file is first put in the page cache on huge pages, which speed KenLM too."""
    path = folder / TEXTS[text]
    binary = folder / f"{store}.bin"
    own = OWN_STORES[store]
    models = {f"Its own {own} store": folder / f"{own}.vsm", "The same file": binary}
    for model in models.values():
        vsm.load(model)._fitted.store.expect(model.stat().st_size)
    programs = {
        name: functools.partial(
            run, [*VSMCORE, "score", model, path, "--perplexity", "--threads", 1]
        )
        for name, model in models.items()
    }
    query = functools.partial(run, [peers.program("query"), "-v", "summary", binary], source=path)
    times = alternate(rounds, KenLM=query, **programs)
    for name in models:
        seconds = (f"{median(times[one], 'seconds'):.1f}" for one in ("KenLM", name))
        gain = ratio(times["KenLM"], times[name], "seconds")
        print_row(store.title(), text.title(), name, *seconds, gain)


def speed(folder: Path, rounds: int) -> None:
    print_header("KenLM reads", "Text", "vsmcore reads", "KenLM, s", "vsmcore, s", "Gain")
    for store in KENLM_STORES:
        for text in TEXTS:
            race(folder, text, store, rounds)


def sizes(folder: Path) -> None:
    n_ngrams = sum(vsm.load(folder / "hash.vsm").n_ngrams)
    print_header("Bytes an n-gram", "KenLM", "vsmcore")
    for store, own in OWN_STORES.items():
        files = folder / f"{store}.bin", folder / f"{own}.vsm"
        print_row(own.title(), *(f"{file.stat().st_size / n_ngrams:.2f}" for file in files))


def misses(folder: Path, rounds: int) -> None:
    """A token is looked up at each order for which its context and its suffix were found."""
    program = folder / "cache_misses"
    source = ROOT / "benchmarks/cache_misses.cpp"
    subprocess.run(
        ["c++", "-std=c++20", "-O2", "-I", ROOT / "csrc", source, "-o", program], check=True
    )
    model = vsm.load(folder / "hash.vsm").set_params(threads=1)

    def time_a_miss() -> harness.Figures:
        return {"nanoseconds": float(subprocess.check_output([program, folder / "hash.vsm"]))}

    def time_a_look_up(sentences: Ragged, n_look_ups: int) -> harness.Figures:
        start = time.perf_counter()
        model._sentence_scores(sentences)
        return {"nanoseconds": (time.perf_counter() - start) * 1e9 / n_look_ups}

    print_header(
        "Text", "Look-ups a token", "A look-up", "An independent miss", "Share of that rate"
    )
    for text, name in TEXTS.items():
        _, _, lengths, offsets = TokenScorer(model).score((folder / name).read_bytes())
        contexts = np.roll(lengths, 1).clip(max=model.order - 1)
        contexts[offsets[:-1]] = 1
        n_look_ups = int(np.minimum(lengths, contexts).sum())
        sentences = model._lexicon.read(folder / name)
        own, limit = alternate(
            rounds, own=functools.partial(time_a_look_up, sentences, n_look_ups), miss=time_a_miss
        ).values()
        times = (f"{median(runs, 'nanoseconds'):.1f} ns" for runs in (own, limit))
        print_row(
            text, f"{n_look_ups / len(lengths):.2f}", *times, ratio(limit, own, "nanoseconds", 2)
        )


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["speed", "sizes", "misses"]))
@click.option("--folder", type=Path, default=ROOT / "build/ngram_scoring", help="Keeps the models.")
@click.option("--rounds", default=2, show_default=True, help="Runs of each program.")
def main(parts: tuple[str, ...], folder: Path, rounds: int) -> None:
    print(harness.processor_name())
    prepare(folder)
    known = {
        "speed": functools.partial(speed, rounds=rounds),
        "sizes": sizes,
        "misses": functools.partial(misses, rounds=rounds),
    }
    for part in parts or known:
        known[part](folder)


if __name__ == "__main__":
    main()
