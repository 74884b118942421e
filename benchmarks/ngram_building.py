"""From text to a 5-gram model, beside KenLM's lmplz and build_binary: time and memory."""

import functools
import os
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks import corpora, harness
from benchmarks.harness import alternate, median, print_header, print_row, ratio
from benchmarks.ngrams import VSMCORE, run


def ways(kenlm: Path, text: Path, folder: Path) -> dict[str, Callable[[], harness.Figures]]:
    arpa = folder / "lm.arpa"
    binary = folder / "lm.binary"
    options = ["-o", 5, "-S", "4G", "-T", folder]

    def piped(lmplz: list[object], build_binary: list[object]) -> list[object]:
        commands = [*lmplz, *options], [*build_binary, "/dev/stdin", binary]
        line = " | ".join(shlex.join(map(str, command)) for command in commands)
        return ["bash", "-o", "pipefail", "-c", line]

    def measured(*commands: list[object]) -> harness.Figures:
        figures = run(*commands, source=text)
        for output in folder.glob("lm.*"):
            output.unlink()
        return figures

    commands = {
        "KenLM, with a pipe": [piped([kenlm / "lmplz"], [kenlm / "build_binary"])],
        "train ngram -o lm.binary": [[*VSMCORE, "train", "ngram", text, "-o", binary]],
        "vsmcore, with a pipe": [piped([*VSMCORE, "lmplz"], [*VSMCORE, "build_binary"])],
        "train ngram -o lm.vsm": [[*VSMCORE, "train", "ngram", text, "-o", folder / "lm.vsm"]],
        "KenLM, with an ARPA file": [
            [kenlm / "lmplz", *options, "--arpa", arpa],
            [kenlm / "build_binary", arpa, binary],
        ],
        "vsmcore, with an ARPA file": [
            [*VSMCORE, "lmplz", *options, "--arpa", arpa],
            [*VSMCORE, "build_binary", arpa, binary],
        ],
    }
    return {name: functools.partial(measured, *steps) for name, steps in commands.items()}


def print_table(results: dict[str, list[harness.Figures]]) -> None:
    """The memory of a pipe's programs is not measured."""
    best = min(
        (runs for name, runs in results.items() if name.startswith("KenLM")),
        key=lambda runs: median(runs, "seconds"),
    )
    print_header("Way", "Time", "Gain on KenLM's faster way", "Memory")
    for name, runs in results.items():
        memory = "" if "pipe" in name else f"{median(runs, 'megabytes'):,.0f} MB"
        print_row(name, f"{median(runs, 'seconds'):.1f} s", ratio(best, runs, "seconds"), memory)


@click.command()
@click.option(
    "--kenlm",
    type=Path,
    default=os.path.dirname(shutil.which("lmplz") or "") or None,
    required=True,
    help="The folder of lmplz and build_binary, if it is not on the PATH.",
)
@click.option("--rounds", default=2, show_default=True, help="Runs of each way.")
def main(kenlm: Path, rounds: int) -> None:
    print(harness.processor_name())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = corpora.unpack(corpora.wikipedia(), folder / "wiki.txt")
        print_table(alternate(rounds, **ways(kenlm, text, folder)))


if __name__ == "__main__":
    main()
