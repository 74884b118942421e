"""vsmcore info"""

import platform
from typing import Any

import click
import numpy as np

import vsmcore
from vsmcore._cpu import simd_levels
from vsmcore.backend import allowed_cores
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.cuda_support import probe
from vsmcore.backend.selection import gpu_faults
from vsmcore.cli import output
from vsmcore.cli.options import json_option


@click.command()
@click.argument("file", required=False)
@json_option
def info(file: str | None, as_json: bool) -> None:
    """Show what this install can use, or what FILE holds."""
    facts = _about(vsmcore.load(file)) if file else _about_install()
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


def _about(held: Any) -> dict[str, object]:
    facts: dict[str, object] = {"kind": held._kind}
    if isinstance(held, vsmcore.Vectors):
        return facts | {"n_keys": len(held), "dim": held.dim}
    if words := getattr(held, "vocabulary", None) or getattr(held, "vectors", None):
        facts["n_words"] = len(words)
    if isinstance(held, vsmcore.Counts):
        facts |= {"n_contexts": held.matrix.shape[1], "n_pairs": held.matrix.nnz}
        return facts | held._settings.get_params()
    if isinstance(held, vsmcore.LanguageModel):
        facts["is_normalized"] = held.is_normalized
    if isinstance(held, vsmcore.MixtureLM):
        return facts | {"models": list(map(repr, held.models)), "weights": held.weights}
    if isinstance(held, vsmcore.BilingualModel):
        facts["languages"] = held.languages
    if isinstance(held, vsmcore.NgramLM):
        facts["n_ngrams"] = held.n_ngrams
    if isinstance(held, vsmcore.Corpus):
        return facts | {"n_tokens": held.n_tokens, "n_sentences": len(held)}
    losses = {"losses": [epoch.loss for epoch in held.history]} if hasattr(held, "history") else {}
    return {**facts, **held.get_params(), **losses}


def _shown(value: object) -> str:
    if value is False or value == []:
        return "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    return (
        "default" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    )
