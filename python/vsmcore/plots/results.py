"""How training went, and what a classifier confuses."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vsmcore._errors import SettingError
from vsmcore.evaluation import Evaluation
from vsmcore.plots.canvas import VERBATIM, Figure, add_legend, label, new_figure

_CURVES = ("loss", "validation_loss", "validation_accuracy")
_MOST_NUMBERED = 25  # Labels, for each cell to show its count.


def training(models: Any) -> Figure:
    """The curves of a fitted model, or of a mapping of names to models."""
    named = models if isinstance(models, Mapping) else {"this model": models}
    histories = {name: getattr(model, "history", None) or [] for name, model in named.items()}
    for name, history in (histories or {"an empty mapping": []}).items():
        if not history:
            raise SettingError(f"{name} has no epochs of training to draw")
    firsts = [history[0] for history in histories.values()]
    curves = [name for name in _CURVES if any(getattr(one, name) is not None for one in firsts)]
    figure = new_figure(2 + 3.5 * len(curves), 3.8)
    for axes, curve in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves, strict=True):
        for history in histories.values():
            values = np.array([getattr(epoch, curve) for epoch in history], float)
            axes.plot([epoch.number for epoch in history], values, marker=".")
        axes.set(xlabel="Epoch", ylabel=curve.replace("_", " ").capitalize())
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.grid(alpha=0.3)
    if isinstance(models, Mapping):
        add_legend(figure, figure.axes[0].lines, list(named))
    return figure


def confusion(result: Evaluation) -> Figure:
    """A classifier's evaluation. A cell's colour is its share of the row."""
    if not getattr(result, "confusion", None):
        raise SettingError("expected what evaluate returns for a classifier")
    counts, names = np.array(result.confusion), list(map(label, result.sections))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(2.5 + 0.5 * len(names), 16) + 0.05 * max(map(len, names))
    axes, places = new_figure(side + 0.5, side).subplots(), range(len(names))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(places, names, **slant if max(map(len, names)) > 4 else {}, **VERBATIM)
    axes.set_yticks(places, names, **VERBATIM)
    axes.set(xlabel="Predicted", ylabel="Label")
    axes.set_title(
        f"{label(result.name)}\naccuracy {result.overall_score:.3f}", size="medium", **VERBATIM
    )
    for row, column in np.argwhere(counts) if len(names) <= _MOST_NUMBERED else ():
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=colour)
    return axes.figure
