"""vsmcore plot"""

import typing
from collections.abc import Sequence
from typing import Any

import click

import vsmcore
from vsmcore import BilingualModel, RecursiveNet, Tree, Vectors, _files, plots
from vsmcore._errors import SettingError, quoted
from vsmcore.cli import joint, output
from vsmcore.cli.options import all_of, json_option, open_model, options_of
from vsmcore.evaluation.classification import evaluate_classifier
from vsmcore.plots.canvas import Figure
from vsmcore.plots.maps import Method
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.text.labelled import LabelledOptions
from vsmcore.vectors.formats import ReadOptions

_SUFFIXES = (".png", ".svg", ".pdf")


def _checked_picture(context: object, option: object, path: str) -> str:
    if _files.suffix_of(path) not in _SUFFIXES:
        raise SettingError(f"end the name {path} in one of {', '.join(_SUFFIXES)}")
    _files.check_writable(path)
    return path


_picture_options = all_of(
    click.option(
        "-o",
        "--output",
        "target",
        required=True,
        metavar="FILE",
        callback=_checked_picture,
        help="A .png, .svg or .pdf file.",
    ),
    json_option,
)


@click.group()
def plot() -> None:
    """Draw words, training or predictions."""


@plot.command("map")
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--method", type=click.Choice(typing.get_args(Method)), default="pca", show_default=True
)
@click.option(
    "-k", type=click.IntRange(0), default=0, help="Add this many neighbours of each word."
)
@options_of(ReadOptions)
@_picture_options
def word_map(
    model: str,
    words: Sequence[str],
    method: Method,
    k: int,
    target: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """A map of WORDS. For a bilingual model, write them as en=dog de=hund."""
    groups: Any
    if joint.holds_joint_model(model):
        joint.refuse_for("a bilingual model", k=k)
        space, groups = open_model(model, BilingualModel, "word vectors", "cpu"), {}
        for entry in words:
            language, sign, word = entry.partition("=")
            if not sign:
                raise SettingError(
                    f"give each word its language, as in en=dog, not {quoted(entry)}"
                )
            groups.setdefault(language, []).append(word)
    else:
        space = Vectors.load(model, **reading)
        groups = list(dict.fromkeys(map(space._keys.as_typed, words)))
        groups = _with_neighbours(space, groups, k) if k else groups
    _save(plots.word_map(space, groups, method=method), target, as_json)


@plot.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@options_of(ReadOptions)
@_picture_options
def analogies(model: str, words: Sequence[str], target: str, as_json: bool, **reading: Any) -> None:
    """An arrow for each two of WORDS. For example: man woman king queen"""
    if len(words) % 2:
        raise SettingError(f"words go in pairs, and {quoted(words[-1])} has no partner")
    vectors = Vectors.load(model, **reading)
    keys = list(map(vectors._keys.as_typed, words))
    _save(plots.analogies(vectors, zip(keys[::2], keys[1::2], strict=True)), target, as_json)


@plot.command()
@click.argument("models", nargs=-1, required=True)
@_picture_options
def training(models: Sequence[str], target: str, as_json: bool) -> None:
    """The training curves of MODELS or checkpoints."""
    _save(plots.training({path: vsmcore.load(path) for path in models}), target, as_json)


@plot.command()
@click.argument("model")
@click.argument("tests", nargs=-1, required=True)
@options_of(LabelledOptions)
@_picture_options
def confusion(model: str, tests: Sequence[str], target: str, as_json: bool, **reading: Any) -> None:
    """A classifier's confusion matrix on labelled TESTS."""
    classifier = open_model(model, SentenceClassifier, "a classifier", "auto")
    result = evaluate_classifier(
        classifier, *vsmcore.read_labelled(tests, **reading), ", ".join(tests)
    )
    _save(plots.confusion(result), target, as_json)


@plot.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@click.option("--parsed", is_flag=True, help="WORDS are a bracketed tree.")
@_picture_options
def tree(model: str, words: Sequence[str], parsed: bool, target: str, as_json: bool) -> None:
    """A recursive model's prediction at every node of a sentence."""
    network, text = open_model(model, RecursiveNet, "a recursive model", "auto"), " ".join(words)
    _save(plots.tree(network.predict_tree(Tree(text) if parsed else text)), target, as_json)


@plot.command()
@click.argument("model")
@click.option(
    "-o", "--output", "target", required=True, metavar="FOLDER", help="Where the files go."
)
@options_of(ReadOptions)
@json_option
def projector(model: str, target: str, as_json: bool, **reading: Any) -> None:
    """Write vectors for TensorBoard's projector: tensorboard --logdir FOLDER"""
    plots.export_projector(Vectors.load(model, **reading), target)
    _report(target, as_json)


def _with_neighbours(vectors: Vectors, keys: list[Any], k: int) -> dict[str, list[Any]]:
    groups, seen = {}, set(keys)
    for key, found in zip(keys, vectors.nearest(keys, k), strict=True):
        groups[str(key)] = [key, *(near for near, _ in found if near not in seen)]
        seen.update(groups[str(key)])
    return groups


def _save(figure: Figure, target: str, as_json: bool) -> None:
    with _files.write_whole(target) as stream:
        figure.savefig(stream, format=_files.suffix_of(target)[1:], dpi=150)
    _report(target, as_json)


def _report(target: str, as_json: bool) -> None:
    if as_json:
        output.print_json({"output": target})
    else:
        output.note(f"wrote {target}")
