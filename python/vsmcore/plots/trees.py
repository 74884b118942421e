"""A sentence's tree, with a label at each node."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError, import_extra
from vsmcore.plots.canvas import VERBATIM, Figure, label, new_figure
from vsmcore.text import Tree

MOST_WORDS = 200
_INCHES_PER_LETTER = 0.085


def tree(sentence: Tree) -> Figure:
    """Draws a `Tree`, such as the result of `RecursiveNet.predict_tree`.

    The labels are coloured from red to blue, in order.
    """
    if not isinstance(sentence, Tree) or len(sentence.words) > MOST_WORDS:
        raise SettingError(f"expected a Tree of at most {MOST_WORDS} words")
    labels, n_children, words = sentence._nodes
    longest_label = max(len(label(name)) for name in labels)
    widths = np.array([max(len(label(word)), longest_label) + 2 for word in words])
    centres = widths.cumsum() - widths / 2
    places, edges = _layout(n_children, centres)
    height = places[:, 1].max()
    figure = new_figure(0.5 + widths.sum() * _INCHES_PER_LETTER, 1.2 + 0.42 * min(height, 100))
    axes = figure.subplots()
    axes.set(xlim=(0, widths.sum()), ylim=(-1.2, height + 0.6))
    axes.set_axis_off()
    for edge in edges:
        axes.plot(*places[list(edge)].T, color="0.6", linewidth=1, drawstyle="steps-pre")
    colours = _colours_of(set(labels) - {""})
    for name, place in zip(labels, places, strict=True):
        if name:
            box = {"boxstyle": "round,pad=0.35", "facecolor": colours[name], "edgecolor": "0.5"}
            axes.text(*place, label(name), ha="center", va="center", size=9, bbox=box, **VERBATIM)
    for word, x in zip(words, centres, strict=True):
        axes.text(x, -0.85, label(word), ha="center", **VERBATIM)
    return figure


def _layout(
    n_children: Sequence[int], word_centres: NDArray[np.floating]
) -> tuple[NDArray[np.float64], list[tuple[int, int]]]:
    """The (x, y) of each node, and the (child, parent) edges. Nodes come in post-order."""
    leaves = iter(word_centres)
    places = np.zeros((len(n_children), 2))
    edges = []
    stack: list[int] = []  # Nodes whose parent is still to come.
    for node, count in enumerate(n_children):
        if count:
            children = stack[-count:]
            del stack[-count:]
            places[node] = places[children, 0].mean(), places[children, 1].max() + 1
            edges += [(child, node) for child in children]
        else:
            places[node] = next(leaves), 0
        stack.append(node)
    return places, edges


def _colours_of(names: set[str]) -> dict[str, object]:
    """Sentiment labels from 0 to 4 keep their colours, whichever of them occur."""
    is_sentiment = names <= set("01234") and not names <= set("01")
    scale = list("01234") if is_sentiment else sorted(names)
    colormap = import_extra("matplotlib", "plots").colormaps["RdBu"]
    shades = colormap(np.linspace(0.22, 0.78, len(scale)))
    return dict(zip(scale, shades, strict=True))
