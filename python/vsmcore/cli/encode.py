"""vsmcore encode"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import click
import numpy as np

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore.cli import output
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.joint import refuse_for
from vsmcore.cli.options import json_option, model_device_option, open_model, texts_options
from vsmcore.composition.base import Composition
from vsmcore.evaluation.joint import JointModel
from vsmcore.joint import BilingualModel, ImageTextModel
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.text.labelled import LabelledOptions, read_batches


@click.command()
@click.argument("model")
@click.argument("texts", nargs=-1)
@click.option("-o", "--output", "target", metavar="FILE", help="Write one .npy matrix instead.")
@click.option("--language", help="Of the texts, for a bilingual model.")
@click.option("--images", is_flag=True, help="TEXTS are pictures, a folder or a .npy file.")
@texts_options
@model_device_option
@cluster_options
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
    cluster = Cluster.taken_from(reading)
    if target:
        if _files.suffix_of(target) != ".npy":
            raise SettingError(f"the output is a NumPy matrix; name a .npy file, not {target}")
        _files.check_writable(target)
    kinds: Any = SentenceClassifier | Composition | JointModel
    encoder = open_model(model, kinds, "a sentence model", device)
    is_bilingual = isinstance(encoder, BilingualModel)
    if is_bilingual and not language:
        raise SettingError(f"give --language, of {', '.join(encoder.languages)}")
    takes_images = isinstance(encoder, ImageTextModel)
    refuse_for("this model", language=language and not is_bilingual, images=images > takes_images)
    refuse_for("images", workers=images and cluster)
    vectors_of = _of_images if images else partial(_of_texts, language)
    work = vectors_of if target else partial(_as_text, vectors_of, as_json)
    read = partial(read_batches, options=LabelledOptions(**reading))
    blocks = (
        map(partial(work, encoder), texts)
        if images
        else cluster.answers(encoder, work, read, texts)
    )
    if not target:
        for block in blocks:
            click.echo(block)
        return
    matrix = np.concatenate([_of_texts(language, encoder, []), *blocks])
    with _files.write_whole(target) as stream:
        np.save(stream, matrix)
    if as_json:
        output.print_json({"output": target, "n_texts": len(matrix), "dim": matrix.shape[1]})


def _of_texts(language: str | None, encoder: Any, texts: list[Any]) -> Any:
    return encoder.encode(texts, language) if language else encoder.encode(texts)


def _of_images(encoder: Any, path: str) -> Any:
    return np.atleast_2d(encoder.encode_images(path))


def _as_text(vectors_of: Any, as_json: bool, encoder: Any, batch: Any) -> str:
    rows = vectors_of(encoder, batch).astype(str).tolist()
    return "\n".join(f"[{','.join(row)}]" if as_json else " ".join(row) for row in rows)
