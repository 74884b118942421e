"""vsmcore score, vsmcore generate, vsmcore mix"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import click
import numpy as np

import vsmcore
from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore.cli import output
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_model,
    options_of,
    pick,
    refuse_to_replace,
)
from vsmcore.lm import LanguageModel
from vsmcore.lm.generation import GenerationSettings
from vsmcore.lm.language_model import Predictor, Scored, perplexity_of, scored
from vsmcore.lm.ngram.model import saves_arpa
from vsmcore.text import sources
from vsmcore.text.settings import TextSettings
from vsmcore.text.training_data import is_saved_corpus


@click.command()
@click.argument("model")
@click.argument("text", nargs=-1)
@click.option("--per-token", is_flag=True, help="A number for each token and the line's end.")
@click.option("--perplexity", is_flag=True, help="Print only the perplexity of all the text.")
@click.option(
    "--max-perplexity",
    type=click.FloatRange(0, min_open=True),
    help="Print the lines themselves, and only those whose perplexity is at most this.",
)
@options_of(TextSettings, without=("lowercase", "split_punctuation"))
@click.option("--threads", type=int, help="CPU threads. Default: all that are allowed.")
@model_device_option
@json_option
def score(
    model: str,
    text: Sequence[str],
    per_token: bool,
    perplexity: bool,
    max_perplexity: float | None,
    threads: int | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print the natural-log probability of each line of TEXT, or of standard input."""
    if per_token and perplexity:
        raise SettingError("--perplexity prints one number, so --per-token does not apply")
    if max_perplexity is not None and (per_token or perplexity or as_json):
        raise SettingError("--max-perplexity prints the lines as they are, and no numbers")
    lm, settings = _open(model, device, threads), TextSettings(**reading)
    with lm._predictor() as predictor:
        if perplexity and len(text) == 1 and is_saved_corpus(text[0]):
            blocks = scored(predictor, text[0], keep_blank=False)
        else:
            paths = sources.find_files(text or ["-"])
            lines = (
                block
                for path in paths
                for block in sources.read_lines(path, settings.encoding, settings.column)
            )
            blocks = _scored_lines(predictor, lines, keep_blank=not perplexity)
        if perplexity:
            _print_perplexity(perplexity_of(blocks, predictor.lexicon), lm.is_normalized, as_json)
        elif max_perplexity is not None:
            _print_likely_lines(predictor, paths, settings, max_perplexity)
        else:
            for block in blocks:
                click.echo("\n".join(_lines_for(block, per_token, as_json)))


@click.command()
@click.argument("model")
@click.argument("prompt", nargs=-1)
@click.option("-n", "count", type=click.IntRange(1), default=1, help="How many sentences.")
@options_of(GenerationSettings)
@model_device_option
@json_option
def generate(
    model: str, prompt: Sequence[str], count: int, device: str, as_json: bool, **options: Any
) -> None:
    """Write a sentence that starts with PROMPT."""
    settings, lm = pick(GenerationSettings, options), _open(model, device)
    sentences = []
    for number in range(count):
        options["seed"] = None if settings.seed is None else settings.seed + number
        sentence = lm.generate(" ".join(prompt), **options)
        sentences.append(sentence if isinstance(sentence, str) else " ".join(map(str, sentence)))
        if not as_json:
            click.echo(sentences[-1])
    if as_json:
        output.print_json(sentences)


@click.command()
@click.argument("models", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    "target",
    required=True,
    metavar="FILE",
    help="A .vsm file holds all the models; .arpa merges n-gram models.",
)
@click.option("--validation", metavar="FILE", help="Held-out text to fit the weights on.")
@click.option(
    "--weight", "weights", type=float, multiple=True, help="One for each model. Default: equal."
)
@model_device_option
@json_option
def mix(
    models: Sequence[str],
    target: str,
    validation: str | None,
    weights: Sequence[float],
    device: str,
    as_json: bool,
) -> None:
    """Write a weighted average of language MODELS."""
    if validation and weights:
        raise SettingError("--validation fits the weights, so --weight does not apply")
    saves_arpa(target)
    _files.check_writable(target)
    refuse_to_replace([*models, *filter(None, [validation])], target)
    mixture = vsmcore.MixtureLM([_open(path, device) for path in models], weights or None)
    (mixture.fit(validation) if validation else mixture).save(target)
    if as_json:
        output.print_json({"output": target, "weights": mixture.weights})
    else:
        pairs = zip(models, mixture.weights, strict=True)
        output.print_table([[path, f"{weight:.4f}"] for path, weight in pairs])


def _open(path: str, device: str, threads: int | None = None) -> LanguageModel:
    return open_model(path, LanguageModel, "a language model", device, threads)  # type: ignore[no-any-return]


def _scored_lines(
    predictor: Predictor, blocks: Iterable[str], keep_blank: bool
) -> Iterator[Scored]:
    for positions in predictor.lexicon.positions_in_lines(blocks, keep_blank):
        yield positions, predictor.log_probabilities(positions)


def _totals(block: Scored) -> Iterator[tuple[float, int]]:
    """The score of each line, and its tokens with its end."""
    starts, scores = block[0].sentence_starts(), block[1]
    totals, sizes = np.add.reduceat(scores, starts), np.diff(starts, append=len(scores))
    return zip(totals.tolist(), sizes.tolist(), strict=True)


def _lines_for(block: Scored, per_token: bool, as_json: bool) -> Iterator[str]:
    scores = iter(block[1].tolist() if per_token else ())
    for total, size in _totals(block):
        if as_json:
            tokens = {"tokens": list(itertools.islice(scores, size))} if per_token else {}
            yield output.json_text({"score": total, "n_tokens": size, **tokens})
        elif per_token:
            yield " ".join(f"{value:.6f}" for value in itertools.islice(scores, size))
        else:
            yield f"{total:.6f}"


def _print_likely_lines(
    predictor: Predictor, paths: list[PathLike], text: TextSettings, max_perplexity: float
) -> None:
    least = -math.log(max_perplexity)
    for path in paths:
        for records, lines in sources.read_records(path, text.encoding, text.column):
            totals = (
                pair for block in _scored_lines(predictor, [lines], True) for pair in _totals(block)
            )
            pairs = zip(records, totals, strict=True)
            kept = [record + "\n" for record, (total, size) in pairs if total >= least * size]
            click.echo("".join(kept).encode(), nl=False)


def _print_perplexity(result: vsmcore.Perplexity, is_normalized: bool, as_json: bool) -> None:
    if as_json:
        output.print_json(
            {"perplexity": float(result), **vars(result), "is_normalized": is_normalized}
        )
    else:
        unknown = f"{result.unknown_rate:.2%} unknown"
        caveat = "" if is_normalized else "; this model is not exactly normalised"
        click.echo(f"perplexity {result:.2f} on {result.n_tokens:,} tokens, {unknown}{caveat}")
