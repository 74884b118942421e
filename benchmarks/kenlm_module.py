"""`vsmcore.compat.kenlm` beside the `kenlm` module, with a 5-gram model of the Penn Treebank.

There is one call for each word or sentence of its test set.
"""

import functools
import tempfile
import timeit
from pathlib import Path
from typing import Any

import click
import kenlm

import vsmcore as vsm
import vsmcore.compat.kenlm
from benchmarks import harness
from benchmarks.harness import Figures, alternate, median, print_header, print_row, ratio
from benchmarks.neural_lm import treebank

MODULES = {"kenlm": kenlm, "vsmcore": vsmcore.compat.kenlm}
LOOPS = {
    "score": "for line in lines: model.score(line)",
    "full_scores": "for line in lines: list(model.full_scores(line))",
    "perplexity": "for line in lines: model.perplexity(line)",
    "BaseScore": "for word in words: model.BaseScore(a, word, b); a, b = b, a",
    "BaseFullScore": "for word in words: model.BaseFullScore(a, word, b); a, b = b, a",
    "in": "for word in words: word in model",
}
_SETUP = "a, b = State(), State(); model.BeginSentenceWrite(a)"
_REPEATS = 5


def time_a_call(loop: str, scope: dict[str, Any]) -> Figures:
    seconds = timeit.timeit(loop, _SETUP, number=_REPEATS, globals=scope)
    n_calls = _REPEATS * len(scope["lines" if "lines" in loop else "words"])
    return {"ns": 1e9 * seconds / n_calls}


@click.command()
@click.option("--rounds", default=5, show_default=True)
def main(rounds: int) -> None:
    print(harness.processor_name())
    lines = [" ".join(words) for words in vsm.Corpus.from_text(treebank("test"))]
    texts = {"lines": lines, "words": " ".join(lines).split()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.arpa")
        vsm.NgramLM(order=5).fit(treebank("train")).save(path)
        scopes = {
            name: texts | {"model": module.Model(str(path)), "State": module.State}
            for name, module in MODULES.items()
        }
    print_header("Call", "kenlm, ns", "vsmcore, ns", "Gain")
    for call, loop in LOOPS.items():
        runs = {name: functools.partial(time_a_call, loop, scopes[name]) for name in MODULES}
        results = alternate(rounds, **runs).values()
        times = (f"{median(own, 'ns'):,.0f}" for own in results)
        print_row(f"`{call}`", *times, ratio(*results, "ns"))


if __name__ == "__main__":
    main()
