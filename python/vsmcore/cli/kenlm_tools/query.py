"""vsmcore query"""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

import click
import numpy as np

from vsmcore import _files
from vsmcore._cpu import query_report
from vsmcore._decoding import check_uncompressed, warning_of_returns, whole_lines
from vsmcore._errors import DataError
from vsmcore.backend import allowed_cores
from vsmcore.lm.ngram.token_scoring import TokenScorer, TokenScores, load_as_kenlm

_DETAILS = {
    "word": {"word"},
    "sentence": {"sentence"},
    "summary": {"summary"},
    "0": {"summary"},
    "1": {"sentence", "summary"},
    "2": {"word", "sentence", "summary"},
}


@dataclass
class _Summary:
    total: float = 0.0  # Of log10 probabilities.
    total_of_unknown: float = 0.0
    n_tokens: int = 0
    n_unknown: int = 0

    def add(self, tokens: TokenScores, total: float) -> None:
        of_unknown = tokens.scores[tokens.ids == 0]
        self.total += total
        self.total_of_unknown += float(of_unknown.sum(dtype=np.float64))
        self.n_tokens += len(tokens.ids)
        self.n_unknown += len(of_unknown)

    def __str__(self) -> str:
        known = _perplexity(self.total - self.total_of_unknown, self.n_tokens - self.n_unknown)
        return (
            f"Perplexity including OOVs:\t{_perplexity(self.total, self.n_tokens)}\n"
            f"Perplexity excluding OOVs:\t{known}\n"
            f"OOVs:\t{self.n_unknown}\n"
            f"Tokens:\t{self.n_tokens}\n"
        )


@click.command(no_args_is_help=True)
@click.argument("model")
@click.option("-n", "omits_markers", is_flag=True, help="Do not put <s> and </s> around a line.")
@click.option(
    "-v",
    "levels",
    type=click.Choice(list(_DETAILS)),
    multiple=True,
    metavar="word|sentence|summary",
    help="What to print. It may be repeated. Default: all three.",
)
@click.option("-b", is_flag=True, help="Has no effect: lines are always answered as they arrive.")
@click.option(
    "-l",
    type=click.Choice(["lazy", "populate", "read", "parallel"]),
    help="Has no effect: a binary is always mapped.",
)
def query(model: str, omits_markers: bool, levels: tuple[str, ...], **_: object) -> None:
    """Score the lines of standard input, with the flags and the output of KenLM's query.

    A word is printed as WORD=ID LENGTH SCORE: its id, which is 0 if it is unknown, the length of
    the n-gram that matched, and its log10 probability.
    """
    details = {detail for level in levels or ["2"] for detail in _DETAILS[level]}
    scorer = TokenScorer(*load_as_kenlm(model))
    threads = allowed_cores()
    summary = _Summary()
    for lines in _input_lines():
        tokens = scorer.score(lines, not omits_markers, threads)
        arrays = tokens.offsets, tokens.ids.view(np.int32), tokens.lengths, tokens.scores
        text, total = query_report(lines, *arrays, "word" in details, "sentence" in details)
        summary.add(tokens, total)
        click.echo(text, nl=False)
    if "summary" in details:
        click.echo(summary, nl=False)


def _input_lines() -> Iterator[bytes]:
    """Bytes are taken as they are, as KenLM takes them, but for a byte-order mark."""
    path = _files.STANDARD_INPUT
    blocks = warning_of_returns(_files.read_blocks(path, eager=True), path, b"\r", b"\n")
    for number, lines in enumerate(whole_lines(blocks)):
        if number == 0:
            check_uncompressed(lines, path)
            if lines.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                raise DataError("standard input is UTF-16; pipe it through iconv -f utf-16")
            lines = lines.removeprefix(codecs.BOM_UTF8)
        yield lines if lines.endswith(b"\n") else lines + b"\n"


def _perplexity(total: float, n_tokens: int) -> str:
    if not n_tokens:
        return "NaN"
    with np.errstate(over="ignore"):
        return repr(float(np.float64(10) ** (-total / n_tokens))).removesuffix(".0")
