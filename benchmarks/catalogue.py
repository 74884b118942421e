"""Generated shopping sessions, for which each item's true neighbours are known."""

import numpy as np

import vsmcore as vsm

_TASTE_DIM = 12
_SHARPNESS = 8
_NEIGHBOURS = 10


class Catalogue:
    """Items have a popularity and a hidden taste. A session draws items near one taste."""

    def __init__(self, n_items: int, n_tokens: int) -> None:
        random = np.random.default_rng(0)
        tastes = random.normal(size=(n_items, _TASTE_DIM))
        self.truth = vsm.Vectors(range(n_items), tastes)
        tastes /= np.linalg.norm(tastes, axis=1, keepdims=True)
        popularity = 1 / (np.arange(n_items) + 10)
        lengths = random.integers(3, 22, n_tokens // 12)
        centres = np.repeat(random.integers(n_items, size=len(lengths)), lengths)
        ids = np.empty(len(centres), np.int64)
        for centre, taste in enumerate(tastes):
            weights = popularity * np.exp(_SHARPNESS * (tastes @ taste))
            places = np.flatnonzero(centres == centre)
            ids[places] = random.choice(n_items, len(places), p=weights / weights.sum())
        self.corpus = vsm.Corpus.from_ids(ids, np.cumsum([0, *lengths]))

    def recall(self, vectors: vsm.Vectors) -> float:
        """The share of each item's ten true neighbours among the ten found."""
        found, true = (side.nearest(vectors.keys, _NEIGHBOURS) for side in (vectors, self.truth))
        hits = [len(dict(a).keys() & dict(b).keys()) for a, b in zip(found, true, strict=True)]
        return float(np.mean(hits)) / _NEIGHBOURS
