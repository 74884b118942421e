"""A sentence's tree, with a label at each node."""

import numpy as np

from vsmcore._errors import SettingError, import_extra
from vsmcore.plots.canvas import VERBATIM, Figure, label, new_figure
from vsmcore.text import Tree

MOST_WORDS = 200
_INCHES_PER_LETTER = 0.085


def tree(sentence: Tree) -> Figure:
    """Such as what `RecursiveNet.predict_tree` returns. Labels run in order from red to blue."""
    if not isinstance(sentence, Tree) or len(sentence.words) > MOST_WORDS:
        raise SettingError(f"expected a Tree of at most {MOST_WORDS} words")
    labels, n_children, words = sentence._nodes
    widths = np.array([max(len(label(word)), *map(len, map(label, labels))) + 2 for word in words])
    leaves = iter(widths.cumsum() - widths / 2)
    places, orphans, edges = np.zeros((len(labels), 2)), list[int](), []
    for node, count in enumerate(n_children):
        children, orphans = orphans[len(orphans) - count :], orphans[: len(orphans) - count]
        below = places[children]
        places[node] = (below[:, 0].mean(), below[:, 1].max() + 1) if count else (next(leaves), 0)
        edges += [(child, node) for child in children]
        orphans.append(node)

    height = places[:, 1].max()
    axes = new_figure(
        0.5 + widths.sum() * _INCHES_PER_LETTER, 1.2 + 0.42 * min(height, 100)
    ).subplots()
    axes.set(xlim=(0, widths.sum()), ylim=(-1.2, height + 0.6))
    axes.set_axis_off()
    for edge in edges:
        axes.plot(*places[list(edge)].T, color="0.6", linewidth=1, drawstyle="steps-pre")
    colours = _colours_of(set(labels) - {""})
    for name, place in zip(labels, places, strict=True):
        if name:
            box = {"boxstyle": "round,pad=0.35", "facecolor": colours[name], "edgecolor": "0.5"}
            axes.text(*place, label(name), ha="center", va="center", size=9, bbox=box, **VERBATIM)
    for word, x in zip(words, widths.cumsum() - widths / 2, strict=True):
        axes.text(x, -0.85, label(word), ha="center", **VERBATIM)
    return axes.figure


def _colours_of(names: set[str]) -> dict[str, object]:
    """Digits up to 4 keep to the five-point scale, whichever of them occur."""
    is_sentiment = names <= set("01234") and not names <= set("01")
    scale = list("01234") if is_sentiment else sorted(names)
    shades = import_extra("matplotlib", "plots").colormaps["RdBu"](
        np.linspace(0.22, 0.78, len(scale))
    )
    return dict(zip(scale, shades, strict=True))
