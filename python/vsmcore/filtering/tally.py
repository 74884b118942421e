"""What happened to the records of a batch, a shard or a whole run."""

import bisect
import collections
import itertools
import math
from collections.abc import Iterable, Mapping

import msgspec

from vsmcore.filtering.rules import as_label

Counts = dict[str, int]

QUANTILES = (0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 1)


class Tally(msgspec.Struct):
    """Scores are counted by their first three digits, so it stays small and adds up exactly."""

    n_records: int = 0
    n_kept: int = 0
    n_bad: int = 0
    first_problem: str | None = None
    dropped: Counts = {}  # By the first rule that a record failed.
    scores: dict[str, Counts] = {}
    labels: dict[str, Counts] = {}
    n_tokens: Counts = {}  # That each language model saw.
    n_unknown: Counts = {}

    def count_scores(self, field: str, values: Iterable[float | None]) -> None:
        numbers = (value for value in values if value is not None and value == value)
        self.scores[field] = collections.Counter(f"{number:.3g}" for number in numbers)

    def count_labels(self, field: str, values: Iterable[object]) -> None:
        counts = collections.Counter(values).items()
        self.labels[field] = {as_label(label): n for label, n in counts if label is not None}

    def add(self, other: "Tally") -> None:
        self.n_records += other.n_records
        self.n_kept += other.n_kept
        self.n_bad += other.n_bad
        self.first_problem = self.first_problem or other.first_problem
        _add_counts(self.dropped, other.dropped)
        _add_counts(self.n_tokens, other.n_tokens)
        _add_counts(self.n_unknown, other.n_unknown)
        for own, others in ((self.scores, other.scores), (self.labels, other.labels)):
            for field, counts in others.items():
                _add_counts(own.setdefault(field, {}), counts)


def quantiles_of(counts: Mapping[str, int]) -> dict[float, float]:
    """For each share in `QUANTILES`, the least score that so many of the records do not exceed."""
    if not counts:
        return {}
    ordered = sorted(counts, key=float)
    totals = list(itertools.accumulate(counts[score] for score in ordered))
    ranks = (math.ceil(round(share * totals[-1], 6)) for share in QUANTILES)
    scores = (float(ordered[bisect.bisect_left(totals, rank)]) for rank in ranks)
    return dict(zip(QUANTILES, scores, strict=True))


def _add_counts(total: Counts, counts: Counts) -> None:
    for key, count in counts.items():
        total[key] = total.get(key, 0) + count
