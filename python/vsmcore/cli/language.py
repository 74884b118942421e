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
from vsmcore.cli import joint, output
from vsmcore.cli.options import (
    json_option,
    model_device_option,
    open_model,
    options_of,
    pick,
    refuse_to_replace,
    with_config,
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
@joint.given_option
@joint.languages_option
@click.option("--threads", type=int, help="CPU threads. Default: all that are allowed.")
@model_device_option
@json_option
def score(
    model: str,
    text: Sequence[str],
    per_token: bool,
    perplexity: bool,
    max_perplexity: float | None,
    given: str | None,
    languages: list[str] | None,
    threads: int | None,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print the natural-log probability of each line of TEXT, or of standard input.

    A joint model scores pairs: TEXT with what is --given, or for two languages en=FILE de=FILE.
    """
    if joint.holds_joint_model(model):
        unusable = {
            "per_token": per_token,
            "max_perplexity": max_perplexity,
            "column": reading["column"],
        }
        joint.refuse_for("a joint model", **unusable, encoding=reading["encoding"] != "utf-8")
        _score_pairs(
            open_model(model, object, "", device, threads),
            text,
            given,
            languages,
            perplexity,
            as_json,
        )
        return
    joint.refuse_for("a language model", given=given, languages=languages)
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
@joint.given_option
@model_device_option
@json_option
def generate(
    model: str,
    prompt: Sequence[str],
    count: int,
    given: str | None,
    device: str,
    as_json: bool,
    **options: Any,
) -> None:
    """Write a sentence that starts with PROMPT, or one for each source or image that is --given."""
    sentences: Iterable[str]
    if joint.holds_joint_model(model):
        typed = with_config(None, options)
        search = {name: typed.pop(name) for name in ("beams", "max_tokens") if name in typed}
        joint.refuse_for("a joint model, which searches", n=count > 1, **dict.fromkeys(typed, True))
        sentences = joint.generated(open_model(model, object, "", device), prompt, given, **search)
    else:
        joint.refuse_for("a language model", given=given)
        sentences = _continuations(
            pick(GenerationSettings, options), _open(model, device), " ".join(prompt), count
        )
    if as_json:
        output.print_json(list(sentences))
    for sentence in () if as_json else sentences:
        click.echo(sentence)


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


def _continuations(
    settings: GenerationSettings, lm: LanguageModel, prompt: str, count: int
) -> Iterator[str]:
    options = settings.get_params()
    for number in range(count):
        options["seed"] = None if settings.seed is None else settings.seed + number
        sentence = lm.generate(prompt, **options)
        yield sentence if isinstance(sentence, str) else " ".join(map(str, sentence))


def _score_pairs(
    model: Any,
    paths: Sequence[str],
    given: str | None,
    languages: list[str] | None,
    perplexity: bool,
    as_json: bool,
) -> None:
    if perplexity and isinstance(model, vsmcore.ConditionalLM):
        pair = joint.two_files([*filter(None, [given]), *paths], "--given sources, and targets")
        _print_perplexity(model.perplexity(*pair), True, as_json)
        return
    joint.refuse_for("a model that gives cosines", perplexity=perplexity)
    for value in joint.pair_scores(model, paths, given, languages):
        click.echo(output.json_text({"score": value}) if as_json else f"{value:.6f}")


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
