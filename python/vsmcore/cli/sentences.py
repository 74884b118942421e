"""vsmcore predict, vsmcore encode"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import click
import numpy as np

from vsmcore import BilingualModel, ImageTextModel, RecursiveNet, Tree, _files
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.joint import refuse_for
from vsmcore.cli.options import json_option, model_device_option, open_model, options_of
from vsmcore.composition.base import Composition
from vsmcore.evaluation.joint import JointModel
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.text.labelled import LabelledOptions, read_batches

_text_options = options_of(LabelledOptions, without=("label_column", "relabel"))


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1)
@click.option("--probability", is_flag=True, help="Print each label's probability after it.")
@click.option("--csv", "as_csv", is_flag=True, help="Print each text and all its probabilities.")
@click.option("--tree", is_flag=True, help="Print a recursive model's prediction at every node.")
@_text_options
@model_device_option
@json_option
def predict(
    model: str,
    texts: Sequence[str],
    probability: bool,
    as_csv: bool,
    tree: bool,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print a label for each line, row or tree of TEXTS, or of standard input."""
    if probability + as_csv + tree + as_json > 1:
        raise SettingError("give only one of --probability, --csv, --tree and --json")
    classifier = open_model(model, SentenceClassifier, "a classifier", device)
    if tree and not isinstance(classifier, RecursiveNet):
        raise SettingError(f"--tree needs a recursive model, and {model} is not one")
    classes, batches = classifier._classes(), _batches(texts, reading)
    batches = itertools.chain(list(itertools.islice(batches, 1)), batches)  # Errors come first.
    if as_csv:
        output.print_csv([["text", "label", *(f"p({name})" for name in classes.names)]])
    for batch in batches:
        if tree:
            click.echo("\n".join(str(classifier.predict_tree(text)) for text in batch))
            continue
        found = classifier.predict_proba(batch)
        rows = list(zip(batch, found.argmax(axis=1).tolist(), found.round(6).tolist(), strict=True))
        if as_csv:
            output.print_csv([_plain(text), classes.labels[best], *ps] for text, best, ps in rows)
            continue
        for _, best, ps in rows:
            if as_json:
                shares = dict(zip(classes.names, ps, strict=True))
                output.print_json({"label": classes.labels[best], "probabilities": shares})
            else:
                name = " ".join(classes.names[best].splitlines())
                click.echo(f"{name}\t{ps[best]:.4f}" if probability else name)


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1)
@click.option("-o", "--output", "target", metavar="FILE", help="Write one .npy matrix instead.")
@click.option("--language", help="Of the texts, for a bilingual model.")
@click.option("--images", is_flag=True, help="TEXTS are pictures, a folder or a .npy file.")
@_text_options
@model_device_option
@json_option
def encode(
    model: str,
    texts: Sequence[str],
    target: str | None,
    language: str | None,
    images: bool,
    device: str,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print a vector for each line, row or tree of TEXTS, or of standard input."""
    if target:
        if _files.suffix_of(target) != ".npy":
            raise SettingError(f"the output is a NumPy matrix; name a .npy file, not {target}")
        _files.check_writable(target)
    encoder = open_model(
        model, SentenceClassifier | Composition | JointModel, "a sentence model", device
    )
    is_bilingual = isinstance(encoder, BilingualModel)
    if is_bilingual and not language:
        raise SettingError(f"give --language, of {', '.join(encoder.languages)}")
    refuse_for(
        "this model",
        language=not is_bilingual and language,
        images=not isinstance(encoder, ImageTextModel) and images,
    )
    vectors_of = (
        functools.partial(encoder.encode, language=language) if language else encoder.encode
    )
    matrices = (
        (np.atleast_2d(encoder.encode_images(path)) for path in texts)
        if images
        else map(vectors_of, _batches(texts, reading))
    )
    if target:
        matrix = np.concatenate([vectors_of([]), *matrices])
        with _files.write_whole(target) as stream:
            np.save(stream, matrix)
        if as_json:
            output.print_json({"output": target, "n_texts": len(matrix), "dim": matrix.shape[1]})
        return
    for matrix in matrices:
        rows = (("," if as_json else " ").join(row) for row in matrix.astype(str).tolist())
        click.echo("\n".join(f"[{row}]" if as_json else row for row in rows))


def _batches(paths: Sequence[str], reading: dict[str, Any]) -> Iterator[list[Any]]:
    return read_batches(paths or ["-"], LabelledOptions(**reading))


def _plain(text: str | Tree) -> str:
    return " ".join(text.words) if isinstance(text, Tree) else text
