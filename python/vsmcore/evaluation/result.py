"""The result of an evaluation."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """`score` is over the items that the model knows every word of, and NaN if too few are.

    `interval` holds 95% of that score's bootstrap samples. `overall_score` is over every item: a
    question that is not covered counts as wrong, and a pair as having similarity 0.
    """

    name: str
    task: str
    metric: str
    score: float
    interval: tuple[float, float]
    overall_score: float
    n_items: int
    n_covered: int
    sections: dict[str, "Evaluation"] = field(default_factory=dict, repr=False)
    # A classifier's: a row for each label and a column for each prediction, as in `sections`.
    confusion: list[list[int]] | None = field(default=None, repr=False)

    @property
    def coverage(self) -> float:
        """The share of the items that `score` is over."""
        return self.n_covered / self.n_items if self.n_items else math.nan

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.name}: {self.metric} {self.score:.3f} ({low:.3f} to {high:.3f}) on "
            f"{self.n_covered:,} of {self.n_items:,} items ({self.coverage:.1%}); "
            f"{self.overall_score:.3f} on all"
        )
