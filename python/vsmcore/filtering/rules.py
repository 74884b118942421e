"""The conditions of --where."""

import math
import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from vsmcore._errors import SettingError, quoted

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_RULE = re.compile(r"\s*([^<>=!]+?)\s*(<=|>=|<|>|!=|==?)\s*(\S.*?)\s*")


@dataclass(frozen=True)
class Rule:
    """A bound on a number, or the labels that a field must or must not have."""

    field: str
    operator: str
    operand: str

    @classmethod
    def parse(cls, text: str) -> "Rule":
        match = _RULE.fullmatch(text)
        if match is None or match[3][0] in "<>=":
            raise SettingError(
                f"--where {quoted(text)} is not a rule such as language=en,de or 'perplexity<=500'"
                "; the quotes keep < and > from the shell"
            )
        rule = cls(match[1], match[2].replace("==", "="), match[3])
        if rule.is_bound and not _spells_number(rule.operand):
            raise SettingError(f"--where {quoted(text)}: {quoted(rule.operand)} is not a number")
        return rule

    @property
    def is_bound(self) -> bool:
        return self.operator in _COMPARISONS

    @property
    def labels(self) -> list[str]:
        return [label.strip() for label in self.operand.split(",")]

    def passes(self, values: Iterable[Any]) -> list[bool]:
        """A null passes no rule."""
        if self.is_bound:
            compare = _COMPARISONS[self.operator]
            bound = float(self.operand)
            return [value is not None and compare(value, bound) for value in values]
        labels = set(self.labels)
        is_wanted = self.operator == "="
        return [value is not None and (as_label(value) in labels) == is_wanted for value in values]

    def __str__(self) -> str:
        return self.field + self.operator + self.operand


def as_label(value: object) -> str:
    """As it is typed in a rule."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _spells_number(text: str) -> bool:
    try:
        return not math.isnan(float(text))
    except ValueError:
        return False
