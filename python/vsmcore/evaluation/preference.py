"""Selectional preference: how well does a noun suit a verb as its subject or its object?"""

import collections
import re
from collections.abc import Iterator, Sequence

import numpy as np

from vsmcore._decoding import _ENCODING_REMEDY
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN, Matcher, unit_rows
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.evaluation.rows import ItemRow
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
    vectors: Vectors,
    rows: list[ItemRow],
    name: str,
    among: int,
    parses: PathLike | Sequence[PathLike] | None,
) -> ItemizedEvaluation:
    """With parses, a slot is the sum of its most typical fillers (Erk 2007), and else its verb."""
    rows = _with_roles_joined(rows)
    matcher = Matcher(vectors, among)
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
    cosines = np.zeros(len(pairs))
    covered = np.zeros(len(pairs), bool)
    for number, (slot, noun) in enumerate(zip(slots, nouns, strict=True)):
        typical = [row for row in map(matcher.row_of, fillers.get(slot, [])) if row != UNKNOWN]
        if typical and noun != UNKNOWN:
            units = unit_rows(vectors._host_rows(np.array([noun, *typical[:_N_FILLERS]])))
            prototype = unit_rows(units[1:].sum(axis=0, keepdims=True))[0]
            cosines[number] = units[0] @ prototype
            covered[number] = True
    return statistics.correlation(name, "preference", cosines, ratings, covered)


def are_slots(rows: list[ItemRow]) -> bool:
    rows = _with_roles_joined(rows)
    return 2 * sum(bool(_SLOT.fullmatch(row.fields[0])) for row in rows) > len(rows)


def _with_roles_joined(rows: list[ItemRow]) -> list[ItemRow]:
    """A role may have a column of its own, after the verb's."""
    joined = [row._replace(fields=["_".join(row.fields[:2]), *row.fields[2:]]) for row in rows]
    has_four_fields = all(len(row.fields) == 4 for row in rows[-2:])
    return joined if has_four_fields and _SLOT.fullmatch(joined[-1].fields[0]) else rows


def _typical_fillers(parses: PathLike | Sequence[PathLike]) -> dict[Slot, list[str]]:
    """The lemmas in each slot, highest local mutual information first."""
    try:
        counts = collections.Counter(_slots_and_fillers(parses))
    except DataError as error:  # The encoding that the user names is the test's.
        raise DataError(str(error).replace(_ENCODING_REMEDY, "save CoNLL-U as UTF-8")) from None
    marginals: collections.Counter[Slot | str] = collections.Counter()
    for (slot, noun), count in counts.items():
        marginals[slot] += count
        marginals[noun] += count
    total = counts.total()
    information = {
        (slot, noun): count * np.log(count * total / marginals[slot] / marginals[noun])
        for (slot, noun), count in counts.items()
    }
    fillers = collections.defaultdict(list)
    for slot, noun in sorted(information, key=lambda pair: -information[pair]):
        fillers[slot].append(noun)
    return fillers


def _slots_and_fillers(parses: PathLike | Sequence[PathLike]) -> Iterator[tuple[Slot, str]]:
    for path in find_files(parses):
        for sentence in conllu.read_sentences(path, "utf-8"):
            for token in sentence:
                if token.head and token.relation in _OBJECTS + _SUBJECTS:
                    verb = sentence[token.head - 1].lemma.lower()
                    yield (verb, token.relation in _OBJECTS), token.lemma.lower()
