"""vsmcore plot"""

import os
import typing
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import click

import vsmcore
from vsmcore import Tree, Vectors, _files, plots
from vsmcore._errors import SettingError, quoted
from vsmcore._protocols import Classifier, MultilingualModel
from vsmcore.cli import joint, output
from vsmcore.cli.options import all_of, json_option, open_model, options_of, refuse_for
from vsmcore.evaluation.classification import evaluate_classifier
from vsmcore.plots.canvas import Figure
from vsmcore.plots.maps import Method
from vsmcore.plots.projector import FILE_NAMES
from vsmcore.text.keys import Key
from vsmcore.text.labelled import LabelledOptions
from vsmcore.vectors.formats import ReadOptions

_SUFFIXES = (".png", ".svg", ".pdf")


@runtime_checkable
class _PredictsTrees(Protocol):
    def predict_tree(self, sentence: str | Tree, /) -> Tree: ...


def _checked_picture(context: object, option: object, path: str) -> str:
    if _files.suffix_of(path) not in _SUFFIXES:
        raise SettingError(f"end the name {path} in one of {', '.join(_SUFFIXES)}")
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
    "--method",
    type=click.Choice(typing.get_args(Method)),
    default="pca",
    show_default=True,
    help="How to project to two dimensions.",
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
    _files.check_outputs([target], [model])
    if joint.holds_joint_model(model):
        refuse_for("a bilingual model", k=k)
        bilingual = open_model(model, MultilingualModel, "word vectors", "cpu")
        figure = plots.word_map(bilingual, _by_language(words), method=method)
    else:
        vectors = Vectors.load(model, **reading)
        keys = list(dict.fromkeys(map(vectors._keys.as_typed, words)))
        groups = _with_neighbours(vectors, keys, k) if k else keys
        figure = plots.word_map(vectors, groups, method=method)
    _save(figure, target, as_json)


@plot.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@options_of(ReadOptions)
@_picture_options
def analogies(model: str, words: Sequence[str], target: str, as_json: bool, **reading: Any) -> None:
    """Draw an arrow for each pair of WORDS. For example: man woman king queen"""
    if len(words) % 2:
        raise SettingError(f"words go in pairs, and {quoted(words[-1])} has no partner")
    _files.check_outputs([target], [model])
    vectors = Vectors.load(model, **reading)
    keys = list(map(vectors._keys.as_typed, words))
    _save(plots.analogies(vectors, zip(keys[::2], keys[1::2], strict=True)), target, as_json)


@plot.command()
@click.argument("models", nargs=-1, required=True)
@_picture_options
def training(models: Sequence[str], target: str, as_json: bool) -> None:
    """The training curves of MODELS or checkpoints."""
    _files.check_outputs([target], models)
    _save(plots.training({path: vsmcore.load(path) for path in models}), target, as_json)


@plot.command()
@click.argument("model")
@click.argument("tests", nargs=-1, required=True)
@options_of(LabelledOptions)
@_picture_options
def confusion(model: str, tests: Sequence[str], target: str, as_json: bool, **reading: Any) -> None:
    """A classifier's confusion matrix on labelled TESTS."""
    _files.check_outputs([target], [model, *tests])
    classifier = open_model(model, Classifier, "a classifier", "auto")
    options = LabelledOptions(**reading)
    result = evaluate_classifier(classifier, list(tests), options, ", ".join(tests))
    _save(plots.confusion(result), target, as_json)


@plot.command()
@click.argument("model")
@click.argument("words", nargs=-1, required=True)
@click.option("--parsed", is_flag=True, help="WORDS are a bracketed tree.")
@_picture_options
def tree(model: str, words: Sequence[str], parsed: bool, target: str, as_json: bool) -> None:
    """A recursive model's prediction at every node of a sentence."""
    _files.check_outputs([target], [model])
    network = open_model(model, _PredictsTrees, "a recursive model", "auto")
    text = " ".join(words)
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
    if os.path.isdir(_files.local_path(target)):
        _files.check_outputs([os.path.join(target, name) for name in FILE_NAMES], [model])
    else:
        _files.check_outputs([_first_missing_folder(target)], [model])
    plots.export_projector(Vectors.load(model, **reading), target)
    _report(target, as_json)


def _first_missing_folder(folder: str) -> str:
    """The outermost one that has to be made."""
    path = os.path.abspath(_files.local_path(folder))
    while not os.path.exists(os.path.dirname(path)):
        path = os.path.dirname(path)
    return path


def _by_language(entries: Sequence[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for entry in entries:
        language, sign, word = entry.partition("=")
        if not sign:
            raise SettingError(f"give each word its language, as in en=dog, not {quoted(entry)}")
        groups.setdefault(language, []).append(word)
    return groups


def _with_neighbours(vectors: Vectors, keys: list[Key], k: int) -> dict[str, list[Key]]:
    groups = {}
    seen = set(keys)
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
