"""How strongly two words belong together, given their counts."""

import inspect
import math
import sys
import types
from collections.abc import Callable

from vsmcore._errors import DataError, SettingError

NEGATIVE_INFINITY = -math.inf

Scorer = Callable[..., float]


def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> float:
    """The score of Mikolov et al. (2013), times the number of words and pairs that are counted."""
    if not (worda_count and wordb_count):
        return NEGATIVE_INFINITY
    return (bigram_count - min_count) / float(worda_count * wordb_count) * len_vocab


def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: float,
    corpus_word_count: int,
) -> float:
    """Normalised PMI (Bouma 2009), from -1 to 1. A pair below `min_count` scores minus infinity."""
    if bigram_count < min_count or bigram_count <= 0:
        return NEGATIVE_INFINITY
    if corpus_word_count <= bigram_count:
        raise DataError("npmi needs corpus_word_count, the number of words that were counted")
    joint = bigram_count / corpus_word_count
    independent = (worda_count / corpus_word_count) * (wordb_count / corpus_word_count)
    return math.log(joint / independent) / -math.log(joint)


_BUILT_IN: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}
_ARGUMENTS = list(inspect.signature(original_scorer).parameters)


def checked_scorer(scoring: str | Scorer) -> Scorer:
    if isinstance(scoring, str) and scoring in _BUILT_IN:
        return _BUILT_IN[scoring]
    if not callable(scoring):
        raise SettingError(f"scoring must be 'default', 'npmi' or a function, not {scoring!r}")
    if missing := _missing_arguments(scoring):
        raise SettingError(f"the scoring function lacks the arguments {', '.join(missing)}")
    return scoring


def _missing_arguments(function: Scorer) -> list[str]:
    arguments = inspect.signature(function).parameters
    return [name for name in _ARGUMENTS if name not in arguments]


def name_of(scorer: Scorer) -> str:
    """How a file names it: "default", "npmi" or "module:function"."""
    for name, built_in in _BUILT_IN.items():
        if scorer is built_in:
            return name
    if isinstance(scorer, _AbsentScorer):
        return scorer.name
    named = scorer if isinstance(scorer, types.FunctionType) else type(scorer)
    return f"{named.__module__}:{named.__qualname__}"


def scorer_named(name: str) -> Scorer:
    """A file must not run code, so it can name only a scorer that the program has imported."""
    return _BUILT_IN.get(name) or _imported_scorer(name) or _AbsentScorer(name)


def _imported_scorer(name: str) -> Scorer | None:
    module, _, function = name.partition(":")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(function)
    is_scorer = isinstance(found, types.FunctionType) and not _missing_arguments(found)
    return found if is_scorer else None


class _AbsentScorer:
    """Fails only when a score is needed, which it never is for frozen phrases."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, **counts: float) -> float:
        if scorer := _imported_scorer(self.name):
            return scorer(**counts)
        raise SettingError(
            f"these phrases were scored by {self.name!r}, which is not imported; "
            "import its module, or set the model's scoring to the function"
        )
