"""Printing results for people and for scripts."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import click
import msgspec

from vsmcore import _tables
from vsmcore._errors import DataError
from vsmcore._model import Epoch
from vsmcore._settings import Settings
from vsmcore.lm import NgramLM


def json_text(result: object) -> str:
    """NaN, which JSON lacks, becomes null."""
    try:
        return msgspec.json.encode(result, enc_hook=_as_string).decode()
    except (TypeError, UnicodeEncodeError) as error:  # Users' own values can be anything.
        raise DataError(f"a value cannot be written in JSON: {error}") from None


def _as_string(value: object) -> str:
    return str.__str__(value) if isinstance(value, str) else str(value)


def settings_of(model: Settings) -> dict[str, Any]:
    """For scripts, which may read a setting under its old name."""
    return model.get_params() | {old: getattr(model, old) for old in model._old_names}


def print_json(result: object) -> None:
    click.echo(json_text(result).encode())


def print_table(rows: Sequence[Sequence[str]], left_columns: int = 1, indent: str = "") -> None:
    for line in _tables.as_lines(rows, left_columns, indent):
        click.echo(line)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Cells that start with =, +, - or @ are escaped, so that no spreadsheet runs them."""
    lines = io.StringIO()
    csv.writer(lines).writerows(map(_as_text, row) for row in rows)
    return lines.getvalue()


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+@-]|[\t\r]", cell)
    is_number = isinstance(cell, str) and re.fullmatch(r"[+-][0-9]+(\.[0-9]+)?", cell)
    return f"'{cell}" if is_formula and not is_number else cell


def note(message: str) -> None:
    click.echo(message, err=True)


def note_epoch(model: Any, epoch: Epoch) -> None:
    pace = speed(epoch.words_per_second)
    held_out = "" if epoch.validation_loss is None else f"validation {epoch.validation_loss:.4f}, "
    if epoch.validation_accuracy is not None:
        held_out = f"validation accuracy {epoch.validation_accuracy:.3f}, "
    total = f"/{model.epochs}" if model.epochs else ""  # The default may depend on the data.
    note(f"epoch {epoch.number}{total}: loss {epoch.loss:.4f}, {held_out}{pace}")


def about_ngrams(model: NgramLM) -> str:
    return about_sizes(model.n_ngrams, model.is_normalized)


def about_sizes(n_ngrams: list[int], is_normalized: bool) -> str:
    caveat = "" if is_normalized else ", not exactly normalised"
    return f"{sum(n_ngrams):,} n-grams up to order {len(n_ngrams)}{caveat}"


def speed(words_per_second: float) -> str:
    if words_per_second < 1e6:
        return f"{words_per_second:,.0f} words/s"
    return f"{words_per_second / 1e6:.1f} million words/s"
