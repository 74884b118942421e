"""A MkDocs hook that writes the Python reference from signatures, docstrings and settings."""

import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

from vsmcore._settings import Setting

MARK = "<!-- python reference -->"
MODULES = [
    "",
    ".composition",
    ".datasets",
    ".plots",
    ".distributed",
    ".compat.fasttext",
    ".compat.fasttext.util",
    ".compat.gensim",
    ".compat.kenlm",
]


def on_page_markdown(markdown: str, **_: Any) -> str:
    if MARK not in markdown:
        return markdown
    modules = (importlib.import_module("vsmcore" + suffix) for suffix in MODULES)
    return markdown.replace(MARK, "\n\n".join(part for one in modules for part in _module(one)))


def _module(module: Any) -> Iterator[str]:
    yield from (f"## {module.__name__}", _doc(module))
    for name in sorted(module.__all__, key=str.lower):
        if inspect.isclass(value := getattr(module, name)):
            yield from _class(name, value)
        elif callable(value):
            yield from (f"### {name}", f"`{name}{_signature(value)}`", _doc(value))


def _class(name: str, kind: Any) -> Iterator[str]:
    yield from (f"### {name}", _doc(kind))
    own = [one for one in kind.__mro__ if one.__module__.startswith("vsmcore")]
    if settings := getattr(kind, "_declared", None):
        rows = ["| Setting | Default | Values | Meaning |", "|---|---|---|---|"]
        yield "\n".join(rows + list(map(_setting, settings.values())))
    elif fields := getattr(kind, "__dataclass_fields__", None):
        yield "Fields: " + ", ".join(f"`{field}`" for field in fields)
    elif "__init__" in vars(kind) and "Private" not in _doc(kind.__init__):
        yield from (f"`{name}{_signature(kind)}`", _doc(kind.__init__))
    for member in sorted({one for base in own for one in vars(base) if one[0] != "_"}):
        if callable(value := getattr(kind, member)) or isinstance(value, property):
            yield f"- **`{member}{_signature(value)}`** " + " ".join(_doc(value).split())


def _setting(one: Setting) -> str:
    bounds = {"from": one.at_least, "above": one.above, "to": one.at_most}
    limits = " ".join(f"{word} {bound:,}" for word, bound in bounds.items() if bound is not None)
    values = ", ".join(f"`{choice!r}`" for choice in one.choices) or limits
    return f"| `{one.name}` | `{one.default!r}` | {values} | {_escaped(one.help)} |"


def _signature(function: Any) -> str:
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # A property, or native code.
        return ""
    return str(
        inspect.Signature(
            [one.replace(annotation=one.empty) for one in found if one.name != "self"]
        )
    )


def _doc(value: Any) -> str:
    return _escaped(inspect.cleandoc(value.__doc__ or ""))


def _escaped(text: str) -> str:
    """So that <unk> outside code is not taken for a tag."""
    return re.sub(r"`[^`]*`|<", lambda found: found[0] if len(found[0]) > 1 else "&lt;", text)
