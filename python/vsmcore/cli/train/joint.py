"""vsmcore train bilingual, vsmcore train conditional-lm, vsmcore train image-text"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import BilingualModel, ConditionalLM, ImageTextModel
from vsmcore._errors import SettingError
from vsmcore.cli.joint import by_language, languages_option, two_files
from vsmcore.cli.train.job import Job, checkpoint_options, training_options

_TARGET = "A .vsm file."


@click.command()
@training_options(BilingualModel, targets=_TARGET)
@checkpoint_options
@languages_option
@click.option("--validation", multiple=True, metavar="LANG=FILE", help="Held-out text, or a table.")
@click.option("--vectors", multiple=True, metavar="LANG=FILE", help="Word vectors to start from.")
def bilingual(
    data: Sequence[str],
    languages: list[str] | None,
    validation: Sequence[str],
    vectors: Sequence[str],
    **options: Any,
) -> None:
    """Train vectors for several languages in one space, on parallel text.

    DATA is en=FILE de=FILE, or a table. Naming a language again starts another corpus.
    """
    files = [argument.partition("=")[2] or argument for argument in (*data, *validation, *vectors)]
    job = Job(BilingualModel, files, options)
    start_vectors = {
        language: path for paths in by_language(vectors, False) for language, path in paths.items()
    }
    held_out = by_language(validation, bool(languages)) or None
    job.fit(
        "the pairs",
        by_language(data, bool(languages)),
        languages=languages,
        validation=held_out,
        vectors=start_vectors,
        **job.file_options,
    )
    _report(job, ", ".join(job.model.languages), languages=job.model.languages)


@click.command("conditional-lm")
@training_options(ConditionalLM, targets=_TARGET)
@checkpoint_options
@click.option("--validation", nargs=2, metavar="SOURCES TARGETS", help="Held-out pairs.")
def conditional_lm(data: Sequence[str], validation: tuple[str, str] | None, **options: Any) -> None:
    """Train a language model that is conditioned on a source.

    DATA is a file of sources and then a file of targets. The sources may be a .npy matrix.
    """
    job = Job(ConditionalLM, [*data, *(validation or ())], options)
    job.fit(
        "the pairs",
        *two_files(data, "sources and targets"),
        validation=validation,
        **job.file_options,
    )
    _report(job, job.model.architecture)


@click.command("image-text")
@training_options(ImageTextModel, targets=_TARGET)
@checkpoint_options
@click.option("--validation", nargs=2, metavar="IMAGES CAPTIONS", help="Held-out images.")
@click.option(
    "--caption-text", metavar="FILE", help="Train the captioner on these sentences alone."
)
def image_text(
    data: Sequence[str],
    validation: tuple[str, str] | None,
    caption_text: str | None,
    **options: Any,
) -> None:
    """Train vectors for images and sentences in one space.

    DATA is a folder of images or a .npy file of features, and then a file of captions.
    """
    job = Job(ImageTextModel, [*data, *(validation or ()), caption_text], options)
    if caption_text and not job.model.captioner:
        raise SettingError("--caption-text trains a captioner, so --no-captioner does not apply")
    job.model.set_params(captioner=job.model.captioner and not caption_text)
    job.fit(
        "the captions",
        *two_files(data, "images and captions"),
        validation=validation,
        encoding=job.reading.encoding,
    )
    if caption_text:
        job.model.fit_captioner(caption_text, progress=job.progress, **job.file_options)
        job.save()
    _report(job, f"dimension {job.model.dim}")


def _report(job: Job, detail: str, **facts: object) -> None:
    if (recall := job.validation_accuracy()) is not None:
        detail += f", validation recall at 1 {recall:.3f}"
    job.report(detail, **facts)
