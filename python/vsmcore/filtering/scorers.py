"""The models of --model, and the fields that each adds to a record."""

import abc
import dataclasses
import re
import typing
from typing import Any

from vsmcore import _files
from vsmcore._errors import DataError, SettingError, did_you_mean, quoted
from vsmcore._loading import has_foreign_ngrams, load, placed
from vsmcore._protocols import Classifier
from vsmcore.filtering import ccnet
from vsmcore.filtering.rules import as_label
from vsmcore.filtering.tally import Tally
from vsmcore.lm import LanguageModel
from vsmcore.text.normalization import NormalForm, normalized
from vsmcore.text.tokenizer import MODES, Tokenizer, named_tokenizer

Scores = dict[str, list[Any]]  # For each field, a value for each text.
FieldTypes = dict[str, type]  # float for a score, and otherwise the type of a classifier's labels.

_OPTIONS = ("tokenizer", "normalize", "lowercase", "label")
_CHOICES = {"normalize": ("ccnet", *typing.get_args(NormalForm)), "lowercase": ("true", "false")}


@dataclasses.dataclass(frozen=True)
class ModelSpec:
    name: str
    path: str
    tokenizer: str | None = None
    normalize: str | None = None
    lowercase: bool = False
    label: str | None = None

    @classmethod
    def parse(cls, text: str) -> "ModelSpec":
        """From NAME=FILE,OPTION=VALUE,... A comma that no option follows is part of a value."""
        first, *rest = re.split(r",\s*(?=\w+=)", text)
        name, _, path = first.partition("=")
        if not path or not re.fullmatch(r"[\w.-]+", name):
            raise SettingError(
                f"--model {quoted(text)} must be NAME=FILE, as in language=lid.176.ftz"
            )
        options: dict[str, str] = {}
        for option, _, value in (part.partition("=") for part in rest):
            if option not in _OPTIONS:
                known = f"; there are {', '.join(_OPTIONS)}"
                hint = did_you_mean(option, _OPTIONS) or known
                raise SettingError(f"--model {name}: there is no option {option!r}{hint}")
            if option in options or not value:
                raise SettingError(f"--model {name}: {option} takes one value")
            if option in _CHOICES and value not in _CHOICES[option]:
                choices = ", ".join(_CHOICES[option])
                raise SettingError(f"--model {name}: {option} must be one of {choices}")
            options[option] = value
        lowercase = options.pop("lowercase", None) == "true"
        return cls(name, path, lowercase=lowercase, **options)

    @property
    def tokenizer_file(self) -> str | None:
        return None if self.tokenizer in MODES else self.tokenizer

    def with_absolute_paths(self) -> "ModelSpec":
        file = self.tokenizer_file
        tokenizer = _files.absolute_path(file) if file else self.tokenizer
        return dataclasses.replace(self, path=_files.absolute_path(self.path), tokenizer=tokenizer)


class Scorer(abc.ABC):
    """Any number of threads may use one at once."""

    fields: FieldTypes

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec

    def scores_of(self, texts: list[str], tally: Tally) -> Scores:
        """`tally` is the batch's own. A language model counts its tokens there."""
        if not texts:
            return {field: [] for field in self.fields}
        form = self._spec.normalize
        if form == "ccnet":
            texts = ccnet.normalized(texts)
        elif form:
            texts = [normalized(typing.cast(NormalForm, form), text) for text in texts]
        if self._spec.lowercase:
            texts = list(map(str.lower, texts))
        return dict(zip(self.fields, self._columns_of(texts, tally), strict=True))

    def labels_of(self, field: str) -> list[str] | None:
        """Those that a field can have, or None if it is a score."""
        return None

    @abc.abstractmethod
    def _columns_of(self, texts: list[str], tally: Tally) -> list[list[Any]]:
        """In the order of `fields`."""


class _Perplexity(Scorer):
    def __init__(self, spec: ModelSpec, model: LanguageModel) -> None:
        super().__init__(spec)
        if spec.label is not None:
            raise SettingError(f"--model {spec.name}: a language model has no labels")
        self._model = model
        self.fields = {spec.name: float}

    def _columns_of(self, texts: list[str], tally: Tally) -> list[list[Any]]:
        sentences, n_lines = self._model._lines_of(texts)
        is_unknown = sentences.ids == self._model._lexicon.unknown
        tally.n_tokens[self._spec.name] = len(is_unknown)
        tally.n_unknown[self._spec.name] = int(is_unknown.sum())
        return [self._model._perplexities_of_lines(sentences, n_lines).tolist()]


class _TopLabel(Scorer):
    def __init__(self, spec: ModelSpec, model: Classifier, tokenizer: Tokenizer | None) -> None:
        super().__init__(spec)
        self._model = model
        self._tokenizer = tokenizer
        self.fields = {spec.name: type(model.classes_.tolist()[0]), f"{spec.name}_score": float}

    def labels_of(self, field: str) -> list[str] | None:
        return _labels_of(self._model) if field == self._spec.name else None

    def _columns_of(self, texts: list[str], tally: Tally) -> list[list[Any]]:
        found = self._model.top_labels(_tokenized(texts, self._tokenizer))
        best = [pairs[0] if pairs else (None, None) for pairs in found]
        return [[label for label, _ in best], [probability for _, probability in best]]


class _LabelProbability(Scorer):
    def __init__(self, spec: ModelSpec, model: Classifier, tokenizer: Tokenizer | None) -> None:
        super().__init__(spec)
        self._model = model
        self._tokenizer = tokenizer
        labels = _labels_of(model)
        self._column = labels.index(checked_label(spec.label or "", labels, f"--model {spec.name}"))
        self.fields = {spec.name: float}

    def _columns_of(self, texts: list[str], tally: Tally) -> list[list[Any]]:
        probabilities = self._model.predict_proba(_tokenized(texts, self._tokenizer))
        return [probabilities[:, self._column].tolist()]


def open_scorer(spec: ModelSpec) -> Scorer:
    """Its model runs on one thread, since the threads share out the records."""
    tokenizer = named_tokenizer(spec.tokenizer, lowercase=False) if spec.tokenizer else None
    takes_tokenizer = tokenizer is not None and has_foreign_ngrams(spec.path)
    try:
        model = load(spec.path, tokenizer=tokenizer if takes_tokenizer else None)
    except DataError as error:
        if "--errors" in str(error):  # A file of no known kind was tried as vectors in text.
            raise DataError(f"{spec.path} is not a classifier or a language model") from None
        raise
    if isinstance(model, LanguageModel):
        if tokenizer and not takes_tokenizer:
            raise SettingError(f"--model {spec.name}: {spec.path} has a tokeniser of its own")
        return _Perplexity(spec, placed(model, "cpu", 1))
    if not isinstance(model, Classifier):
        raise DataError(f"{spec.path} holds {model._kind}, not a classifier or a language model")
    kind = _TopLabel if spec.label is None else _LabelProbability
    return kind(spec, placed(model, "cpu", 1), tokenizer)


def checked_label(label: str, labels: list[str], place: str) -> str:
    if label in labels:
        return label
    hint = did_you_mean(label.removeprefix("__label__"), labels)
    listed = f"; it has {quoted(', '.join(labels), 200)}"
    raise SettingError(f"{place}: the model has no label {quoted(label)}{hint or listed}")


def _labels_of(model: Classifier) -> list[str]:
    return list(map(as_label, model.classes_.tolist()))


def _tokenized(texts: list[str], tokenizer: Tokenizer | None) -> list[str]:
    """For a classifier that was trained on tokens with spaces between them."""
    return [" ".join(tokenizer.tokenize(text)) for text in texts] if tokenizer else texts
