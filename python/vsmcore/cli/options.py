"""Options and config files, made from the declarations of settings."""

import os
import sys
from collections.abc import Callable, Sequence
from types import UnionType
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from vsmcore import _files, load
from vsmcore._decoding import decode_blocks
from vsmcore._errors import DataError, SettingError, did_you_mean
from vsmcore._loading import placed
from vsmcore._settings import Setting, Settings
from vsmcore.lm import LanguageModel
from vsmcore.text import Corpus
from vsmcore.text.labelled import LabelledOptions
from vsmcore.text.settings import TextSettings
from vsmcore.text.sources import find_files
from vsmcore.text.training_data import is_saved_corpus

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Command = TypeVar("Command", bound=Callable[..., Any])
AnySettings = TypeVar("AnySettings", bound=Settings)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
device_option = click.option(
    "--device", default="cpu", show_default=True, help="Search on cpu, cuda, cuda:N or auto."
)
model_device_option = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."
)


def all_of(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def options_of(settings: type[Settings], without: Sequence[str] = ()) -> Callable[[Any], Any]:
    """Gives a command an option for each setting."""
    declared = settings._declared
    return all_of(*(_option_for(declared[name]) for name in declared if name not in without))


def _option_for(declared: Setting) -> Callable[[Command], Command]:
    flag = declared.name.replace("_", "-")
    if declared.plain_type is bool:
        return click.option(f"--{flag}/--no-{flag}", default=declared.default, help=declared.help)
    kind, default = str if declared.reader else declared.plain_type, declared.default
    return click.option(
        f"--{flag}" if flag[1:] else f"-{flag}",
        type=click.Choice(declared.choices) if declared.choices else kind,
        default=",".join(map(str, default)) if isinstance(default, tuple) else default,
        show_default=True,
        help=declared.help,
    )


texts_options = options_of(LabelledOptions, without=("label_column", "relabel"))


def pick(settings: type[AnySettings], values: dict[str, Any]) -> AnySettings:
    """The settings of one class, out of all of a command's."""
    return settings(**{name: values[name] for name in settings._declared if name in values})


def open_model(
    path: str, kind: type | UnionType, described: str, device: str, threads: int | None = None
) -> Any:
    held = load(path)
    if not isinstance(held, kind):
        raise DataError(f"{path} holds {held._kind}, not {described}; see: vsmcore train --help")
    return placed(held, device, threads)


def open_language_model(path: str, device: str, threads: int | None = None) -> LanguageModel:
    return open_model(path, LanguageModel, "a language model", device, threads)  # type: ignore[no-any-return]


def refuse_to_replace(inputs: Sequence[str], target: str) -> None:
    if os.path.isfile(target):
        files = filter(os.path.isfile, find_files(inputs))
        if any(os.path.samefile(path, target) for path in files):
            raise SettingError(f"{target} is part of the training data; name another output")


def read_corpus(paths: Sequence[str], text: TextSettings, **options: Any) -> Corpus:
    if len(paths) == 1 and is_saved_corpus(paths[0]):
        if text.get_params() != TextSettings().get_params():
            raise SettingError(f"{paths[0]} is tokenised already, so options for text cannot apply")
        return Corpus.load(paths[0])
    return Corpus.from_text(paths, **text.get_params(), **options)


def with_config(
    path: str | None, values: dict[str, Any], *classes: type[Settings]
) -> dict[str, Any]:
    """The options that were typed, over the file's. The rest are left to their defaults."""
    source_of = click.get_current_context().get_parameter_source
    typed = {
        name: value for name, value in values.items() if source_of(name) != ParameterSource.DEFAULT
    }
    declared = {name: one for settings in classes for name, one in settings._declared.items()}
    return (_read_config(path, declared) if path else {}) | typed


def _read_config(path: str, declared: dict[str, Setting]) -> dict[str, Any]:
    text = "".join(
        decode_blocks(_files.read_blocks(path), path, "utf-8", remedy="save it as UTF-8")
    )
    try:
        entries = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DataError(f"{path} is not TOML: {error}") from None
    config: dict[str, Any] = {}
    for key, value in entries.items():
        name = key.replace("-", "_")
        if name not in declared:
            flat = "; put settings at the top, in no table" if isinstance(value, dict) else ""
            hint = flat or did_you_mean(name, declared)
            raise SettingError(f"{path}: there is no setting {key!r}{hint}")
        if name in config:
            raise SettingError(f"{path}: {name} is set twice")
        try:
            config[name] = declared[name].checked(value)
        except SettingError as error:
            raise SettingError(f"{path}: {error}") from None
    return config
