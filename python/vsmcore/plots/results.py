"""How training went, and what a classifier confuses."""

import collections
from collections.abc import Mapping

import numpy as np

from vsmcore._errors import SettingError
from vsmcore.evaluation import Evaluation
from vsmcore.evaluation.confusion import Confusion, mistakes_in
from vsmcore.plots.canvas import VERBATIM, Figure, add_legend, label, new_figure

_CURVES = ("loss", "validation_loss", "validation_accuracy")
_MOST_LABELS_DRAWN = 100
_MOST_LABELS_WITH_COUNTS = 25


def training(models: object) -> Figure:
    """Draws the training curves of a fitted model, or of a mapping of names to models."""
    named = models if isinstance(models, Mapping) else {"this model": models}
    histories = {name: getattr(model, "history", None) or [] for name, model in named.items()}
    if not histories:
        raise SettingError("an empty mapping has no epochs of training to draw")
    for name, history in histories.items():
        if not history:
            raise SettingError(f"{name} has no epochs of training to draw")
    firsts = [history[0] for history in histories.values()]
    curves = [name for name in _CURVES if any(getattr(epoch, name) is not None for epoch in firsts)]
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
    """Draws the confusion matrix of a classifier's `Evaluation`.

    A cell's colour shows its fraction of the row. With more than 100 labels, only the 100 most
    often confused are drawn.
    """
    if not isinstance(result, Evaluation) or not result.confusion:
        raise SettingError("expected what evaluate returns for a classifier of one label a text")
    drawn = _labels_to_draw(result.confusion)
    rows = np.array([result.confusion[number] for number in drawn])
    counts = rows[:, drawn]
    shares = counts / np.maximum(rows.sum(axis=1, keepdims=True), 1)
    all_names = list(result.sections)
    names = [label(all_names[number]) for number in drawn]
    longest = max(map(len, names))
    side = min(2.5 + 0.5 * len(names), 16) + 0.05 * longest
    axes = new_figure(side + 0.5, side).subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if longest > 4 else {}
    axes.set_xticks(range(len(names)), names, **slant, **VERBATIM)
    axes.set_yticks(range(len(names)), names, **VERBATIM)
    axes.set(xlabel="Predicted", ylabel="Label")
    title = f"{label(result.name)}\naccuracy {result.overall_score:.3f}"
    if len(drawn) < len(all_names):
        title += f"; the {len(drawn)} most confused of {len(all_names):,} labels"
    axes.set_title(title, size="medium", **VERBATIM)
    if len(names) <= _MOST_LABELS_WITH_COUNTS:
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            text = f"{counts[row, column]:,}"
            axes.text(column, row, text, ha="center", va="center", color=colour)
    return axes.figure


def _labels_to_draw(matrix: Confusion) -> list[int]:
    n_mistakes = collections.Counter(dict.fromkeys(range(len(matrix)), 0))
    for cell in mistakes_in(matrix):
        n_mistakes[cell.label] += cell.n_texts
        n_mistakes[cell.predicted] += cell.n_texts
    return sorted(number for number, _ in n_mistakes.most_common(_MOST_LABELS_DRAWN))
