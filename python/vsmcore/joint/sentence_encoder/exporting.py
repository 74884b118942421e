"""An encoder's tokeniser and word vectors, in the form that a static model's folder has."""

import json
import warnings
from typing import Any

import numpy as np

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore.joint.sentence_encoder import folders
from vsmcore.joint.sentence_encoder.network import EncoderNetwork
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer

_UNKNOWN = "[ UNK ]"  # No token has a space.
_SPACES = r"[ \t\n\x0b\x0c\r]+"
_MARK = r"[\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\p{S}]"


def export(network: EncoderNetwork, path: PathLike) -> None:
    tokenizer = network.words.tokenizer
    matrix = network.device.to_host(network.table.vectors())
    if tokenizer.mode == "huggingface":
        assert tokenizer._model_file
        description = json.loads(tokenizer._model_file.contents)
    else:
        description = _word_tokenizer(network.words)
        matrix = np.concatenate([matrix, np.zeros_like(matrix[:1])])
    if steps := _normalizers_of(tokenizer):
        steps += filter(None, [description.get("normalizer")])
        description["normalizer"] = {"type": "Sequence", "normalizers": steps}
    folders.write(path, description, matrix, network.pooling.normalizes)
    if network.ngrams:
        warnings.warn(
            f"{path} has no subwords, so it ignores words outside the vocabulary; "
            "a .vsm file keeps them",
            stacklevel=3,
        )


def _word_tokenizer(words: Keys) -> dict[str, Any]:
    """A tokenizer.json that splits as ours does. Its last id is for unknown words."""
    tokenizer = words.tokenizer
    if tokenizer.mode not in ("whitespace", "punctuation") or tokenizer._phrases:
        raise SettingError(
            "a folder needs the whitespace or punctuation tokeniser, or a tokenizer.json, "
            f"not {tokenizer}; save it as .vsm"
        )
    splits = [_split(_SPACES, "Removed")]
    if tokenizer.mode == "punctuation":
        splits.append(_split(_MARK, "Isolated"))
    ids = {str(word): number for number, word in enumerate([*words.in_order, _UNKNOWN])}
    return {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": splits},
        "model": {"type": "WordLevel", "vocab": ids, "unk_token": _UNKNOWN},
        "post_processor": None,
        "decoder": None,
    }


def _split(pattern: str, behavior: str) -> dict[str, Any]:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}


def _normalizers_of(tokenizer: Tokenizer) -> list[dict[str, Any]]:
    form = [tokenizer.normalize.upper()] if tokenizer.normalize else []
    names = [*form, "Lowercase", *form] if tokenizer.lowercase else form
    return [{"type": name} for name in names]
