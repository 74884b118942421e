"""Printing results for people and for scripts."""

import math
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from vsmcore import Epoch


def json_text(result: object) -> str:
    """NaN, which JSON lacks, becomes null."""
    return msgspec.json.encode(result).decode()


def print_json(result: object) -> None:
    click.echo(json_text(result).encode())


def print_table(rows: Sequence[Sequence[str]], left_columns: int = 1, indent: str = "") -> None:
    """The first columns are aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if column < left_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        click.echo(indent + "  ".join(cells).rstrip())


def note(message: str) -> None:
    click.echo(message, err=True)


def note_epoch(model: Any, epoch: Epoch) -> None:
    pace = speed(epoch.words_per_second)
    held_out = "" if epoch.validation_loss is None else f"validation {epoch.validation_loss:.4f}, "
    note(f"epoch {epoch.number}/{model.epochs}: loss {epoch.loss:.4f}, {held_out}{pace}")


def speed(words_per_second: float) -> str:
    if words_per_second < 1e6:
        return f"{words_per_second:,.0f} words/s"
    return f"{words_per_second / 1e6:.1f} million words/s"


def score(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}"
