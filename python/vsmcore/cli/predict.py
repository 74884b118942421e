"""vsmcore predict"""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.options import json_option, model_device_option, open_model, texts_options
from vsmcore.sentences import RecursiveNet
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.text import Tree
from vsmcore.text.labelled import LabelledOptions, read_batches


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1)
@click.option("--probability", is_flag=True, help="Print each label's probability after it.")
@click.option("--csv", "as_csv", is_flag=True, help="Print each text and all its probabilities.")
@click.option("--tree", is_flag=True, help="Print a recursive model's prediction at every node.")
@texts_options
@model_device_option
@cluster_options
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
    cluster = Cluster.taken_from(reading)
    classifier = open_model(model, SentenceClassifier, "a classifier", device)
    if tree and not isinstance(classifier, RecursiveNet):
        raise SettingError(f"--tree needs a recursive model, and {model} is not one")
    names, labels = classifier._classes().names, partial(_as_labels, probability)
    work = _as_trees if tree else _as_csv if as_csv else _as_json if as_json else labels
    read = partial(read_batches, options=LabelledOptions(**reading), classes=set(names))
    blocks = cluster.answers(classifier, work, read, texts)
    first = list(itertools.islice(blocks, 1))  # Errors come before the header.
    header = output.csv_text([["text", "label", *(f"p({name})" for name in names)]])
    for block in itertools.chain([header] * as_csv, first, blocks):
        click.echo(block.encode() if as_csv or as_json else block, nl=False)


def _predictions(classifier: Any, texts: list[Any]) -> list[tuple[int, list[float]]]:
    found = classifier.predict_proba(texts)
    return list(zip(found.argmax(axis=1).tolist(), found.round(6).tolist(), strict=True))


def _as_labels(with_probability: bool, classifier: Any, texts: list[Any]) -> str:
    names = [" ".join(name.splitlines()) for name in classifier._classes().names]
    return "".join(
        f"{names[best]}\t{shares[best]:.4f}\n" if with_probability else f"{names[best]}\n"
        for best, shares in _predictions(classifier, texts)
    )


def _as_trees(classifier: Any, texts: list[Any]) -> str:
    return "".join(f"{classifier.predict_tree(text)}\n" for text in texts)


def _as_csv(classifier: Any, texts: list[Any]) -> str:
    labels = classifier._classes().labels
    plain = (" ".join(text.words) if isinstance(text, Tree) else text for text in texts)
    rows = zip(plain, _predictions(classifier, texts), strict=True)
    return output.csv_text([text, labels[best], *shares] for text, (best, shares) in rows)


def _as_json(classifier: Any, texts: list[Any]) -> str:
    classes, lines = classifier._classes(), []
    for best, shares in _predictions(classifier, texts):
        named = dict(zip(classes.names, shares, strict=True))
        lines.append(output.json_text({"label": classes.labels[best], "probabilities": named}))
    return "".join(line + "\n" for line in lines)
