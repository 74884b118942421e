"""Figures that need no display, with a user's text shown as it is and never as TeX."""

import functools
import io
from collections.abc import Sequence
from typing import Any

from vsmcore._errors import import_extra

Figure = Any  # Matplotlib's, which is imported on first use.

VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}

_LONGEST_LABEL = 40


def new_figure(width: float, height: float) -> Figure:
    """The size is in inches."""
    figure = import_extra("matplotlib.figure", "plots").Figure(
        (width, height), layout="constrained"
    )
    figure._repr_png_ = functools.partial(_png_of, figure)  # A notebook shows it without pyplot.
    return figure


def label(key: object) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(key))
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def add_legend(figure: Figure, handles: Sequence[Any], names: Sequence[object]) -> None:
    """Names go in afterwards, since Matplotlib drops those that start with `_`."""
    place = {"loc": "outside upper center", "ncols": min(len(names), 4), "frameon": False}
    legend = figure.legend(handles, ["name"] * len(names), **place)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=label(name), **VERBATIM)


def _png_of(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
