"""A weighted average of language models."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._registry import REGISTRY
from vsmcore.lm.generation import Cursor
from vsmcore.lm.language_model import LanguageModel, Predictor
from vsmcore.lm.lexicon import Lexicon
from vsmcore.lm.ngram.merging import merged
from vsmcore.lm.ngram.model import NgramLM, format_of
from vsmcore.text import Vocabulary
from vsmcore.text.file_options import FileOptions, Reading
from vsmcore.text.reading import TextData
from vsmcore.text.streams import TokenStream

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MAX_ITERATIONS = 1000
_TOLERANCE = 1e-7
_MAX_DEPTH = 32
_TOO_DEEP = f"mixtures may be nested at most {_MAX_DEPTH} deep"


class MixtureLM(LanguageModel):
    """Interpolates language models: a word's probability is a weighted average of theirs.

    The vocabulary is the union of the models' vocabularies. Each model divides its `<unk>`
    probability evenly among the words that it lacks.
    """

    _kind = "mixture-lm"

    def __init__(self, models: Iterable[LanguageModel], weights: ArrayLike | None = None) -> None:
        """The weights are equal, unless they are given or fitted."""
        self._models = checked_models(models)
        if not self._models:
            raise SettingError("a mixture needs at least one model")
        self._depth: int = 1 + max(getattr(model, "_depth", 0) for model in self._models)
        if self._depth > _MAX_DEPTH:
            raise SettingError(_TOO_DEEP)
        self._weights = _checked_weights(weights, len(self._models))
        self._union: _Union | None = None
        with self._predictor():  # Models that cannot be mixed are refused now.
            pass

    @property
    def models(self) -> list[LanguageModel]:
        """The language models in the mixture."""
        return list(self._models)

    @property
    def weights(self) -> list[float]:
        """The weight of each model. The weights sum to 1."""
        return self._weights.tolist()  # type: ignore[no-any-return]

    @property
    def is_normalized(self) -> bool:
        return all(model.is_normalized for model in self._models)

    @property
    def _carries_state(self) -> bool:
        return any(model._carries_state for model in self._models)

    def fit(self, data: TextData, **reading: "Unpack[Reading]") -> "MixtureLM":
        """Sets the weights that give held-out text the least perplexity, by EM."""
        with self._predictor() as predictor:
            blocks = predictor.lexicon.streams_in(data, False, FileOptions().set_params(**reading))
            if not (parts := [predictor.log_probabilities_by_model(block) for block in blocks]):
                raise DataError("the text is empty: it holds no tokens")
        scores = np.hstack(parts)
        probabilities = np.exp(scores - scores.max(axis=0))
        weights = np.full(len(scores), 1 / len(scores))
        for _ in range(_MAX_ITERATIONS):
            before = weights
            weights = (
                weights * (probabilities @ (1 / (weights @ probabilities))) / probabilities.shape[1]
            )
            if np.abs(weights - before).max() < _TOLERANCE:
                break
        self._weights = weights / weights.sum()
        return self

    def merged(self, **settings: Any) -> NgramLM:
        """Merges a mixture of n-gram models into one `NgramLM`.

        Its stored n-grams have exactly the mixture's probabilities, and all others are estimated by
        back-off. `settings` are as for `NgramLM.converted`.
        """
        models = [model for model in self._models if isinstance(model, NgramLM)]
        if len(models) < len(self._models):
            raise SettingError(
                "only n-gram models can be merged into one; save this mixture as .vsm"
            )
        with self._predictor() as predictor:
            return merged(models, predictor, self.is_normalized, settings)

    def save(self, path: PathLike) -> None:
        """Writes all the models to one .vsm file, or the `merged` model to .arpa or .binary."""
        if format_of(path) != "vsm":
            self.merged().save(path)
        else:
            _storage.write(path, self._kind, *self._contents())

    @classmethod
    def load(cls, path: PathLike) -> "MixtureLM":
        """Opens a .vsm file that `save` wrote."""
        return cls._from_stored(_storage.read(path))

    def __repr__(self) -> str:
        return f"MixtureLM({self._models}, weights={self._weights.round(3).tolist()})"

    def __reduce__(self) -> tuple[Any, ...]:
        return MixtureLM, (self._models, self._weights)

    def _summary(self) -> dict[str, object]:
        parts = {"models": list(map(repr, self._models)), "weights": self.weights}
        return self._vocabulary_summary() | parts

    def _place(self, device: str, threads: int | None) -> None:
        for model in cast(list[Any], self._models):
            runs_on_gpu = isinstance(model, MixtureLM) or "device" in model._declared
            model._place(device if runs_on_gpu else "cpu", threads)

    def _contents(self) -> _storage.Contents:
        records, arrays = contents_of(self._models)
        return records | {"weights": self.weights}, arrays

    @classmethod
    def _from_stored(cls, stored: _storage.Stored) -> "MixtureLM":
        stored.require_kind(cls._kind)
        try:
            return cls(models_in(stored), stored.record("weights", list[float]))
        except SettingError as error:
            raise stored.damaged(str(error)) from None

    @contextlib.contextmanager
    def _predictor(self) -> Iterator["_MixedPredictor"]:
        with contextlib.ExitStack() as stack:
            parts = [stack.enter_context(model._predictor()) for model in self._models]
            lexicons = [part.lexicon for part in parts]
            if self._union is None or self._union.parts != lexicons:  # One was fitted again.
                self._union = _Union(lexicons)
            with np.errstate(divide="ignore"):
                log_weights = np.log(self._weights)
            yield _MixedPredictor(self._union.lexicon, self._union, parts, log_weights)


def checked_models(models: Iterable[LanguageModel]) -> list[LanguageModel]:
    listed = list(models) if isinstance(models, Iterable) else [models]
    if not all(isinstance(model, LanguageModel) for model in listed):
        raise SettingError("expected a list of language models; vsmcore.load opens their files")
    return listed


def contents_of(models: Sequence[Any]) -> _storage.Contents:
    """Models as parts of another's file."""
    records: dict[str, object] = {"n_models": len(models)}
    arrays: _storage.Arrays = {}
    for number, model in enumerate(models):
        model_records, model_arrays = model._contents()
        records |= _storage.under(f"model{number}.", model_records | {"kind": model._kind})
        arrays |= _storage.under(f"model{number}.", model_arrays)
    return records, arrays


def models_in(stored: _storage.Stored) -> list[LanguageModel]:
    models = []
    if any(len(re.findall(r"model\d+\.", name)) > _MAX_DEPTH + 1 for name in stored.arrays):
        raise stored.damaged(_TOO_DEEP)
    for number in range(stored.record("n_models", int)):
        part = stored.part(f"model{number}.")
        kind = REGISTRY[part.kind].load() if part.kind in REGISTRY else object
        if not part.arrays or not issubclass(kind, LanguageModel):
            raise stored.damaged("one of its models is missing, or of a kind that needs an upgrade")
        models.append(cast(Any, kind)._from_stored(part))
    return models


def _checked_weights(values: ArrayLike | None, count: int) -> NDArray[np.float64]:
    with contextlib.suppress(TypeError, ValueError):
        weights = np.ones(count) if values is None else np.array(values, np.float64)
        if weights.shape == (count,) and weights.min() >= 0 and 0 < weights.sum() < np.inf:
            return weights / weights.sum()  # type: ignore[no-any-return]
    raise SettingError(
        f"weights must be {count} numbers, none below 0 and not all 0, not {values!r}"
    )


class _Union:
    """The words of several lexicons, with each one's id in each, and its share of that id."""

    def __init__(self, parts: list[Lexicon]) -> None:
        readings = {
            (part.tokenizer, part.characters, part.vocabulary._keys.are_integers) for part in parts
        }
        if len(readings) > 1:
            raise SettingError(
                "these models do not read text alike: they differ in their tokeniser or in "
                "characters, or only some have integers as tokens"
            )
        words = Vocabulary._united([part.vocabulary for part in parts])
        self.parts = parts
        self.lexicon = Lexicon(words, parts[0].characters)
        self.ids = np.array(
            [[*part.ids_of(words), part.end, part.unknown] for part in parts], np.int32
        )
        self.log_shares = np.array([-np.log(np.bincount(ids)[ids]) for ids in self.ids])


@dataclass
class _MixedPredictor:
    lexicon: Lexicon
    union: _Union
    parts: list[Predictor]
    log_weights: NDArray[np.float64]

    def log_probabilities_by_model(self, stream: TokenStream) -> NDArray[np.float64]:
        scores = self.union.log_shares[:, stream.tokens]
        for part, ids, row in zip(self.parts, self.union.ids, scores, strict=True):
            row += part.log_probabilities(
                stream._replace(tokens=ids[stream.tokens], end=part.lexicon.end)
            )
        return scores

    def log_probabilities(self, stream: TokenStream) -> NDArray[np.float64]:
        return self.mixed(self.log_probabilities_by_model(stream))

    def cursor(self, prefix: NDArray[np.int32]) -> "_MixedCursor":
        pairs = zip(self.parts, self.union.ids, strict=True)
        return _MixedCursor(self, [part.cursor(ids[prefix]) for part, ids in pairs])

    def mixed(self, scores: Iterable[NDArray[np.float64]]) -> NDArray[np.float64]:
        weighted = [part + weight for part, weight in zip(scores, self.log_weights, strict=True)]
        return np.logaddexp.reduce(weighted)  # type: ignore[no-any-return]


@dataclass
class _MixedCursor:
    predictor: _MixedPredictor
    parts: list[Cursor]

    def log_probabilities(self) -> NDArray[np.float64]:
        union = self.predictor.union
        parts = zip(self.parts, union.ids, union.log_shares, strict=True)
        return self.predictor.mixed(
            part.log_probabilities()[:, ids] + shares for part, ids, shares in parts
        )

    def extended(self, parents: NDArray[np.integer], words: NDArray[np.integer]) -> "_MixedCursor":
        pairs = zip(self.parts, self.predictor.union.ids, strict=True)
        return _MixedCursor(
            self.predictor, [part.extended(parents, ids[words]) for part, ids in pairs]
        )
