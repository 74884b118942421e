"""Settings, declared once. Keywords, options, config keys and saved records all come from here."""

import csv
import inspect
import math
import re
import typing
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from vsmcore._errors import SettingError, did_you_mean
from vsmcore._old_names import OLD_NAMES

if TYPE_CHECKING:
    from typing_extensions import Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


AnySettings = typing.TypeVar("AnySettings", bound="Settings")

SETTINGS_HEADING = "Settings, each with its default:"

_TYPE_NAMES = {int: "a whole number", float: "a number", bool: "true or false", str: "a string"}


@dataclass
class Setting:
    """A descriptor that checks every value on its way in."""

    default: Any
    help: str
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    pattern: tuple[str, str] | None = None  # A regular expression, and the same in words.
    # For a list or a mapping: what makes one from other forms, its text too, and that in words.
    reader: tuple[Callable[[Any], Any], str] | None = None
    instance_of: Any = None  # A class whose objects are values too, as they are.
    name: str = ""
    type: Any = None

    @property
    def choices(self) -> tuple[str, ...]:
        return () if self.reader else typing.get_args(self.plain_type)

    @property
    def plain_type(self) -> Any:
        """The type without `| None`."""
        members = typing.get_args(self.type)
        return members[0] if type(None) in members else self.type

    @property
    def allowed(self) -> str:
        """The choices or the range, in words. It is empty if the type says all."""
        if self.choices:
            return ", ".join(map(repr, self.choices))
        bounds = {"at least": self.at_least, "above": self.above, "at most": self.at_most}
        return ", ".join(
            f"{words} {bound:,}" for words, bound in bounds.items() if bound is not None
        )

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else vars(instance).get(self.name, self.default)

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self.name] = self.checked(value)

    def checked(self, value: Any) -> Any:
        import msgspec

        if self.instance_of and isinstance(value, self.instance_of):
            return value
        value = value.item() if isinstance(value, np.generic) else value
        try:
            read = self.reader[0](value) if self.reader and value is not None else value
            value = msgspec.convert(read, str | None if self.instance_of else self.type)
            requirement = None if value is None else self._unmet_requirement(value)
        except (msgspec.ValidationError, TypeError, ValueError):
            requirement = self._type_in_words()
        if requirement:
            raise SettingError(f"{self.name} must be {requirement}, not {value!r}")
        return value

    def _type_in_words(self) -> str:
        if self.reader:
            return self.reader[1]
        return " or ".join(map(repr, self.choices)) or _TYPE_NAMES[self.plain_type]

    def _unmet_requirement(self, value: Any) -> str | None:
        if isinstance(value, tuple | dict):
            members = value.values() if isinstance(value, dict) else value
            return next(filter(None, map(self._unmet_requirement, members)), None)
        if self.reader and isinstance(value, str):
            return None
        if isinstance(value, float) and not math.isfinite(value):
            return "finite"
        if self.at_least is not None and value < self.at_least:
            return f"at least {self.at_least:,}"
        if self.above is not None and value <= self.above:
            return f"above {self.above:,}"
        if self.at_most is not None and value > self.at_most:
            return f"at most {self.at_most:,}"
        if self.pattern and not re.fullmatch(self.pattern[0], value):
            return self.pattern[1]
        return None


def setting(default: Any, help: str, **limits: Any) -> Any:
    """Declares a setting: `dim: int = setting(100, "Numbers in a vector.", at_least=1)`."""
    return Setting(default, help, **limits)


def with_default(settings: "type[Settings]", name: str, default: Any, help: str = "") -> Any:
    """Declares an inherited setting again."""
    inherited = settings._declared[name]
    return replace(inherited, default=default, help=help or inherited.help)


def _numbers(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [int(part) for part in value.split(",")]
    return np.atleast_1d(value).tolist() or [None]


NUMBERS = (_numbers, "one or more whole numbers, such as 7,5")


def split_names(text: str) -> list[str]:
    """The names between commas. As in CSV, double quotes protect a comma.

    If they protect none, they are ordinary characters, since a label may have them.
    """
    if not re.search(r'(^|,) *"[^"]*,[^"]*"', text):
        return [name.strip() for name in text.split(",")]
    rows = csv.reader(text.splitlines(keepends=True), skipinitialspace=True)
    return [name.strip() for names in rows for name in names]


def by_name(value: Any) -> dict[str, Any]:
    """A mapping with its keys as strings, from one or from text such as `a=1,b=2`."""
    pairs: Iterable[Any]
    if isinstance(value, str):
        pairs = (map(str.strip, part.rsplit("=", 1)) for part in split_names(value))
    else:
        pairs = value.items() if isinstance(value, Mapping) else [()]
    return {str(key): entry for key, entry in pairs}


def checked_count(name: str, value: object, at_least: int = 1) -> int:
    """Checks a method's whole-number argument as a setting would be."""
    return int(Setting(None, "", at_least=at_least, name=name, type=int).checked(value))


def checked_as(name: str, value: object, type: Any) -> Any:
    """Checks a method's argument against a plain or a `Literal` type."""
    return Setting(None, "", name=name, type=type).checked(value)


def _with_settings(docstring: str | None, settings: Iterable[Setting]) -> str:
    """A class's docstring and then its settings, for `help`."""
    lines = [inspect.cleandoc(docstring or ""), "", SETTINGS_HEADING, ""]
    for one in settings:
        allowed = f"  ({one.allowed})" if one.allowed else ""
        lines.append(f"{one.name}={one.default!r}{allowed}")
        # This runs at import, where textwrap would be too slow.
        lines.extend(f"    {line}" for line in re.findall(r"\S.{0,79}(?!\S)|\S+", one.help))
    return "\n".join(lines).strip()


class Params(dict[str, Any]):
    """Settings by name. An old name finds its value too, but is not listed."""

    def __init__(self, values: Mapping[str, Any], old_names: Mapping[str, str]) -> None:
        super().__init__(values)
        self._old_names = old_names

    def __missing__(self, name: str) -> Any:
        return self[self._old_names[name]]

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(self._old_names.get(name, name), default)


@dataclass_transform(kw_only_default=True, eq_default=False)
class Settings:
    """A class whose keyword arguments are its declared settings."""

    _declared: ClassVar[dict[str, Setting]] = {}
    _old_names: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        declared_here = {
            name: value for name, value in vars(cls).items() if isinstance(value, Setting)
        }
        for name, declared in declared_here.items():
            declared.name = name
            declared.type = inspect.get_annotations(cls)[name]
        inherited = [base._declared for base in cls.__bases__ if issubclass(base, Settings)]
        cls._declared = {
            name: getattr(cls, name) for group in [declared_here, *inherited] for name in group
        }
        if cls._declared:
            cls.__doc__ = _with_settings(cls.__doc__, cls._declared.values())
        cls._old_names = OLD_NAMES.get(cls.__name__, cls._old_names)
        aliases = {old: cls._declared[new] for old, new in cls._old_names.items()}
        for old, declared in aliases.items():
            setattr(cls, old, declared)
        keyword = inspect.Parameter.KEYWORD_ONLY
        cls.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [
                inspect.Parameter(name, keyword, default=declared.default, annotation=declared.type)
                for name, declared in (cls._declared | aliases).items()
            ]
        )

    def __init__(self, *unnamed: Any, **settings: Any) -> None:
        if unnamed:
            raise SettingError(f"{type(self).__name__} takes named settings only; data goes to fit")
        self.set_params(**settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Every setting by name, as in scikit-learn."""
        values = {name: getattr(self, name) for name in self._declared}
        return Params(values, self._old_names) if self._old_names else values

    def set_params(self, **settings: Any) -> "Self":
        """Changes settings, as in scikit-learn. If any is invalid, none is changed."""
        for old, new in self._old_names.items():
            if old in settings:
                settings[new] = settings.pop(old)
        for name in settings:
            if name not in self._declared:
                raise SettingError(self._complaint_about(name))
        vars(self).update({name: self._declared[name].checked(settings[name]) for name in settings})
        return self

    def _complaint_about(self, unknown: str) -> str:
        hint = did_you_mean(unknown, self._declared)
        known = hint or f"; its settings are {', '.join(self._declared)}"
        return f"{type(self).__name__} has no setting {unknown!r}{known}"

    def _check_settings(self) -> None:
        """Refuses settings that are each allowed, but not together."""

    def _part(self, kind: type[AnySettings]) -> AnySettings:
        """A copy of the settings that a base class declares."""
        return kind(**{name: getattr(self, name) for name in kind._declared})

    def _changed(self, **settings: Any) -> "Self":
        """A copy of the settings alone, with these changes."""
        given = {name: vars(self)[name] for name in self._declared if name in vars(self)}
        return type(self)(**given | settings)

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if value != self._declared[name].default
        ]
        return f"{type(self).__name__}({', '.join(changed)})"
