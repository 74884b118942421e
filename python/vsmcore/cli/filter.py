"""vsmcore filter"""

import warnings
from collections.abc import Sequence
from typing import Any

import click

from vsmcore import _tables
from vsmcore._decoding import check_encoding
from vsmcore._errors import SettingError
from vsmcore._progress import Progress
from vsmcore._signals import handling_interrupts
from vsmcore.backend.cores import MOST_THREADS, thread_count
from vsmcore.cli import output
from vsmcore.cli.cluster import Cluster, cluster_options
from vsmcore.cli.options import json_option, quiet_option
from vsmcore.filtering import earlier_runs, markers, running
from vsmcore.filtering.pipeline import FilterJob, Pipeline
from vsmcore.filtering.rules import Rule
from vsmcore.filtering.scorers import ModelSpec
from vsmcore.filtering.shards import FORMATS, Shard, ShardFormat, find_shards, is_stream
from vsmcore.filtering.tally import QUANTILES, Counts, Tally, quantiles_of
from vsmcore.text import sources

_LABELS_SHOWN = 8
_MOST_UNKNOWN = 0.5


@click.command("filter")
@click.argument("inputs", metavar="SHARDS...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    "target",
    metavar="FOLDER",
    help="The folder for the records that are kept, or a file if there is one shard. Default: "
    "only print the report.",
)
@click.option(
    "--model",
    "models",
    metavar="NAME=FILE",
    multiple=True,
    help="A classifier, which adds the fields NAME and NAME_score, or a language model, which adds "
    "its perplexity as NAME. Options follow after commas: tokenizer=FILE, normalize=ccnet, "
    "lowercase=true, and label=LABEL for that label's probability. May be repeated.",
)
@click.option(
    "--where",
    "rules",
    metavar="RULE",
    multiple=True,
    help="Keep only records that pass this rule, such as language=en,de or language!=en or "
    "'perplexity<=500'. May be repeated.",
)
@click.option("--column", default="text", show_default=True, help="The field that holds the text.")
@click.option(
    "--format", type=click.Choice(FORMATS), help="The shards' format. Default: by their suffixes."
)
@click.option(
    "--encoding", default="utf-8", show_default=True, help="The text encoding of JSON Lines shards."
)
@click.option(
    "--set-aside",
    metavar="FOLDER",
    help="Write bad records to this folder and continue. Default: stop at the first one.",
)
@click.option(
    "--threads",
    type=click.IntRange(1, MOST_THREADS),
    help="Number of CPU threads, for each worker if --workers is given. Default: all available "
    "cores.",
)
@quiet_option
@cluster_options
@json_option
def filter_command(
    inputs: Sequence[str],
    target: str | None,
    models: Sequence[str],
    rules: Sequence[str],
    column: str,
    format: ShardFormat | None,
    encoding: str,
    set_aside: str | None,
    threads: int | None,
    quiet: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Add scores to the records of JSON Lines or Parquet files, and keep those within bounds.

    SHARDS are files, folders, globs or addresses. A rerun skips those that are finished.

    \b
    vsmcore filter crawl/ -o kept/ \\
      --model language=lid.176.ftz --where language=en --where 'language_score>=0.65' \\
      --model perplexity=en.arpa.bin,tokenizer=en.sp.model,normalize=ccnet \\
      --where 'perplexity<=500'
    """
    cluster = Cluster.taken_from(options)
    check_encoding(encoding)
    if not models and not rules:
        raise SettingError("give a --model to score with, or a --where on the records' own fields")
    distinct_rules = tuple(dict.fromkeys(map(Rule.parse, rules)))
    pipeline = Pipeline(
        FilterJob(tuple(map(ModelSpec.parse, models)), distinct_rules, column, encoding)
    )
    shards = find_shards(inputs, target, set_aside, format)
    earlier_runs.warn_of_mixed_inputs(shards)
    with earlier_runs.warning_if_left_mixed(shards), handling_interrupts():
        tally, n_skipped = _run(pipeline, shards, threads, cluster, quiet)
    if target and list(inputs) != [shards[0].source]:  # Jobs of one shard each may share a folder.
        earlier_runs.warn_of_other_outputs(target, shards)
    report = (_as_json if as_json else _as_text)(tally, len(shards), n_skipped)
    prints_records = any(map(is_stream, filter(None, (target, set_aside))))
    click.echo(report, err=prints_records)


def _run(
    pipeline: Pipeline, shards: list[Shard], threads: int | None, cluster: Cluster, quiet: bool
) -> tuple[Tally, int]:
    """The tally of all the shards, and how many of them were finished already."""
    total = Tally()
    unfinished = []
    for shard in shards:
        if tally := markers.finished_tally(shard, pipeline.digest):
            total.add(tally)
        else:
            unfinished.append(shard)
    n_skipped = len(shards) - len(unfinished)
    n_done = n_skipped
    warned: set[str] = set()
    _warn_of_unknown_tokens(total, warned)
    n_bytes = sources.total_bytes([shard.source for shard in unfinished])
    with Progress("filter", n_bytes, "B", False if quiet else None) as bar:

        def advance(amount: int) -> None:
            bar.advance(amount, f"{n_done:,}/{len(shards):,} shards")

        if cluster.workers is None:
            tallies = running.filter_shards(pipeline, unfinished, thread_count(threads), advance)
        else:
            from vsmcore.distributed.filtering import filter_shards

            tallies = filter_shards(
                pipeline, unfinished, threads, advance, cluster.workers, cluster.address
            )
        for tally in tallies:
            total.add(tally)
            n_done += 1
            _warn_of_unknown_tokens(total, warned)
    return total, n_skipped


def _warn_of_unknown_tokens(tally: Tally, warned: set[str]) -> None:
    """Once for each model, and as soon as it shows, since a crawl can take days."""
    for name, n_tokens in tally.n_tokens.items():
        share = tally.n_unknown[name] / max(n_tokens, 1)
        if share > _MOST_UNKNOWN and name not in warned:
            warned.add(name)
            warnings.warn(
                f"--model {name}: {share:.0%} of the tokens are unknown to the model, so the "
                "perplexities say little; check that tokenizer=, normalize= and lowercase= make "
                "the text like its training text",
                stacklevel=2,
            )


def _as_json(tally: Tally, n_shards: int, n_skipped: int) -> str:
    quantiles = {
        field: {f"{share:g}": score for share, score in quantiles_of(counts).items()}
        for field, counts in tally.scores.items()
    }
    return output.json_text(
        {
            "n_shards": n_shards,
            "n_skipped_shards": n_skipped,
            "n_records": tally.n_records,
            "n_kept": tally.n_kept,
            "n_bad": tally.n_bad,
            "dropped": tally.dropped,
            "labels": {field: _most_common(counts) for field, counts in tally.labels.items()},
            "quantiles": quantiles,
        }
    )


def _as_text(tally: Tally, n_shards: int, n_skipped: int) -> str:
    shards = "1 shard" if n_shards == 1 else f"{n_shards:,} shards"
    skipped = f", {n_skipped:,} finished by an earlier run" if n_skipped else ""
    fates = {"set aside": tally.n_bad} if tally.n_bad else {}
    fates |= {f"dropped by {rule}": count for rule, count in tally.dropped.items()}
    fates["kept"] = tally.n_kept
    rows = [[fate, f"{n:,}", f"{n / max(tally.n_records, 1):.1%}"] for fate, n in fates.items()]
    lines = [f"{tally.n_records:,} records in {shards}{skipped}", *_tables.as_lines(rows, 1, "  ")]
    if tally.first_problem:
        lines.append(f"The first bad record is {tally.first_problem}")
    if score_rows := [_quantile_row(*pair) for pair in tally.scores.items() if pair[1]]:
        header = ["", "records", "min", *(f"{share:.0%}" for share in QUANTILES[1:-1]), "max"]
        lines += ["", *_tables.as_lines([header, *score_rows])]
    if label_lines := [_label_line(*pair) for pair in tally.labels.items() if pair[1]]:
        lines += ["", *label_lines]
    return "\n".join(lines)


def _quantile_row(field: str, counts: Counts) -> list[str]:
    scores = (f"{score:g}" for score in quantiles_of(counts).values())
    return [field, f"{sum(counts.values()):,}", *scores]


def _label_line(field: str, counts: Counts) -> str:
    total = sum(counts.values())
    shares = [f"{label} {count / total:.1%}" for label, count in _most_common(counts).items()]
    rest = f" and {len(shares) - _LABELS_SHOWN} more" if len(shares) > _LABELS_SHOWN else ""
    return f"{field}: {', '.join(shares[:_LABELS_SHOWN])}{rest}"


def _most_common(counts: Counts) -> Counts:
    return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))
