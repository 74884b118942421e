"""The public surface, found from `__all__` and from the commands."""

import dataclasses
import enum
import importlib
import inspect
from pathlib import Path

import click

from vsmcore._old_names import FORMER_DEFAULTS
from vsmcore._registry import REGISTRY
from vsmcore._settings import Setting
from vsmcore.cli.app import app

MODULES = ["", ".composition", ".datasets", ".plots", ".compat.gensim", ".compat.kenlm"]
MODULES += [".compat.fasttext", ".compat.fasttext.util"]
MODULES += [".compat", ".compat.gensim.models", ".compat.gensim.utils", ".compat.gensim.matutils"]
MODULES += [".compat.gensim.parsing.preprocessing"]
MODULES += [
    f".compat.gensim.models.{name}"
    for name in ("doc2vec", "fasttext", "keyedvectors", "phrases", "word2vec")
]
MODULES_OF_EXTRAS = [".distributed", ".torch"]
PROTOCOLS = {"__contains__", "__dlpack__", "__getitem__", "__iter__", "__len__", "__setitem__"}


def names_in(suffix):
    """Each public name of a module and of its classes, with what a caller relies on."""
    module = importlib.import_module("vsmcore" + suffix)
    for name in module.__all__:
        if inspect.ismodule(value := getattr(module, name)):
            continue
        path = f"{module.__name__}.{name}"
        if not inspect.isclass(value):
            yield path, arguments_of(value) if callable(value) else []
            continue
        is_built = not issubclass(value, Exception | enum.Enum) and not inspect.isabstract(value)
        is_built &= "Private" not in (value.__init__.__doc__ or "")
        yield path, arguments_of(value) if is_built and not dataclasses.is_dataclass(value) else []
        for base in value.__mro__[1:-1] if issubclass(value, Exception) else ():
            yield f"{path} is {base.__name__}", []
        yield from _members_of(path, value)


def _members_of(path, kind):
    own = [one for one in kind.__mro__ if one.__module__.startswith("vsmcore")]
    names = {name for one in own for name in [*vars(one), *inspect.get_annotations(one)]}
    for name in sorted(name for name in names if name[0] != "_" or name in PROTOCOLS):
        member = getattr(kind, name, None)
        yield f"{path}.{name}", arguments_of(member) if callable(member) else []
        for choice in member.choices if isinstance(member, Setting) else ():
            yield f"{path}.{name} = {choice}", []


def arguments_of(function):
    """As they are written: `name`, `name=default`, and `*` before those given only by name."""
    try:
        found = list(inspect.signature(function).parameters.values())
    except ValueError:  # Native code has none.
        return []
    plain = [one.replace(annotation=one.empty) for one in found if one.name != "self"]
    written = [str(one) for one in plain if one.kind != one.KEYWORD_ONLY]
    by_name = [str(one) for one in plain if one.kind == one.KEYWORD_ONLY]
    return written + ["*", *by_name] * bool(by_name)


def flags_in(command=app, path="vsmcore"):
    """Each command with its arguments, and each flag with its default."""
    needed = [one.opts[-1] for one in command.params if one.required]
    places = [one for one in command.params if isinstance(one, click.Argument)]
    yield path, [*(f"{one.name}=" + "..." * (one.nargs < 0) for one in places), "*", *needed]
    for option in (one for one in command.params if isinstance(one, click.Option)):
        default = None if isinstance(option.default, enum.Enum) else option.default
        for flag in option.opts + option.secondary_opts:
            yield f"{path} {flag}", [] if option.is_flag else [f"{option.nargs}={default!r}"]
            for choice in getattr(option.type, "choices", ()):
                yield f"{path} {flag} {choice}", []
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags_in(inner, f"{path} {name}")


def breaks(released, present):
    """Why a call that worked with the first list of arguments may not work with the second."""
    (old, old_named), (new, new_named) = (
        (one[: one.index("*")], one[one.index("*") + 1 :]) if "*" in one else (one, [])
        for one in (released, present)
    )

    def allows(was, now):
        return was == now or was == now.partition("=")[0]

    moved = [
        was for was, now in zip(old, [*new, *[""] * len(old)], strict=False) if not allows(was, now)
    ]
    gone = [was for was in old_named if not any(allows(was, now) for now in new + new_named)]
    needed = [now for now in present if "=" not in now and now[0] != "*" and now not in released]
    return moved + gone + needed


def as_lines(surface):
    return [" | ".join([name, *arguments]) for name, arguments in surface]


def improved_defaults():
    """Pairs of a class or a flag and its former default. A better one for training is no break."""
    commands = {entry.name: entry.command for entry in REGISTRY.values()}
    for kind, defaults in FORMER_DEFAULTS.items():
        for name, former in defaults.items():
            yield f"vsmcore.{kind}", f"{name}={former!r}"
            typed = ",".join(map(str, former)) if isinstance(former, tuple) else former
            yield f"vsmcore train {commands[kind]} --{name.replace('_', '-')}", f"1={typed!r}"


def _with_present_default(argument, present):
    named = argument.partition("=")[0] + "="
    return next((now for now in present if now.startswith(named)), argument)


def changes_since(lines, surface):
    present = dict(surface)
    improved = set(improved_defaults())
    for name, *released in (line.split(" | ") for line in lines):
        if name not in present:
            yield f"{name} is gone"
            continue
        released = [
            _with_present_default(one, present[name]) if (name, one) in improved else one
            for one in released
        ]
        if faults := breaks(released, present[name]):
            yield f"{name} has changed: {', '.join(faults)}"


def everything():
    """By the name of the file that pins it. Each extra has its own, for its own test target."""
    found = {"python": [pair for suffix in MODULES for pair in names_in(suffix)]}
    found |= {suffix[1:]: list(names_in(suffix)) for suffix in MODULES_OF_EXTRAS}
    return found | {"commands": list(flags_in())}


def broken_promises(name, surface):
    files = sorted(Path(__file__).parent.glob(f"*/{name}.txt"))
    assert files
    return list(
        changes_since([line for one in files for line in one.read_text().splitlines()], surface)
    )
