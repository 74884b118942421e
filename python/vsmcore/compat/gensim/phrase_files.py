"""The attributes of `Phrases` and `FrozenPhrases`, to and from files."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np

from vsmcore import _storage
from vsmcore._errors import DataError
from vsmcore.compat.gensim import phrase_scorers
from vsmcore.compat.gensim.pickles import Pickled, names
from vsmcore.compat.gensim.pickles.stand_ins import Instance, Name
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer

KIND = "gensim-phrases"

State = dict[str, Any]  # A model's attributes. It is frozen if they include "phrasegrams".

_Number = int | float
# What only a model that still counts has, with gensim's defaults.
_COUNTING = {
    "max_vocab_size": 40_000_000,
    "progress_per": 10_000,
    "min_reduce": 1,
    "corpus_word_count": 0,
}


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    scoring: str
    delimiter: str
    connector_words: list[str]
    numbers: dict[str, _Number | str]  # JSON has no infinity, so that is a string.


def contents_of(state: Mapping[str, Any]) -> _storage.Contents:
    is_frozen = "phrasegrams" in state
    table = state["phrasegrams" if is_frozen else "vocab"]
    keys = Keys.of(table, Tokenizer())
    if keys.are_integers:
        raise DataError("phrases can be saved only if their words are strings")
    if is_frozen:
        arrays = {"scores": np.fromiter(table.values(), np.float64, len(table))}
    else:
        arrays = {"counts": np.fromiter(table.values(), np.int64, len(table))}
    record = _Record(
        phrase_scorers.name_of(state["scoring"]),
        state["delimiter"],
        sorted(map(str, state["connector_words"])),
        {name: _as_json(state[name]) for name in _number_names(is_frozen)},
    )
    return {"phrases": record, "tokenizer": keys.tokenizer}, keys.arrays | arrays


def _as_json(number: _Number) -> _Number | str:
    return np.asarray(number).item() if math.isfinite(number) else str(float(number))


def _number_names(is_frozen: bool) -> list[str]:
    return ["min_count", "threshold", *([] if is_frozen else _COUNTING)]


def is_frozen_in(stored: _storage.Stored) -> bool:
    return "scores" in stored.arrays


def state_in(stored: _storage.Stored) -> State:
    stored.require_kind(KIND)
    record = stored.record("phrases", _Record)
    is_frozen = is_frozen_in(stored)
    keys = Keys.from_stored(stored)
    if keys.are_integers or record.numbers.keys() != set(_number_names(is_frozen)):
        raise stored.damaged("its words or its settings are wrong")
    state: State = {}
    for name, number in record.numbers.items():
        if isinstance(number, str) and number not in ("inf", "-inf", "nan"):
            raise stored.damaged(f"its {name} is not a number")
        state[name] = float(number) if isinstance(number, str) else number
    if is_frozen:
        values = stored.array("scores", np.float64, len(keys))
    else:
        values = stored.array("counts", np.int64, len(keys))
    table = dict(zip(keys.in_order, values.tolist(), strict=True))
    return state | {
        "phrasegrams" if is_frozen else "vocab": table,
        "scoring": phrase_scorers.scorer_named(record.scoring),
        "delimiter": record.delimiter,
        "connector_words": frozenset(record.connector_words),
    }


def state_in_pickle(pickled: Pickled) -> State:
    """gensim 3 kept words as UTF-8 bytes, and a frozen phrase as a tuple of those."""
    is_frozen = pickled.kind == "FrozenPhrases"
    [delimiter] = _texts(pickled, [pickled.get("delimiter", str | bytes)])
    connectors = pickled.get(pickled.first("connector_words", "common_terms"), set | list, [])
    state: State = {
        "scoring": phrase_scorers.scorer_named(_scorer_name(pickled)),
        "delimiter": delimiter,
        "connector_words": frozenset(_texts(pickled, connectors)),
    }
    for name in _number_names(is_frozen):
        default = [_COUNTING[name]] if name in _COUNTING else []
        state[name] = pickled.get(name, _Number, *default)
        pickled.numbers([state[name]], np.float64, name)
    if not is_frozen:
        vocab = pickled.get("vocab", dict)
        counts = pickled.numbers(vocab.values(), np.int64, "vocab").tolist()
        return state | {"vocab": dict(zip(_texts(pickled, vocab), counts, strict=True))}
    phrasegrams = pickled.get("phrasegrams", dict)
    phrases = [
        delimiter.join(_texts(pickled, key if isinstance(key, tuple) else [key]))
        for key in phrasegrams
    ]
    # Before 3.7, a score came after the phrase's count.
    last = [one[-1] if one and isinstance(one, tuple) else one for one in phrasegrams.values()]
    scores = pickled.numbers(last, np.float64, "phrasegrams").tolist()
    return state | {"phrasegrams": dict(zip(phrases, scores, strict=True))}


def _texts(pickled: Pickled, words: Iterable[Any]) -> list[str]:
    words = list(words)
    is_from_python_2 = isinstance(pickled.attributes.get("delimiter"), str) and not pickled.has(
        "connector_words"
    )
    if not {str, bytes}.issuperset(map(type, words)):
        raise pickled.damaged("one of its words is not text")
    try:
        if is_from_python_2:  # Its bytes have been read as Latin-1.
            words = [word.encode("latin-1") if isinstance(word, str) else word for word in words]
        return [word if isinstance(word, str) else word.decode() for word in words]
    except UnicodeError:
        raise pickled.damaged("one of its words is not UTF-8") from None


def _scorer_name(pickled: Pickled) -> str:
    scoring = pickled.get("scoring", str | Name | Instance, "default")
    if isinstance(scoring, str):
        return scoring
    named = scoring.maker if isinstance(scoring, Instance) else scoring
    return names.SCORERS.get(named, f"{named.module}:{named.name}")
