"""Connected components, by union-find on whole arrays of pairs."""

import numpy as np

from vsmcore.vectors.candidates import Rows


class Groups:
    """Each row starts alone. A group is named by its root, which is its first row."""

    def __init__(self, n_rows: int) -> None:
        self._parents = np.arange(n_rows)

    def roots(self, rows: Rows) -> Rows:
        """It shortens the paths that it follows."""
        while True:
            parents = self._parents[rows]
            grandparents = self._parents[parents]
            if (parents == grandparents).all():
                return parents
            self._parents[rows] = grandparents

    def apart(self, left: Rows, right: Rows) -> tuple[Rows, Rows]:
        """The pairs whose two rows are in different groups."""
        is_apart = self.roots(left) != self.roots(right)
        return left[is_apart], right[is_apart]

    def join(self, left: Rows, right: Rows) -> None:
        """A root takes only one parent in a round, so its other pairs wait for the next."""
        while len(left):
            left = self.roots(left)
            right = self.roots(right)
            np.minimum.at(self._parents, np.maximum(left, right), np.minimum(left, right))
            left, right = self.apart(left, right)

    def of_two_or_more(self) -> list[Rows]:
        """Each in row order, and ordered by their first rows."""
        roots = self.roots(np.arange(len(self._parents)))
        sizes = np.bincount(roots)
        rows = np.flatnonzero(sizes[roots] > 1)
        rows = rows[np.argsort(roots[rows], kind="stable")]
        return np.split(rows, np.cumsum(sizes[sizes > 1]))[:-1]
