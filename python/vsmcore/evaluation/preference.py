"""Selectional preference: how well does a noun suit a verb as its subject or its object?"""

import collections
import re
from typing import Any

import numpy as np

from vsmcore._errors import DataError, quoted
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN, Matcher, unit_rows
from vsmcore.evaluation.result import Tried
from vsmcore.evaluation.rows import Row
from vsmcore.evaluation.similarity import read_pairs
from vsmcore.text import conllu
from vsmcore.text.sources import find_files
from vsmcore.vectors import Vectors

_SLOT = re.compile(
    r"(.+)[_ :](sbj|subj|nsubj|subject|agent|obj|dobj|object|patient)", re.IGNORECASE
)
_OBJECTS = ("obj", "dobj", "object", "patient", "nsubj:pass", "nsubjpass")
_SUBJECTS = ("nsubj", "obl:agent")
_N_FILLERS = 20

Slot = tuple[str, bool]  # A verb, and whether the role is its object.


def evaluate_preference(
    vectors: Vectors, rows: list[Row], name: str, among: int, parses: Any
) -> Tried:
    """With parses, a slot is the sum of its most typical fillers (Erk 2007), and else its verb."""
    rows, matcher = _with_roles_joined(rows), Matcher(vectors, among)
    pairs, ratings = read_pairs(rows)
    for row, (text, _) in zip(rows[len(rows) - len(pairs) :], pairs, strict=True):
        if not _SLOT.fullmatch(text):
            raise DataError(
                f"{row.place}: expected a verb and a role, as in eat_obj, not {quoted(text)}"
            )
    parts = [_SLOT.findall(slot)[0] for slot, _ in pairs]
    slots = [(verb.lower().removesuffix("-v"), role.lower() in _OBJECTS) for verb, role in parts]
    fillers = {slot: [slot[0]] for slot in slots} if parses is None else _typical_fillers(parses)
    nouns = matcher.rows_of([[noun] for _, noun in pairs])[:, 0]
    cosines, covered = np.zeros(len(pairs)), np.zeros(len(pairs), bool)
    for number, (slot, noun) in enumerate(zip(slots, nouns, strict=True)):
        known = [row for row in map(matcher.row_of, fillers.get(slot, [])) if row != UNKNOWN]
        if known and noun != UNKNOWN:
            units = unit_rows(vectors._host_rows(np.array([noun, *known[:_N_FILLERS]])))
            prototype = unit_rows(units[1:].sum(axis=0, keepdims=True))[0]
            cosines[number], covered[number] = units[0] @ prototype, True
    return statistics.correlation(name, "preference", cosines, ratings, covered)


def are_slots(rows: list[Row]) -> bool:
    rows = _with_roles_joined(rows)
    return 2 * sum(bool(_SLOT.fullmatch(row.fields[0])) for row in rows) > len(rows)


def _with_roles_joined(rows: list[Row]) -> list[Row]:
    """A role may have a column of its own, after the verb's."""
    joined = [row._replace(fields=["_".join(row.fields[:2]), *row.fields[2:]]) for row in rows]
    is_apart = all(len(row.fields) == 4 for row in rows[-2:]) and _SLOT.fullmatch(
        joined[-1].fields[0]
    )
    return joined if is_apart else rows


def _typical_fillers(parses: Any) -> dict[Slot, list[str]]:
    """The lemmas in each slot, by their local mutual information with it."""
    counts: collections.Counter[tuple[Slot, str]] = collections.Counter()
    for path in find_files(parses):
        for sentence in conllu.read_sentences(path, "utf-8"):
            counts.update(
                (
                    (sentence[token.head - 1].lemma.lower(), token.relation in _OBJECTS),
                    token.lemma.lower(),
                )
                for token in sentence
                if token.head and token.relation in _OBJECTS + _SUBJECTS
            )
    totals: collections.Counter[Any] = collections.Counter()
    for (slot, noun), count in counts.items():
        totals.update({slot: count, noun: count})
    whole, fillers = counts.total(), collections.defaultdict(list)
    for slot, noun in sorted(
        counts,
        key=lambda pair: (
            -counts[pair] * np.log(counts[pair] * whole / totals[pair[0]] / totals[pair[1]])
        ),
    ):
        fillers[slot].append(noun)
    return fillers
