"""Numbering nodes as they arrive, and choosing their keys."""

import collections
import itertools
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import CorpusEncoder
from vsmcore._errors import DataError, quoted
from vsmcore.text.keys import Keys, is_integer, is_missing
from vsmcore.text.tokenizer import Tokenizer

PlaceOf = Callable[[int], str]  # From an edge's index in its batch to its place, for messages.
SortedKeys = tuple[Keys, NDArray[np.integer]]  # And the row there of each number given out.

# A leading zero is part of a name. pandas and numpy.savetxt write whole numbers as floats.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_FLOAT = re.compile(r"-?((0|[1-9][0-9]{0,18})\.0+|[0-9]\.[0-9]{18}e\+[01][0-9])")
_MOST_STRAY_SHARE = 0.1


class Numbering(Protocol):
    def number(self, ends: Any, place_of: PlaceOf) -> NDArray[np.int32]:
        """`ends` has the source and then the target of each edge."""

    def sorted_keys(self) -> SortedKeys:
        """Sorted, so that the order in which the edges came makes no difference to the walks."""


class RowNumbering:
    """The nodes of a matrix are numbered already."""

    def __init__(self, n_nodes: int) -> None:
        self._rows = np.arange(n_nodes, dtype=np.int64)

    def number(self, ends: NDArray[np.integer], place_of: PlaceOf) -> NDArray[np.int32]:
        return ends.astype(np.int32)

    def sorted_keys(self) -> SortedKeys:
        return Keys.of_integers(self._rows), self._rows


class IntegerNumbering:
    def __init__(self) -> None:
        self._encoder = CorpusEncoder(Tokenizer()._splitter, 1)

    def number(self, ends: NDArray[np.int64], place_of: PlaceOf) -> NDArray[np.int32]:
        self._encoder.add_integers(ends)
        return self._encoder.take()[0]

    def sorted_keys(self) -> SortedKeys:
        packed, _ = self._encoder.words(np.arange(len(self._encoder.counts())))
        return _sorted_integers(packed.view(np.int64))


class TextNumbering:
    """Fields of text. They are integers if all of them spell one."""

    def __init__(self) -> None:
        self._encoder = CorpusEncoder(Tokenizer()._splitter, 1)

    def number(self, ends: list[str], place_of: PlaceOf) -> NDArray[np.int32]:
        text = " ".join(ends)
        if text.isprintable() and text.count(" ") == len(ends) - 1:
            # No name has white space. From text, the encoder looks up many names at once.
            self._encoder.add_text(f"{text}\n".encode())
        else:
            self._encoder.add_tokens(ends)
        return self._encoder.take()[0]

    def sorted_keys(self) -> SortedKeys:
        words = self._encoder.words(np.arange(len(self._encoder.counts())))
        names = Keys.of_utf8(*words, Tokenizer()).in_order
        integers = list(map(_integer_spelled_by, names))
        n_strays = integers.count(None)
        if n_strays == 0:
            return _sorted_integers(np.array(integers, np.int64))
        stray = names[integers.index(None)]
        are_few = n_strays <= max(_MOST_STRAY_SHARE * len(names), 1) and len(names) > 3
        if are_few and not stray.isdigit():
            warnings.warn(
                f"nearly all nodes are integers, but {quoted(stray)} is not, so all keys are "
                "strings; if it is no node, remove its line",
                stacklevel=2,
            )
        return _sorted_strings(names)


class ObjectNumbering:
    """Any hashable objects. Unless all are strings or all are whole numbers, `str` names them."""

    def __init__(self, nodes: Iterable[Any] = ()) -> None:
        self._numbers: dict[Any, int] = collections.defaultdict(itertools.count().__next__)
        collections.deque(map(self._numbers.__getitem__, nodes), maxlen=0)

    def number(self, ends: Sequence[Any], place_of: PlaceOf) -> NDArray[np.int32]:
        n_known = len(self._numbers)
        try:
            numbers = np.fromiter(map(self._numbers.__getitem__, ends), np.int32, len(ends))
        except TypeError:
            at = next(at for at, node in enumerate(ends) if not _is_hashable(node))
            message = f"a node must be hashable, and {ends[at]!r:.60} is not"
            raise DataError(f"{place_of(at // 2)}: {message}") from None
        new_nodes = itertools.islice(reversed(self._numbers), len(self._numbers) - n_known)
        if any(map(is_missing, new_nodes)):
            at = next(at for at, node in enumerate(ends) if is_missing(node))
            raise DataError(f"{place_of(at // 2)}: a node is missing; drop such edges")
        return numbers

    def sorted_keys(self) -> SortedKeys:
        nodes = list(self._numbers)
        if all(map(_is_whole_number, nodes)):
            return _sorted_integers(np.array(list(map(int, nodes)), np.int64))
        names = [node if isinstance(node, str) else str(node) for node in nodes]
        if len(set(names)) < len(names):
            name = collections.Counter(names).most_common(1)[0][0]
            first, second, *_ = (node for node in nodes if name in (node, str(node)))
            raise DataError(
                f"the nodes {first!r:.60} and {second!r:.60} would both have the key "
                f"{quoted(name)}; give all nodes one type"
            )
        return _sorted_strings(names)


def _is_hashable(node: object) -> bool:
    try:
        hash(node)
    except TypeError:
        return False
    return True


def _is_whole_number(node: Any) -> bool:
    is_whole_float = isinstance(node, float | np.floating) and float(node).is_integer()
    return (is_integer(node) or is_whole_float) and -(2**63) <= int(node) < 2**63


def _integer_spelled_by(name: str) -> int | None:
    if _INTEGER.fullmatch(name):
        value = int(name)
    elif _FLOAT.fullmatch(name) and int(Decimal(name)) == Decimal(name):
        value = int(Decimal(name))
    else:
        return None
    return value if -(2**63) <= value < 2**63 else None


def _sorted_integers(integers: NDArray[np.int64]) -> SortedKeys:
    keys, rows = np.unique(integers, return_inverse=True)
    return Keys.of_integers(keys), rows


def _sorted_strings(names: list[str]) -> SortedKeys:
    order = sorted(range(len(names)), key=names.__getitem__)
    return Keys.of(map(names.__getitem__, order), Tokenizer()), np.argsort(order)
