"""The result of an evaluation."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`score` is over the items whose words all have vectors, and NaN if too few do.

    `overall_score` is over every item: an analogy with an unknown word counts as wrong, and a
    pair with one as having similarity 0.
    """

    name: str
    task: str
    metric: str
    score: float
    overall_score: float
    n_items: int
    n_covered: int
    sections: dict[str, "Evaluation"] = field(default_factory=dict, repr=False)
    # A classifier's: a row for each label and a column for each prediction, as `sections` has them.
    confusion: list[list[int]] | None = field(default=None, repr=False)

    @property
    def coverage(self) -> float:
        """The share of the items that `score` is over."""
        return self.n_covered / self.n_items if self.n_items else math.nan

    def __str__(self) -> str:
        return (
            f"{self.name}: {self.metric} {self.score:.3f} on {self.n_covered:,} of "
            f"{self.n_items:,} items ({self.coverage:.1%}); {self.overall_score:.3f} on all"
        )
