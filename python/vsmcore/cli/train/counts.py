"""vsmcore train counts"""

from collections.abc import Sequence
from typing import Any

import click

from vsmcore import CountModel, _files
from vsmcore._errors import SettingError
from vsmcore.cli.cluster import cluster_options
from vsmcore.cli.train.job import Job, PhraseOptions, training_options


@click.command()
@training_options(CountModel, PhraseOptions)
@cluster_options
@click.option(
    "--save-counts",
    metavar="FILE",
    help="Save the counts to this file, which you can give as DATA next time.",
)
def counts(data: Sequence[str], save_counts: str | None, **options: Any) -> None:
    """Build word vectors by counting contexts, weighting the counts and reducing them.

    DATA is text, counts from --save-counts, or a .sm file.
    """
    job = Job(CountModel, data, options, PhraseOptions, also_written=save_counts)
    model = job.model
    if save_counts and _files.suffix_of(save_counts) != ".vsm":
        raise SettingError(f"counts are saved as .vsm, so {save_counts} needs that suffix")
    if model.reduction in ("none", "select") and job.format not in ("vsm", "sm", "dm"):
        raise SettingError("these vectors will be sparse; name a .vsm, .sm or .dm file")
    is_saved = len(data) == 1 and _files.suffix_of(data[0]) in (".vsm", ".sm", ".dm")
    if job.reading.phrases and (is_saved or model.context == "dependency"):
        raise SettingError("--phrases needs plain text, and no dependency contexts")
    if job.cluster:
        job.fit_on_cluster(data)
    elif is_saved:
        model.fit(data[0], progress=job.progress)
    elif model.context == "dependency":
        model.fit(data, progress=job.progress, **job.file_options)
    else:
        model.fit(job.read(data), progress=job.progress)
    job.save()
    if save_counts:
        model.counts.save(save_counts)
    job.report(f"dimension {model.vectors.dim:,}", n_pairs=model.counts.matrix.nnz)
