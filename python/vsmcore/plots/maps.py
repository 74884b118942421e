"""Words as points on a plane."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore._protocols import MultilingualModel
from vsmcore._settings import checked_as
from vsmcore.evaluation.matching import unit_rows
from vsmcore.plots.canvas import VERBATIM, Figure, add_legend, label, new_figure
from vsmcore.text.keys import Key
from vsmcore.vectors import Vectors
from vsmcore.vectors.arguments import listed_keys

Method = Literal["pca", "tsne"]

MOST_WORDS = 2000
_MARKERS = "os^Dv<>P"
_GAP = 4  # Points between a dot and its label.
_SIDES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])


def word_map(
    vectors: Vectors | MultilingualModel | Mapping[str, Vectors],
    words: Iterable[Key] | Mapping[str, Iterable[Key]],
    *,
    method: Method = "pca",
    seed: int = 1,
) -> Figure:
    """Draws the words on a 2-D map, by PCA or t-SNE of their normalised vectors.

    If `words` maps names to groups of words, each group gets a colour. For a bilingual model, name
    the groups after its languages. For a mapping of aligned `Vectors`, name them after its keys.
    """
    method = checked_as("method", method, Method)
    named = words if isinstance(words, Mapping) else {"": words}
    groups = {name: listed_keys(keys) for name, keys in named.items()}
    units = _units([(_space_of(vectors, name), keys) for name, keys in groups.items()])
    points = _by_tsne(units, seed) if method == "tsne" else _by_pca(units)
    axes = _plane()
    ends = np.cumsum([len(keys) for keys in groups.values()])
    dots = [
        axes.scatter(*group.T, s=22, marker=_MARKERS[number % len(_MARKERS)])
        for number, group in enumerate(np.split(points, ends[:-1]))
    ]
    if isinstance(words, Mapping):
        add_legend(axes.figure, dots, list(groups))
    _name_points(axes, points, [key for keys in groups.values() for key in keys])
    return axes.figure


def analogies(vectors: Vectors, pairs: Iterable[tuple[Key, Key]]) -> Figure:
    """An arrow from the first word of each pair to the second, by PCA."""
    listed = [listed_keys(pair) for pair in pairs]
    if any(len(pair) != 2 for pair in listed):
        raise SettingError("expected pairs of words, such as [('man', 'woman'), ('king', 'queen')]")
    words = list(dict.fromkeys(word for pair in listed for word in pair))
    points = _by_pca(_units([(_space_of(vectors, ""), words)]))
    axes = _plane()
    axes.scatter(*points.T, s=22)
    style = {"arrowstyle": "-|>", "color": "C1", "shrinkA": 4, "shrinkB": 4}
    for tail, head in listed:
        axes.annotate("", points[words.index(head)], points[words.index(tail)], arrowprops=style)
    _name_points(axes, points, words)
    return axes.figure


def _space_of(source: object, name: str) -> Vectors:
    if isinstance(source, MultilingualModel) and name:
        return source.word_vectors(name)
    space = source.get(name) if isinstance(source, Mapping) else source
    if not isinstance(space, Vectors):
        raise SettingError("expected Vectors, or words by language, such as {'en': ['dog']}")
    return space


def _units(groups: list[tuple[Vectors, list[Key]]]) -> NDArray[np.float64]:
    if not 2 <= (count := sum(len(keys) for _, keys in groups)) <= MOST_WORDS:
        raise SettingError(
            f"a map takes 2 to {MOST_WORDS:,} words, not {count:,}; export_projector takes more"
        )
    if len({space.dim for space, _ in groups}) > 1:
        raise SettingError("vectors on one map must have the same dimension")
    located = ((space, *space._located(keys)) for space, keys in groups)
    return unit_rows(np.vstack([space._host_rows(rows, search) for space, search, rows in located]))


def _by_pca(units: NDArray[np.float64]) -> NDArray[np.float64]:
    left, values, _ = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    return np.pad(left * values, [(0, 0), (0, 1)])[:, :2]


def _by_tsne(units: NDArray[np.float64], seed: int) -> NDArray[np.float64]:
    from sklearn.manifold import TSNE

    start = _by_pca(units) * 1e-4 + np.random.default_rng(seed).normal(0, 1e-5, (len(units), 2))
    perplexity = min(30, max(1, len(units) / 5))
    return TSNE(perplexity=perplexity, init=start, random_state=0).fit_transform(units)  # type: ignore[no-any-return]


def _plane() -> Any:
    axes = new_figure(8, 6).subplots()
    axes.set(xticks=[], yticks=[], xmargin=0.12, ymargin=0.08)
    axes.spines[:].set_color("0.8")
    return axes


def _name_points(axes: Any, points: NDArray[np.float64], words: list[Key]) -> None:
    """Each label goes on the side of its dot where it covers least."""
    size = 9 if len(words) <= 100 else 6
    axes.figure.draw_without_rendering()
    centres = axes.transData.transform(points) * 72 / axes.figure.dpi
    taken = np.hstack([centres - 3, centres + 3])
    for word, point, centre in zip(map(label, words), points, centres, strict=True):
        half = size * np.array([0.29 * len(word), 0.55])
        shifts = _SIDES * (half + _GAP)
        boxes = np.hstack([centre + shifts - half, centre + shifts + half])[:, None]
        overlaps = np.minimum(boxes[..., 2:], taken[:, 2:]) - np.maximum(
            boxes[..., :2], taken[:, :2]
        )
        best = overlaps.clip(0).prod(axis=2).sum(axis=1).argmin()
        taken = np.vstack([taken, boxes[best]])
        x, y = _SIDES[best]
        place = {"ha": ["center", "left", "right"][x], "va": ["center", "bottom", "top"][y]}
        place |= {"textcoords": "offset points", "in_layout": False}
        axes.annotate(word, point, _GAP * _SIDES[best], size=size, **place, **VERBATIM)
