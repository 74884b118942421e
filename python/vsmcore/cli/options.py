"""Options and config files, made from the declarations of settings."""

import sys
from collections.abc import Callable, Sequence
from types import UnionType
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from vsmcore import _files
from vsmcore._decoding import decode_blocks
from vsmcore._errors import DataError, SettingError, did_you_mean
from vsmcore._loading import load, placed
from vsmcore._settings import Setting, Settings, split_names
from vsmcore.lm import LanguageModel
from vsmcore.text.labelled import LabelledOptions
from vsmcore.text.settings import TokenizerLike
from vsmcore.text.tokenizer import named_tokenizer

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Command = TypeVar("Command", bound=Callable[..., Any])
AnySettings = TypeVar("AnySettings", bound=Settings)


def split_at_commas(context: object, option: object, value: str | None) -> list[str] | None:
    """The callback of an option that takes a list of names."""
    return split_names(value) if value else None


def split_each_at_commas(context: object, option: object, values: Sequence[str]) -> list[str]:
    """The same for an option that may be repeated."""
    return [name for value in values for name in split_names(value)]


config_option = click.option(
    "--config", metavar="FILE", help="A TOML file of settings. Options override it."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
threads_option = click.option(
    "--threads", type=int, help="Number of CPU threads. Default: all available cores."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
device_option = click.option(
    "--device", default="cpu", show_default=True, help="Search on cpu, cuda, cuda:N or auto."
)
model_device_option = click.option(
    "--device",
    default="auto",
    show_default=True,
    help="Where to run: cpu, cuda, cuda:N, or auto to use a GPU when it helps.",
)
columns_option = click.option(
    "--columns",
    metavar="A,B[,SCORE]",
    callback=split_at_commas,
    help="In a table of pairs, the columns of the two texts and of their score.",
)


def all_of(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


tokenizer_options = all_of(
    click.option(
        "--tokenizer",
        metavar="MODE|FILE",
        help="For ARPA and KenLM's binaries, how text is split: whitespace, punctuation, words, "
        "or a SentencePiece or tokenizer.json file.",
    ),
    click.option(
        "--lowercase", is_flag=True, help="For ARPA and KenLM's binaries, put text in lower case."
    ),
)


def given_tokenizer(name: str | None, lowercase: bool) -> TokenizerLike | None:
    """What `tokenizer_options` describe, or None to leave a model its own."""
    return named_tokenizer(name or "whitespace", lowercase) if lowercase else name


def options_of(settings: type[Settings], without: Sequence[str] = ()) -> Callable[[Any], Any]:
    """Gives a command an option for each setting."""
    declared = settings._declared
    current = [_option_for(name, declared[name]) for name in declared if name not in without]
    old = [_option_for(name, declared[new]) for name, new in settings._old_names.items()]
    return all_of(*current, *old)


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}" if len(name) > 1 else f"-{name}"


def refuse_for(kind: str, /, **options: object) -> None:
    """Raises an error for the first of the options that was given."""
    for name, value in options.items():
        if value:
            raise SettingError(f"{flag_of(name)} does not apply to {kind}")


def _option_for(name: str, declared: Setting) -> Callable[[Command], Command]:
    flag = flag_of(name)
    shown: dict[str, Any] = {"help": declared.help, "hidden": name != declared.name}
    default = declared.default
    if declared.plain_type is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", default=default, **shown)
    kind = str if declared.reader else declared.plain_type
    return click.option(
        flag,
        type=click.Choice(declared.choices) if declared.choices else kind,
        default=",".join(map(str, default)) if isinstance(default, tuple) else default,
        show_default=True,
        **shown,
    )


texts_options = options_of(LabelledOptions, without=("label_column", "relabel", "label_separator"))


def pick(settings: type[AnySettings], values: dict[str, Any]) -> AnySettings:
    """The settings of one class, out of all of a command's."""
    return settings(**{name: values[name] for name in settings._declared if name in values})


def open_model(
    path: str,
    kind: type | UnionType,
    described: str,
    device: str,
    threads: int | None = None,
    tokenizer: TokenizerLike | None = None,
) -> Any:
    loaded = load(path, tokenizer=tokenizer)
    if not isinstance(loaded, kind):
        raise DataError(f"{path} holds {loaded._kind}, not {described}; see: vsmcore train --help")
    return placed(loaded, device, threads)


def open_language_model(path: str, device: str, threads: int | None = None) -> LanguageModel:
    return open_model(path, LanguageModel, "a language model", device, threads)  # type: ignore[no-any-return]


def with_config(
    path: str | None, values: dict[str, Any], *classes: type[Settings]
) -> dict[str, Any]:
    """The options that were typed, over the file's. The rest are left to their defaults."""
    source_of = click.get_current_context().get_parameter_source
    typed = {
        name: value for name, value in values.items() if source_of(name) != ParameterSource.DEFAULT
    }
    if not path:
        return typed
    names = [(kind, name) for kind in classes for name in [*kind._declared, *kind._old_names]]
    return _read_config(path, {name: getattr(kind, name) for kind, name in names}) | typed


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
        name = declared[name].name  # The key may be an old name.
        if name in config:
            raise SettingError(f"{path}: {name} is set twice")
        try:
            config[name] = declared[name].checked(value)
        except SettingError as error:
            raise SettingError(f"{path}: {error}") from None
    return config
