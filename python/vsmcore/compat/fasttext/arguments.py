"""fastText's settings under its own names, from keyword arguments, flags or a file."""

import enum
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from vsmcore._errors import SettingError, did_you_mean
from vsmcore._settings import checked_as
from vsmcore.backend import allowed_cores
from vsmcore.vectors.fasttext import LABEL_PREFIX, Arguments


class loss_name(enum.IntEnum):
    hs = 1
    ns = 2
    softmax = 3
    ova = 4


class model_name(enum.IntEnum):
    cbow = 1
    skipgram = 2
    supervised = 3


@dataclass
class Args:
    """The defaults are those for word vectors."""

    input: str = ""
    model: model_name = model_name.skipgram
    lr: float = 0.05
    dim: int = 100
    ws: int = 5
    epoch: int = 5
    minCount: int = 5
    minCountLabel: int = 0
    minn: int = 3
    maxn: int = 6
    neg: int = 5
    wordNgrams: int = 1
    loss: loss_name = loss_name.ns
    bucket: int = 2_000_000
    thread: int = 12
    lrUpdateRate: int = 100
    t: float = 1e-4
    label: str = LABEL_PREFIX
    verbose: int = 2
    pretrainedVectors: str = ""
    seed: int = 0
    autotuneValidationFile: str = ""
    autotuneMetric: str = "f1"
    autotunePredictions: int = 1
    autotuneDuration: int = 300
    autotuneModelSize: str = ""
    output: str = ""
    saveOutput: bool = False
    qout: bool = False
    retrain: bool = False
    qnorm: bool = False
    cutoff: int = 0
    dsub: int = 2
    given: frozenset[str] = field(default=frozenset(), repr=False)  # Autotuning leaves these.

    @property
    def threads(self) -> int:
        """More threads than cores would only be slower."""
        return min(self.thread, allowed_cores()) if self.thread > 0 else allowed_cores()

    @property
    def subwords(self) -> tuple[int, int] | None:
        shortest = max(self.minn, 1)
        return (shortest, self.maxn) if self.maxn >= shortest else None

    def in_file(self) -> Arguments:
        values = {ours: getattr(self, theirs) for theirs, ours in NAMES_IN_FILE.items()}
        values |= {"loss": self.loss.name, "model": self.model.name}
        return Arguments(**values)

    def with_those_of(self, arguments: Arguments) -> "Args":
        values = {theirs: getattr(arguments, ours) for theirs, ours in NAMES_IN_FILE.items()}
        values |= {"loss": loss_name[arguments.loss], "model": model_name[arguments.model]}
        return replace(self, **values)


TYPES: dict[str, Any] = {one.name: one.type for one in fields(Args) if one.name != "given"}
NAMES_IN_FILE = {
    "dim": "dim",
    "ws": "window",
    "epoch": "epochs",
    "minCount": "min_count",
    "neg": "negatives",
    "wordNgrams": "word_ngrams",
    "loss": "loss",
    "model": "model",
    "bucket": "n_buckets",
    "minn": "shortest",
    "maxn": "longest",
    "lrUpdateRate": "rate_update_interval",
    "t": "sample",
}

# What each training function takes, in the order of its positional arguments.
_NAMES = list(TYPES)
UNSUPERVISED_NAMES = _NAMES[: _NAMES.index("autotuneValidationFile")]
SUPERVISED_NAMES = [name for name in _NAMES[: _NAMES.index("output")] if name != "model"]

_SUPERVISED_DEFAULTS = {"lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": loss_name.softmax}
_OLDER_NAMES = {
    "min_count": "minCount",
    "word_ngrams": "wordNgrams",
    "lr_update_rate": "lrUpdateRate",
    "label_prefix": "label",
    "pretrained_vectors": "pretrainedVectors",
}
_LEAST = {"dim": 1, "ws": 1, "epoch": 0, "neg": 0, "bucket": 0, "dsub": 1, "cutoff": 0, "lr": 0}


def named(
    names: Sequence[str], positional: Sequence[object], keywords: Mapping[str, object]
) -> dict[str, object]:
    """A call's arguments by their present names."""
    if len(positional) > len(names):
        raise SettingError(f"expected at most {len(names)} arguments")
    values = dict(zip(names, positional, strict=False))
    for keyword, value in keywords.items():
        name = _OLDER_NAMES.get(keyword, keyword)
        if name not in names:
            raise SettingError(f"unexpected keyword argument {name!r}{did_you_mean(name, names)}")
        if name in values:
            raise SettingError(f"multiple values for argument {name!r}")
        values[name] = value
    return values


def args_from(values: Mapping[str, object], **defaults: Any) -> Args:
    """`values` are what the user gave. None stands for the default."""
    given = checked(**values)
    if (defaults | given).get("model") == model_name.supervised:
        defaults = _SUPERVISED_DEFAULTS | defaults
    return Args(**defaults | given, given=frozenset(given))


def checked(**values: object) -> dict[str, Any]:
    """Those that are not None, as `Args` holds them."""
    return {name: _checked(name, value) for name, value in values.items() if value is not None}


def _checked(name: str, value: object) -> Any:
    kind = TYPES[name]
    if issubclass(kind, enum.Enum):
        choice = "ova" if value == "one-vs-all" else getattr(value, "name", value)
        if choice not in kind.__members__:
            choices = ", ".join(kind.__members__)
            raise SettingError(f"Unrecognized {name} name {value!r}; choose from {choices}")
        return kind[choice]
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif name == "autotuneModelSize" or kind is bool:
        value = kind(value)
    elif isinstance(value, bool):  # As in verbose=False.
        value = int(value)
    typed = checked_as(name, value, kind)
    if name in _LEAST and typed < _LEAST[name]:
        raise SettingError(f"{name} must be at least {_LEAST[name]}, not {typed}")
    return typed
