"""Static models as model2vec and sentence-transformers save them: a tokeniser and a matrix."""

import codecs
import json
import os
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import DataError, FileError, import_extra
from vsmcore._files import PathLike
from vsmcore.joint.sentence_encoder.network import Pooling
from vsmcore.joint.sentence_encoder.pieces import pieces_of, unknown_piece
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors.keyed_matrix import first_row_not_finite

_EXTRA = "huggingface"
_MATRIX_FILE = "model.safetensors"
_SUBFOLDERS = ("", "0_StaticEmbedding/")
_MODEL2VEC_MATRIX = "embeddings"
_SENTENCE_TRANSFORMERS_MATRIX = "embedding.weight"
_MODULES = ("StaticEmbedding", "Normalize")


class StaticModel(NamedTuple):
    pieces: Keys
    matrix: NDArray[np.float32]
    pooling: Pooling


def holds_static_model(folder: PathLike) -> bool:
    return _subfolder_in(os.fspath(folder)) is not None


def is_hub_name(path: PathLike) -> bool:
    """Whether it has the prefix, or is like `owner/model` and cannot be meant as a path."""
    if _files.is_on_hub(path):
        return True
    if not isinstance(path, str) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", path):
        return False
    return _files.suffix_of(path) != ".vsm" and not os.path.exists(os.path.dirname(path))


def read(source: PathLike) -> StaticModel:
    name = os.fspath(source)
    folder = name.rstrip("/")
    if is_hub_name(source):
        folder = _downloaded(folder.removeprefix(_files.HUB_PREFIX))
    subfolder = _subfolder_in(folder)
    if subfolder is None:
        raise DataError(f"{name} has no {_MATRIX_FILE}, so it is not a static model")
    modules = _checked_modules(folder, name)
    tensors = _tensors_in(f"{folder}/{subfolder}{_MATRIX_FILE}")
    if not tensors.keys() & {_MODEL2VEC_MATRIX, _SENTENCE_TRANSFORMERS_MATRIX}:
        raise DataError(f"{name} has no matrix of embeddings alone, so it is not a static model")
    pieces = pieces_of(Tokenizer.load(f"{folder}/{subfolder}tokenizer.json"))
    matrix = _matrix_in(tensors, len(pieces), name)
    if _MODEL2VEC_MATRIX not in tensors:
        return StaticModel(pieces, matrix, Pooling(matrix.shape[1], "Normalize" in modules))
    normalizes = bool(_json_in(f"{folder}/config.json", dict).get("normalize"))
    return StaticModel(pieces, matrix, Pooling(matrix.shape[1], normalizes, unknown_piece(pieces)))


def write(
    path: PathLike, tokenizer: dict[str, Any], matrix: NDArray[np.float32], normalizes: bool
) -> None:
    """One folder serves both libraries. Neither cuts long texts short."""
    safetensors = import_extra("safetensors.numpy", _EXTRA)
    folder = os.fspath(path).rstrip("/")
    if not _files.is_remote(folder):
        with _files.file_errors("make the folder", folder):
            os.makedirs(_files.local_path(folder), exist_ok=True)
    parts = {".": "StaticEmbedding"} | ({"1_Normalize": "Normalize"} if normalizes else {})
    modules = [
        {"idx": n, "name": str(n), "path": place, "type": f"sentence_transformers.models.{kind}"}
        for n, (place, kind) in enumerate(parts.items())
    ]
    config = {"model_type": "model2vec", "normalize": normalizes, "max_length": None}
    files = {
        _MATRIX_FILE: safetensors.save({_MODEL2VEC_MATRIX: np.ascontiguousarray(matrix)}),
        "tokenizer.json": json.dumps(tokenizer | {"truncation": None, "padding": None}).encode(),
        "config.json": json.dumps(config, indent=2).encode(),
        "modules.json": json.dumps(modules, indent=2).encode(),
    }
    for name, contents in files.items():
        with _files.write_whole(f"{folder}/{name}") as stream:
            stream.write(contents)


def _downloaded(name: str) -> str:
    """The weights are fetched only once a small file shows that it may be a static model."""
    _checked_modules(_fetched(name, ["modules.json"]), name)
    wanted = [sub + file for sub in _SUBFOLDERS for file in (_MATRIX_FILE, "tokenizer.json")]
    return _fetched(name, [*wanted, "config.json"])


def _fetched(name: str, files: list[str]) -> str:
    hub = import_extra("huggingface_hub", _EXTRA)
    try:
        return str(hub.snapshot_download(name, allow_patterns=files))
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise FileError(f"cannot get {name} from Hugging Face ({reason:.200})") from None


def _subfolder_in(folder: str) -> str | None:
    folder = folder.rstrip("/")
    return next(
        (sub for sub in _SUBFOLDERS if _files.exists(f"{folder}/{sub}{_MATRIX_FILE}")), None
    )


def _checked_modules(folder: str, name: str) -> list[str]:
    listed = _json_in(f"{folder}/modules.json", list[dict[str, Any]])
    modules = [str(module.get("type")).rpartition(".")[2] for module in listed]
    if others := [module for module in modules if module not in _MODULES]:
        raise DataError(f"{name} has a {others[0]} module, so it is not a static model")
    return modules


def _json_in(path: str, kind: Any) -> Any:
    """An empty list or mapping if there is no such file."""
    import msgspec

    if not _files.exists(path):
        return kind()
    contents = b"".join(_files.read_blocks(path)).removeprefix(codecs.BOM_UTF8)
    try:
        return msgspec.json.decode(contents, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise DataError(f"{path} is damaged ({error})") from None


def _tensors_in(path: str) -> dict[str, NDArray[Any]]:
    safetensors = import_extra("safetensors.numpy", _EXTRA)
    contents = b"".join(_files.read_blocks(path))
    if contents.startswith(b"version https://git-lfs"):
        raise DataError(f"{path} is only a Git LFS pointer; run git lfs pull")
    try:
        return dict(safetensors.load(contents))
    except KeyError as error:
        raise DataError(f"{path} holds numbers of the type {error}, which NumPy lacks") from None
    except Exception as error:  # The library has one class for some errors, and NumPy's for others.
        raise DataError(f"{path} is damaged ({error})") from None


def _matrix_in(tensors: dict[str, NDArray[Any]], n_pieces: int, name: str) -> NDArray[np.float32]:
    """A row for each piece. model2vec may share rows through a mapping, and keep weights apart."""
    matrix = tensors.get(_MODEL2VEC_MATRIX, tensors.get(_SENTENCE_TRANSFORMERS_MATRIX))
    assert matrix is not None
    try:
        matrix = matrix[tensors.get("mapping", np.arange(n_pieces))].astype(np.float32)
        matrix *= tensors.get("weights", np.ones(n_pieces))[:, None]
    except (IndexError, TypeError, ValueError):
        matrix = np.zeros(0, np.float32)
    if matrix.ndim != 2 or len(matrix) != n_pieces or not matrix.size:
        raise DataError(f"{name}: the matrix does not fit the tokeniser's {n_pieces:,} pieces")
    if (row := first_row_not_finite(matrix)) is not None:
        raise DataError(f"{name}: row {row + 1:,} of the matrix holds NaN or infinity")
    return matrix
