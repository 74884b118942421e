"""Scoring with an n-gram model on one thread: beside KenLM's query, and the memory's own limit."""

import functools
import os
import shutil
import subprocess
import time
from pathlib import Path

import click
import numpy as np

import vsmcore as vsm
from benchmarks import corpora, harness
from benchmarks.harness import alternate, median, print_header, print_row, ratio
from benchmarks.neural_lm import ROOT
from benchmarks.ngrams import VSMCORE, run
from vsmcore._ragged import Ragged
from vsmcore.lm.ngram.token_scoring import TokenScorer

KENLM_STORES = {"probing": ["probing"], "trie": ["-q", "8", "-b", "8", "-a", "64", "trie"]}
OWN_STORES = {"probing": "hash", "trie": "trie"}
TEXTS = {"training": "wiki.txt", "new": "new.txt"}


def prepare(kenlm: Path, folder: Path) -> None:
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
        run([kenlm / "lmplz", "-o", 5, "-S", "4G", "-T", folder, "--arpa", arpa], source=text)
    for store, options in KENLM_STORES.items():
        if not (binary := folder / f"{store}.bin").exists():
            run([kenlm / "build_binary", "-T", folder / "sort", "-S", "4G", *options, arpa, binary])


def race(kenlm: Path, folder: Path, text: str, store: str, rounds: int) -> None:
    """Every file is first put in the page cache on huge pages, which speed KenLM too."""
    path = folder / TEXTS[text]
    binary = folder / f"{store}.bin"
    own = OWN_STORES[store]
    models = {f"its own {own} store": folder / f"{own}.vsm", f"KenLM's {store}": binary}
    for model in models.values():
        vsm.load(model)._fitted.store.expect(model.stat().st_size)
    programs = {
        name: functools.partial(
            run, [*VSMCORE, "score", model, path, "--perplexity", "--threads", 1]
        )
        for name, model in models.items()
    }
    query = functools.partial(run, [kenlm / "query", "-v", "summary", binary], source=path)
    times = alternate(rounds, KenLM=query, **programs)
    for name in models:
        seconds = (f"{median(times[one], 'seconds'):.2f} s" for one in ("KenLM", name))
        print_row(text, name, *seconds, ratio(times["KenLM"], times[name], "seconds"))


def sizes(folder: Path) -> None:
    n_ngrams = sum(vsm.load(folder / "hash.vsm").n_ngrams)
    print_header("Bytes an n-gram", "KenLM", "vsmcore")
    for store, own in OWN_STORES.items():
        files = folder / f"{store}.bin", folder / f"{own}.vsm"
        print_row(own, *(f"{file.stat().st_size / n_ngrams:.2f}" for file in files))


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
@click.argument("parts", nargs=-1, type=click.Choice([*KENLM_STORES, "misses"]))
@click.option(
    "--kenlm",
    type=Path,
    default=os.path.dirname(shutil.which("lmplz") or "") or None,
    help="The folder of lmplz, build_binary and query, if it is not on the PATH.",
)
@click.option("--folder", type=Path, default=ROOT / "build/ngram_scoring", help="Keeps the models.")
@click.option("--rounds", default=3, show_default=True, help="Runs of each program.")
def main(parts: tuple[str, ...], kenlm: Path | None, folder: Path, rounds: int) -> None:
    if not kenlm:
        raise click.UsageError("name KenLM's folder with --kenlm")
    print(harness.processor_name())
    prepare(kenlm, folder)
    sizes(folder)
    for part in parts or [*KENLM_STORES, "misses"]:
        if part == "misses":
            misses(folder, rounds)
            continue
        print_header("Text", "vsmcore reads", f"KenLM's {part}", "vsmcore", "Gain")
        for text in TEXTS:
            race(kenlm, folder, text, part, rounds)


if __name__ == "__main__":
    main()
