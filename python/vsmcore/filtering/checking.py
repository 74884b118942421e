"""Finding a batch's bad records, and telling them from a mistake in the command."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from vsmcore._decoding import has_surrogate
from vsmcore._errors import did_you_mean, offer, quoted
from vsmcore.filtering.batches import MISSING, Batch
from vsmcore.filtering.rules import Rule
from vsmcore.filtering.scorers import Scores


@dataclass
class FieldUse:
    """Whether some record has a value of the right type in each field. A null shows nothing."""

    usable: set[str] = field(default_factory=set)
    first_problems: dict[str, str] = field(default_factory=dict)

    def add(self, later: "FieldUse") -> None:
        self.usable |= later.usable
        self.first_problems = later.first_problems | self.first_problems

    def problem_of_all(self) -> str | None:
        """That of a field which is usable in no record, and so is probably misnamed."""
        problems = self.first_problems.items()
        return next((problem for name, problem in problems if name not in self.usable), None)


class Checked(NamedTuple):
    values: Scores
    bad_rows: list[int]
    first_problem: str | None
    field_use: FieldUse


class Checker:
    """`rules` are on the records' own fields. `added` are the models', which one may have meant.

    `column` holds the text, which is needed only if a model adds fields.
    """

    def __init__(self, column: str, rules: Sequence[Rule], added: Collection[str]) -> None:
        self._column = column if added else None
        texts = [column] if added else []
        self._fields = list(dict.fromkeys([*texts, *(rule.field for rule in rules)]))
        self._numbers = {rule.field for rule in rules if rule.is_bound}
        self._added = added

    def check(self, batch: Batch, shard_name: str) -> Checked:
        def placed(row: int, problem: str) -> str:
            return f"{shard_name}, {batch.place_of(row)}: {problem}"

        columns, unreadable = batch.values_of(self._fields)
        values = dict(zip(self._fields, columns, strict=True))
        problems = dict(unreadable)
        use = FieldUse()
        for name, column in values.items():
            for row, value in enumerate(column):
                if value is None or row in unreadable:
                    continue
                if (problem := self._problem_of(name, value)) is None:
                    use.usable.add(name)
                    continue
                if name not in use.first_problems:
                    if value is MISSING:
                        problem += self._hint_for(name, batch.names_in(row))
                    use.first_problems[name] = placed(row, problem)
                problems.setdefault(row, problem)
        for row, text in enumerate(values[self._column] if self._column else []):
            if text is None:
                problems.setdefault(row, f"{self._column!r} is null, not a string")
            elif isinstance(text, str) and has_surrogate(text):
                problems.setdefault(row, f"{self._column!r} holds a lone surrogate")
        rows = sorted(problems)
        return Checked(values, rows, placed(rows[0], problems[rows[0]]) if rows else None, use)

    def _problem_of(self, name: str, value: object) -> str | None:
        if value is MISSING:
            return f"there is no field {name!r}"
        if name == self._column and not isinstance(value, str):
            return f"{name!r} is {value!r:.60}, not a string"
        if name in self._numbers and not isinstance(value, int | float | Decimal):
            return f"{name!r} is {value!r:.60}, not a number"
        return None

    def _hint_for(self, name: str, own: list[str]) -> str:
        known = list(dict.fromkeys(own if name == self._column else [*own, *self._added]))
        nested = [one for one in own if one.endswith(f".{name}")]
        listed = f"; it has {quoted(', '.join(own), 200)}"
        return offer(nested) or did_you_mean(name, known) or listed
