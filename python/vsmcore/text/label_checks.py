"""Signs that a file's labels are not what its writer meant."""

import collections
import re
import shlex
import unicodedata
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping

from vsmcore._errors import DataError, quoted
from vsmcore.text.labelled_lines import Example

_JOINED_LABEL = re.compile(r"[,;\s\u200b].")  # In a label, \s can only match a non-ASCII space.
_LABEL_LIST = re.compile(r"\[.*\]|[0-9]+(, ?[0-9]+)+")


def checking_fasttext_labels(examples: Iterable[Example]) -> Iterator[Example]:
    """The same examples, and `check_fasttext_labels` after the last."""
    counts: dict[str, int] = collections.defaultdict(int)
    with_no_text: dict[str, int] = collections.defaultdict(int)
    places: dict[str, str] = {}
    for example in examples:
        for label in filter(None, example.labels):
            counts[label] += 1
            places.setdefault(label, example.place)
            if not example.text:
                with_no_text[label] += 1
        yield example
    check_fasttext_labels(counts, with_no_text, places)


def check_fasttext_labels(
    counts: Mapping[str, int], with_no_text: Mapping[str, int], places: Mapping[str, str]
) -> None:
    """Only ASCII white space ends a label, so with anything else it takes in the first word.

    For each label: how often it occurs, how often on a line that has no text, and where first.
    """
    joined = {label: count for label, count in counts.items() if _JOINED_LABEL.search(label)}
    suspects = joined or with_no_text
    if not suspects:
        return
    label = next(iter(suspects))
    message = (
        f"{places[label]}: the label {quoted(label)} runs into its text; put a plain space after it"
    )
    are_mostly_unique = 2 * list(suspects.values()).count(1) > len(suspects)
    if are_mostly_unique and 2 * sum(suspects.values()) > sum(counts.values()):
        raise DataError(message)
    if joined:
        warnings.warn(message, stacklevel=2)


def warning_of_odd_rows(examples: Iterable[Example], renamed: Container[str]) -> Iterator[Example]:
    """The same examples. A spreadsheet may have units under its header and totals at its foot."""
    counts: dict[str, int] = collections.defaultdict(int)
    ends: list[Example] = []
    for example in examples:
        counts[example.label.strip()] += 1
        ends[1:] = [example]
        yield example
    n_lone = list(counts.values()).count(1)
    if n_lone > 2 or len(counts) - n_lone < 2:
        return
    for place, _, label in ends:
        if counts[label.strip()] == 1 and label.strip() not in renamed:
            warnings.warn(
                f"{place} is the only row of the class {label.strip()!r}; delete it if it holds "
                "totals or units",
                stacklevel=2,
            )


def warn_of_listed_labels(places: Mapping[str, str]) -> None:
    for label, place in places.items():
        if separator := _separator_in(label, places):
            warnings.warn(
                f"{place}: the label {quoted(label)} looks like a list of labels, but each "
                "combination is taken as one class; to split it, give --label-separator "
                f"{shlex.quote(separator)} (label_separator={separator!r})",
                stacklevel=2,
            )
            return


def _separator_in(label: str, labels: Container[str]) -> str | None:
    """If it has the form of a list, or is made of other labels."""
    if "," in label and _LABEL_LIST.fullmatch(label):
        return ","
    for separator in ",;|":
        if separator in label and all(part.strip() in labels for part in label.split(separator)):
            return separator
    return None


def warn_of_similar_labels(places: Mapping[str, str]) -> None:
    """Labels that were typed by hand differ in case, in width, or by a space or a full stop."""
    spellings: dict[str, str] = {}
    for label, place in places.items():
        folded = unicodedata.normalize("NFKC", label).casefold().strip().rstrip(".")
        if (first := spellings.setdefault(folded, label)) != label:
            warnings.warn(
                f"{place}: the labels {label!r} and {first!r} are different classes; "
                "if they are one, spell them alike",
                stacklevel=2,
            )
            return
