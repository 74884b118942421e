"""vsmcore lmplz"""

import functools
import itertools
from typing import Any

import click

from vsmcore import Corpus, NgramLM, _files
from vsmcore._errors import SettingError
from vsmcore._system import system
from vsmcore.cli import output
from vsmcore.cli.kenlm_tools.resources import size, temporary_files_at
from vsmcore.lm.ngram import arpa
from vsmcore.lm.ngram.kenlm.lmplz import collapsed, estimate, without_symbols
from vsmcore.lm.ngram.smoothing import FALLBACK_DISCOUNTS, Variant

_STANDARD_OUTPUT = "/dev/stdout"
_LISTS = ("--prune", "--discount_fallback")
_NO_EFFECT = "Has no effect."


class _BoostCommand(click.Command):
    """Boost's parser takes several words for one option, and any unique start of its name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Scripts pass an empty word in place of an option that they do not want.
        words = [
            word
            for before, word in itertools.pairwise(["", *args])
            if word or before in ("--limit_vocab_file", "--temp_prefix", "-T")
        ]
        joined: list[str] = []
        for word in map(self._completed, words):
            name, has_value, _ = joined[-1].partition("=") if joined else ("", "", "")
            if name in _LISTS and not word.startswith("-"):
                joined[-1] += (" " if has_value else "=") + word
            else:
                joined.append(word)
        return super().parse_args(ctx, joined)

    def _completed(self, word: str) -> str:
        start, equals, value = word.partition("=")
        names = [name for option in self.params for name in option.opts if name.startswith(start)]
        return names[0] + equals + value if start.startswith("--") and len(names) == 1 else word


@click.command(cls=_BoostCommand, no_args_is_help=True)
@click.option("-o", "--order", type=int, required=True, help="The length of the longest n-gram.")
@click.option("--text", metavar="FILE", default="-", help="Read this in place of standard input.")
@click.option("--arpa", "target", metavar="FILE", help="Write this in place of standard output.")
@click.option(
    "--prune",
    metavar="N...",
    default="0",
    help="Drop n-grams that occur at most this many times. Give a threshold for each order, as "
    "in 0 0 1.",
)
@click.option(
    "--limit_vocab_file",
    metavar="FILE",
    help="Drop n-grams that contain a word which is not in this file.",
)
@click.option(
    "--discount_fallback",
    metavar="[D...]",
    is_flag=False,
    flag_value="",
    default="",
    help="Up to three discounts to use when they cannot be estimated from the text. Default: "
    "0.5 1 1.5.",
)
@click.option(
    "--interpolate_unigrams",
    type=bool,
    is_flag=False,
    flag_value=True,
    default=True,
    help="With 0, all the mass from discounting unigrams goes to <unk>, as in SRILM.",
)
@click.option(
    "--vocab_pad",
    type=click.IntRange(0),
    default=0,
    help="Compute the probability of <unk> as if the vocabulary had at least this many words.",
)
@click.option("--skip_symbols", is_flag=True, help="Read <s>, </s> and <unk> as white space.")
@click.option("--collapse_values", is_flag=True, help="Fold the back-offs into the probabilities.")
@click.option("--verbose_header", is_flag=True, help="Start the file with comments on its source.")
@click.option(
    "-S",
    "--memory",
    type=size,
    help="The memory limit, as in 4G or 80%. What does not fit goes to temporary files.",
)
@click.option("-T", "--temp_prefix", metavar="FOLDER", help="Where temporary files go.")
@click.option(
    "--encoding",
    default="utf-8",
    help="The encoding of the text. The model is always written in UTF-8.",
)
@click.option("--intermediate", hidden=True)
@click.option("--renumber", is_flag=True, help=_NO_EFFECT)
@click.option("--vocab_estimate", type=int, help=_NO_EFFECT)
@click.option("--block_count", type=int, help=_NO_EFFECT)
@click.option("--minimum_block", type=size, help=_NO_EFFECT)
@click.option("--sort_block", type=size, help=_NO_EFFECT)
def lmplz(text: str, target: str | None, limit_vocab_file: str | None, **flags: Any) -> None:
    """Estimate a Kneser-Ney model and write it as ARPA, with the flags of KenLM's lmplz."""
    if flags["intermediate"]:
        raise SettingError("--intermediate is not supported; vsmcore mix interpolates ARPA files")
    settings = NgramLM(
        order=flags["order"], prune_counts=_thresholds(flags["prune"]), memory=flags["memory"]
    )
    settings._check_thresholds("--prune")
    settings._check_settings()
    variant = _variant_for(flags)
    target = target or _STANDARD_OUTPUT
    _files.check_outputs([target], [text, limit_vocab_file or None])
    if target == _STANDARD_OUTPUT:
        # With the usual 64 kB, this and the next program would spend their time taking turns.
        system.widen_pipe(1, _files.BLOCK_BYTES)
    read = functools.partial(Corpus.from_text, format="lines", encoding=flags["encoding"])
    space = settings._workspace()
    with temporary_files_at(flags["temp_prefix"]):
        allowed = set(read(limit_vocab_file).vocabulary.keys) if limit_vocab_file else None
        corpus = without_symbols(read(text)) if flags["skip_symbols"] else read(text)
        comments = _comments(text, corpus.n_tokens) if flags["verbose_header"] else b""
        model = estimate(corpus, settings, variant, allowed, space)
        del corpus
        arpa.write(target, collapsed(model) if flags["collapse_values"] else model, space, comments)
    output.note("\n".join(f"ngram {n}={count}" for n, count in enumerate(model.sizes(), 1)))


def _thresholds(words: str) -> tuple[int, ...]:
    if not all(map(str.isdecimal, words.split())):
        raise SettingError(f"--prune takes whole numbers, such as 0 0 1, not {words}")
    return tuple(map(int, words.split()))


def _variant_for(flags: dict[str, Any]) -> Variant:
    if flags["vocab_pad"] and not flags["interpolate_unigrams"]:
        raise SettingError("--vocab_pad needs --interpolate_unigrams to be on")
    return Variant(
        fallback_discounts=_discounts(flags["discount_fallback"]),
        interpolates_unigrams=flags["interpolate_unigrams"],
        least_vocabulary=flags["vocab_pad"],
    )


def _discounts(words: str) -> tuple[float, ...]:
    """The last one applies to higher counts too."""
    error = SettingError(
        f"--discount_fallback takes up to three numbers from 0 up to 1, 2 and 3, not {words}"
    )
    try:
        given = [*map(float, words.split())] or list(FALLBACK_DISCOUNTS)
    except ValueError:
        raise error from None
    if len(given) > 3 or not all(0 <= value <= count for count, value in enumerate(given, 1)):
        raise error
    return (*given, *given[-1:] * (3 - len(given)))


def _comments(text: str, n_tokens: int) -> bytes:
    name = " ".join(_files.display_name(text).splitlines())
    lines = f"# Input file: {name}\n# Token count: {n_tokens}\n# Smoothing: Modified Kneser-Ney\n"
    return lines.encode(errors="replace")
