"""The reference of the Python interface. It is the same under every version of Python."""

import enum
import importlib
import inspect
from collections.abc import Iterator
from typing import Any

from tools.reference.markdown import NOTICE, escaped, joined, link_to, table
from vsmcore._settings import SETTINGS_HEADING, Setting

MODULES = [
    "vsmcore",
    "vsmcore.composition",
    "vsmcore.datasets",
    "vsmcore.plots",
    "vsmcore.distributed",
    "vsmcore.compat",
    "vsmcore.compat.fasttext",
    "vsmcore.compat.fasttext.util",
    "vsmcore.compat.gensim",
    "vsmcore.compat.gensim.models.doc2vec",
    "vsmcore.compat.gensim.models.fasttext",
    "vsmcore.compat.gensim.models.phrases",
    "vsmcore.compat.gensim.models.word2vec",
    "vsmcore.compat.gensim.utils",
    "vsmcore.compat.gensim.matutils",
    "vsmcore.compat.gensim.parsing.preprocessing",
    "vsmcore.compat.kenlm",
]
INTRODUCTION = """\
What is listed here, and [`vsmcore.torch`](../torch.md), is public. It keeps working in every
later release. `help(vsm.Word2Vec)` and the like show the same settings.

A setting is a keyword argument of its class. Where its default is `None`, it is either off or
chosen as its description says. `**reading` stands for the arguments that say [how a file is
read](../corpora.md#tables), such as `column`, `encoding` and `format`."""


def page() -> str:
    return "\n".join([opening(), *map(section, MODULES)])


def opening() -> str:
    contents = "\n".join(f"- {link_to(name)}" for name in MODULES)
    return joined(["# Python", NOTICE, INTRODUCTION, contents])


def section(module_name: str) -> str:
    module = importlib.import_module(module_name)
    blocks = [f"## {module_name}", _doc(module)]
    for name in sorted(module.__all__, key=str.lower):
        value = getattr(module, name)
        if inspect.isclass(value):
            blocks += _class(name, value)
        elif callable(value):
            blocks += [f"### {name}", f"`{name}{_signature(value)}`", _doc(value)]
    return joined(blocks)


def _class(name: str, kind: Any) -> Iterator[str]:
    yield f"### {name}"
    yield _doc(kind).partition(SETTINGS_HEADING)[0].strip()
    if issubclass(kind, enum.Enum):
        yield "Values: " + ", ".join(f"`{value}`" for value in kind.__members__)
        return
    if settings := getattr(kind, "_declared", None):
        yield table(["Setting", "Default", "Values", "Meaning"], map(_setting, settings.values()))
    elif fields := getattr(kind, "__dataclass_fields__", None):
        yield "Fields: " + ", ".join(f"`{field}`" for field in fields)
    elif "__init__" in vars(kind) and "Private" not in _doc(kind.__init__):
        yield f"`{name}{_signature(kind)}`"
        yield _doc(kind.__init__)
    yield "\n".join(_members(kind))


def _members(kind: Any) -> Iterator[str]:
    bases = [base for base in kind.__mro__ if base.__module__.startswith("vsmcore")]
    for name in sorted({name for base in bases for name in vars(base) if name[0] != "_"}):
        value = getattr(kind, name)
        if callable(value) or isinstance(value, property):
            # A method that overrides another may leave the description to that one.
            docs = [_doc(getattr(base, name)) for base in bases if name in vars(base)]
            description = next(filter(None, docs), "")
            yield " ".join([f"- **`{name}{_signature(value)}`**", *description.split()])


def _setting(setting: Setting) -> list[str]:
    values = ", ".join(f"`{choice!r}`" for choice in setting.choices) or setting.allowed
    return [f"`{setting.name}`", f"`{setting.default!r}`", values, escaped(setting.help)]


class _Name(str):
    def __repr__(self) -> str:
        return str(self)


def _signature(function: Any) -> str:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # A property, or native code.
        return ""
    shown = []
    for parameter in parameters:
        default = parameter.default
        if default is not parameter.empty and callable(default):
            default = _Name(default.__name__)  # Its repr may hold an address.
        if parameter.name != "self":
            shown.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(shown))


def _doc(value: Any) -> str:
    """Without the docstrings that Python makes up for a dataclass or an enum."""
    doc = inspect.cleandoc(value.__doc__ or "")
    if inspect.isclass(value) and doc.startswith((f"{value.__name__}(", "An enumeration.")):
        return ""
    return escaped(doc)
