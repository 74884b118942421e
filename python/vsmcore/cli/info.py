"""vsmcore info"""

import platform
from typing import Any

import click
import numpy as np

import vsmcore
from vsmcore import _storage
from vsmcore._cpu import simd_levels
from vsmcore._errors import SettingError
from vsmcore._model import Model
from vsmcore._protocols import Classifier
from vsmcore._settings import Settings
from vsmcore.backend import allowed_cores
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.cuda_support import probe
from vsmcore.backend.selection import gpu_faults
from vsmcore.cli import output
from vsmcore.cli.options import json_option


@click.command()
@click.argument("file", required=False)
@click.option(
    "--verify", is_flag=True, help="Read all of FILE, and check it against its checksums."
)
@json_option
def info(file: str | None, verify: bool, as_json: bool) -> None:
    """Show what this install can use, or what FILE holds."""
    if verify and not file:
        raise SettingError("--verify needs a file")
    checked = {"verified": _storage.verify(file)} if file and verify else {}
    facts = _about(vsmcore.load(file), as_json) | checked if file else _about_install()
    if as_json:
        output.print_json(facts)
    else:
        rows = [[name.replace("_", " "), _shown(value)] for name, value in facts.items()]
        output.print_table(rows, left_columns=2)


def _about_install() -> dict[str, object]:
    cuda = probe()
    return {
        "vsmcore": vsmcore.__version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "threads": allowed_cores(),
        "simd": simd_level(),
        "simd_levels": simd_levels(),
        "cuda_build": cuda.build or False,
        "cupy": cuda.cupy or False,
        "cupy_cuda": cuda.cupy_build or False,
        "cuda_driver": cuda.driver or False,
        "gpus": cuda.devices,
        "cuda_lacks": gpu_faults(),
    }


def _about(loaded: Any, as_json: bool) -> dict[str, object]:
    facts = {"kind": loaded._kind, **loaded._summary()}
    if isinstance(loaded, Settings):
        settings = output.settings_of(loaded) if as_json else _settings_in_words(loaded)
        facts |= {name: value for name, value in settings.items() if name not in facts}
    if hasattr(type(loaded), "vocabulary"):
        facts["tokenizer"] = repr(loaded.vocabulary.tokenizer)
    if isinstance(loaded, Classifier) and loaded._has_classes():
        names = loaded._classes().names
        facts["classes"] = names if as_json or len(names) <= 20 else [*names[:20], "..."]
    if isinstance(loaded, Model):
        facts["losses"] = [epoch.loss for epoch in loaded.history]
    return facts


def _settings_in_words(model: Settings) -> dict[str, object]:
    """The row for the tokeniser stands for its short forms."""
    rows = {}
    for name, value in model.get_params().items():
        if isinstance(value, bool):
            value = "yes" if value else "no"
        elif value is None and "Default" not in model._declared[name].help:
            value = "none"
        if name not in ("lowercase", "split_punctuation"):
            rows[name] = value
    return rows


def _shown(value: object) -> str:
    if value is False or value == []:
        return "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    if value is None:
        return "default"
    return f"{value:.4g}" if isinstance(value, float) else str(value)
