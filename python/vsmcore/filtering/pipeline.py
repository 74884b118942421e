"""Scoring a batch's records, and choosing those to keep."""

import dataclasses
import hashlib
import itertools
import os
from typing import Any, NamedTuple

import msgspec

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore.filtering.batches import Batch
from vsmcore.filtering.checking import Checker, FieldUse
from vsmcore.filtering.markers import stamp_of
from vsmcore.filtering.rules import Rule
from vsmcore.filtering.scorers import FieldTypes, ModelSpec, Scores, checked_label, open_scorer
from vsmcore.filtering.shards import Shard
from vsmcore.filtering.tally import Tally
from vsmcore.text.subword_models import find_model


@dataclasses.dataclass(frozen=True)
class FilterJob:
    """All that decides what becomes of a record."""

    models: tuple[ModelSpec, ...]
    rules: tuple[Rule, ...]
    column: str
    encoding: str

    def digest(self) -> str:
        """It changes with the models' files, but not with where they are."""
        models = list(map(_described, self.models))
        described = msgspec.json.encode([models, self.rules, self.column, self.encoding])
        return hashlib.sha256(described).hexdigest()

    def with_absolute_paths(self) -> "FilterJob":
        models = tuple(spec.with_absolute_paths() for spec in self.models)
        return dataclasses.replace(self, models=models)


class Outcome(NamedTuple):
    """Of a batch. The records are as `Batch.select` gives them, or None if they go nowhere."""

    kept: Any
    bad: Any
    tally: Tally
    field_use: FieldUse


class Pipeline:
    """The models run in order, each on the records that have passed the rules so far.

    Any number of threads may use one at once.
    """

    def __init__(self, job: FilterJob) -> None:
        self.job = job
        self.digest = job.digest()
        self._scorers = list(map(open_scorer, job.models))
        self._types: FieldTypes = {}
        for scorer in self._scorers:
            for field in scorer.fields:
                if field in self._types or field == job.column:
                    raise SettingError(f"two fields would be named {field!r}; rename a --model")
            self._types |= scorer.fields
            for rule in self._rules_on(scorer.fields):
                _check_rule(rule, scorer.labels_of(rule.field))
        self._rules_on_input = [rule for rule in job.rules if rule.field not in self._types]
        self._checker = Checker(job.column, self._rules_on_input, self._types)

    def run(self, batch: Batch, shard: Shard) -> Outcome:
        checked = self._checker.check(batch, _files.display_name(shard.source))
        survivors = _Survivors(checked.values)
        tally = Tally(
            n_records=len(survivors.rows),
            n_bad=len(checked.bad_rows),
            first_problem=checked.first_problem,
        )
        if bad_rows := set(checked.bad_rows):
            survivors.keep([row not in bad_rows for row in survivors.rows])
        self._apply_rules(survivors, tally)
        tally.n_kept = len(survivors.rows)
        scores = {field: survivors.values[field] for field in self._types}
        kept = None
        bad = None
        if shard.output:
            kept = batch.select(survivors.rows, scores, self._types, shard.output)
        if shard.set_aside:
            bad = batch.select(checked.bad_rows, {}, {}, shard.set_aside)
        return Outcome(kept, bad, tally, checked.field_use)

    def _apply_rules(self, survivors: "_Survivors", tally: Tally) -> None:
        bounded = {rule.field for rule in self._rules_on_input if rule.is_bound}
        for rule in self._rules_on_input:
            # As when a classifier adds them, a label and its score are seen by the same records.
            for field in (rule.field, f"{rule.field}_score"):
                if field in bounded and field not in tally.scores:
                    tally.count_scores(field, survivors.values[field])
            survivors.apply([rule], tally)
        for scorer in self._scorers:
            scores = scorer.scores_of(survivors.values[self.job.column], tally)
            for field, values in scores.items():
                is_score = scorer.labels_of(field) is None
                (tally.count_scores if is_score else tally.count_labels)(field, values)
            survivors.values |= scores
            survivors.apply(self._rules_on(scorer.fields), tally)

    def _rules_on(self, fields: FieldTypes) -> list[Rule]:
        return [rule for rule in self.job.rules if rule.field in fields]


class _Survivors:
    """The records of a batch that no rule has dropped yet, with what is known of them."""

    def __init__(self, values: Scores) -> None:
        self.values = values
        self.rows = list(range(len(next(iter(values.values())))))

    def apply(self, rules: list[Rule], tally: Tally) -> None:
        for rule in rules:
            passes = rule.passes(self.values[rule.field])
            tally.dropped[str(rule)] = passes.count(False)
            self.keep(passes)

    def keep(self, is_kept: list[bool]) -> None:
        self.rows = list(itertools.compress(self.rows, is_kept))
        for field, values in self.values.items():
            self.values[field] = list(itertools.compress(values, is_kept))


def _described(spec: ModelSpec) -> dict[str, object]:
    stamps = {"path": stamp_of(spec.path)}
    if spec.tokenizer_file:
        stamps["tokenizer"] = stamp_of(os.fspath(find_model(spec.tokenizer_file)))
    return dataclasses.asdict(spec) | stamps | {"file": os.path.basename(spec.path)}


def _check_rule(rule: Rule, labels: list[str] | None) -> None:
    place = f"--where {rule}"
    if labels is None:
        if not rule.is_bound:
            raise SettingError(f"{place}: {rule.field} is a number; use <, <=, > or >=")
    elif rule.is_bound:
        raise SettingError(
            f"{place}: {rule.field} is a label; its probability is {rule.field}_score"
        )
    else:
        for label in rule.labels:
            checked_label(label, labels, place)
