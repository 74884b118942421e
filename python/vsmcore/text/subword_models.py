"""SentencePiece models and Hugging Face's tokenizer.json files, each run by its own library."""

import codecs
import contextlib
import functools
import itertools
import json
import os
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from vsmcore import _files
from vsmcore._caching import cached_property
from vsmcore._errors import DataError, MissingExtraError, MissingFileError, import_extra
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.text.piece_cache import SPACE_MARK, CachedPieces, WordSplitter, varint_at

SubwordFormat = Literal["sentencepiece", "huggingface"]

# The libraries need far more memory than the text takes, so a longer line reaches them in parts.
LONGEST_PART = 1 << 16

_MOST_UNUSED_IDS = 1 << 20
_HUGGING_FACE_NAME = "tokenizer.json"
_SENTENCEPIECE_NAME = "SentencePiece model"
_PIECE_TAG = 0x0A  # The bytes that start these fields of a SentencePiece model's protocol buffer.
_TRAINER_TAG = 0x12
_NORMALIZER_TAG = 0x1A
_SCORE_TAG = 0x15  # Within a piece, after its text.


class SubwordModel(Protocol):
    def split(self, texts: list[str], threads: int) -> list[list[str]]:
        """The pieces of each text, with no special token, padding or truncation."""

    def split_cached(self, texts: list[str]) -> CachedPieces | None:
        """The same pieces far sooner, if they can be remembered by word."""

    def join(self, pieces: list[str]) -> str: ...


def is_sentencepiece(head: bytes) -> bool:
    """Whether a file starts with a piece: its size, the size of its text, the text and a score."""
    if len(head) < 4 or not head[0] == head[2] == _PIECE_TAG:
        return False
    return head[4 + head[3] :].startswith(bytes([_SCORE_TAG]))


def find_model(path: PathLike) -> PathLike:
    """`path` itself, or the tokeniser's file if it is a folder."""
    if _files.is_remote(path) or not os.path.isdir(_files.local_path(path)):
        return path
    folder = Path(_files.local_path(path))
    if (folder / _HUGGING_FACE_NAME).exists():
        return folder / _HUGGING_FACE_NAME
    models = sorted(folder.glob("*.model"))
    if not models:
        raise MissingFileError(f"the folder {path} has no {_HUGGING_FACE_NAME} and no .model file")
    if len(models) > 1:
        raise DataError(f"the folder {path} has several .model files; name one, as {models[0]}")
    return models[0]


def read_model(path: PathLike) -> tuple[SubwordFormat, bytes]:
    """The format and the contents of a file, which its library has accepted."""
    name = _files.display_name(path)
    blocks = _files.read_blocks(path)
    head = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    model_format: SubwordFormat
    if head.lstrip().startswith(b"{"):
        model_format = "huggingface"
    elif head and head[0] == _PIECE_TAG:
        model_format = "sentencepiece"
    else:
        raise DataError(f"{name} is neither a SentencePiece model nor a {_HUGGING_FACE_NAME}")
    contents = b"".join([head, *blocks])
    try:
        open_model(model_format, contents)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
    return model_format, contents


@functools.lru_cache(maxsize=4)  # The parts and the copies of a model share one tokeniser.
def open_model(model_format: SubwordFormat, contents: bytes) -> SubwordModel:
    return (
        _SentencePiece(contents) if model_format == "sentencepiece" else HuggingFaceModel(contents)
    )


def parts_of(line: str) -> Iterator[str]:
    """A line, cut before the first space after every `LONGEST_PART` characters."""
    start = 0
    while (end := line.find(" ", start + LONGEST_PART)) >= 0:
        yield line[start:end]
        start = end
    yield line[start:]


def trimmed_parts(lines: list[str]) -> tuple[list[str], Sequence[int]]:
    """What `LinePart.trimmed` leaves of lines that have no markers, and where each line starts."""
    if max(map(len, lines), default=0) <= LONGEST_PART:
        return [line.strip(string.whitespace) for line in lines], range(len(lines) + 1)
    parts: list[str] = []
    starts = [0]
    for line in lines:
        parts += parts_of(line)
        parts[starts[-1]] = parts[starts[-1]].lstrip(string.whitespace)
        parts[-1] = parts[-1].rstrip(string.whitespace)
        starts.append(len(parts))
    return parts, starts


class LinePart(NamedTuple):
    text: str
    starts_line: bool
    ends_line: bool

    def trimmed(self) -> tuple[list[str], str, list[str]]:
        """Any <s> that starts the line, the text inside, and any </s> that ends the line.

        White space at the ends goes, since a byte-level model would make other pieces of it.
        """
        text = self.text
        before = []
        after = []
        if self.starts_line:
            text = text.lstrip(string.whitespace)
            if text.startswith("<s>"):
                before = ["<s>"]
                text = text.removeprefix("<s>").lstrip(string.whitespace)
        if self.ends_line:
            text = text.rstrip(string.whitespace)
            if text.endswith("</s>"):
                after = ["</s>"]
                text = text.removesuffix("</s>").rstrip(string.whitespace)
        return before, text, after


class _SentencePiece:
    def __init__(self, contents: bytes) -> None:
        sentencepiece = import_extra("sentencepiece", "sentencepiece")
        self._processor = sentencepiece.SentencePieceProcessor()
        with _errors_as_damage(_SENTENCEPIECE_NAME):
            self._processor.load_from_serialized_proto(contents)
        if not _has_normalizer(contents):
            raise DataError("the SentencePiece model is cut short")
        self._contents = contents
        self._version: str = sentencepiece.__version__

    def split(self, texts: list[str], threads: int) -> list[list[str]]:
        with _errors_as_damage(_SENTENCEPIECE_NAME):
            if threads == 1 or len(texts) == 1:  # A batch would start a thread.
                return [self._processor.encode(text, out_type=str) for text in texts]
            return list(self._processor.encode(texts, out_type=str, num_threads=threads))

    def split_cached(self, texts: list[str]) -> CachedPieces | None:
        if not self._word_splitter or any(SPACE_MARK in text for text in texts):
            return None
        with _errors_as_damage(_SENTENCEPIECE_NAME):
            return self._word_splitter.split(texts)

    def join(self, pieces: list[str]) -> str:
        return str(self._processor.decode_pieces(pieces)) if pieces else ""

    @cached_property
    def _word_splitter(self) -> WordSplitter | None:
        return WordSplitter.of(self._contents, self._processor, self._version)


def _has_normalizer(contents: bytes) -> bool:
    """It comes last. The library accepts a file that stops before it, and then splits wrongly."""
    at = 0
    while at < len(contents) and contents[at] in (_PIECE_TAG, _TRAINER_TAG):
        size, at = varint_at(contents, at + 1)
        at += size
    return at < len(contents) and contents[at] == _NORMALIZER_TAG


class HuggingFaceModel:
    def __init__(self, contents: bytes) -> None:
        tokenizers = import_extra("tokenizers", "tokenizers")
        with _errors_as_damage(_HUGGING_FACE_NAME):
            description = json.loads(contents)
        if not isinstance(description, dict) or not isinstance(description.get("model"), dict):
            raise DataError(f"this JSON has no model, so it is not a {_HUGGING_FACE_NAME}")
        _check_format_version(description, tokenizers.__version__)
        _check_ids(description)
        description["padding"] = None
        description["truncation"] = None
        if description["model"].get("dropout"):
            description["model"]["dropout"] = None  # It would split at random.
        with _errors_as_damage(_HUGGING_FACE_NAME):
            tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
            if hasattr(tokenizer, "compile"):  # From version 1.0 on.
                tokenizer = tokenizer.compile()
            self._ids: dict[str, int] = tokenizer.get_vocab()
        self._tokenizer = tokenizer
        self.pieces = {number: piece for piece, number in self._ids.items()}

    def split(self, texts: list[str], threads: int) -> list[list[str]]:
        lists = self._id_lists(texts, threads)
        with _errors_as_damage(_HUGGING_FACE_NAME):
            return [list(map(self.pieces.__getitem__, ids)) for ids in lists]

    def split_cached(self, texts: list[str]) -> None:
        return None

    def ids_of(self, texts: Sequence[str], threads: int) -> Ragged:
        """The library's own ids, of each text exactly as it is."""
        lists = self._id_lists(texts, threads)
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        ids = np.fromiter(itertools.chain.from_iterable(lists), np.int32, lengths.sum())
        return Ragged.from_lengths(ids, lengths)

    def _id_lists(self, texts: Sequence[str], threads: int) -> list[list[int]]:
        """Given more than one thread, the library uses its own pool, of one for each core."""
        tokenizer = self._tokenizer
        with _errors_as_damage(_HUGGING_FACE_NAME):
            if threads == 1 or len(texts) == 1:
                return [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
            return [text.ids for text in tokenizer.encode_batch(texts, add_special_tokens=False)]

    def join(self, pieces: list[str]) -> str:
        """What is not one of the pieces, such as a language model's <unk>, stands as a word."""
        text = ""
        for are_known, group in itertools.groupby(pieces, self._ids.__contains__):
            if are_known:
                ids = [self._ids[piece] for piece in group]
                part = self._tokenizer.decode(ids, skip_special_tokens=False)
            else:
                part = " ".join(group)
            needs_space = text and not text[-1].isspace() and not part[:1].isspace()
            text += " " + part if needs_space else part
        return text


def _check_format_version(description: dict[str, Any], library_version: str) -> None:
    """An earlier library's own error would make a sound file look damaged."""
    if description.get("version") == "2.0" and library_version.startswith("0."):
        raise MissingExtraError(
            f"this {_HUGGING_FACE_NAME} has format version 2.0, which tokenizers {library_version} "
            "cannot read; pip install 'tokenizers>=1'"
        )


def _check_ids(description: dict[str, Any]) -> None:
    """The library makes tables as long as the largest id, so a wild one would exhaust memory."""
    vocabulary = description["model"].get("vocab")
    with _errors_as_damage(_HUGGING_FACE_NAME):
        ids = [token["id"] for token in description.get("added_tokens") or []]
        ids += vocabulary.values() if isinstance(vocabulary, dict) else range(len(vocabulary or []))
        if (largest := max(ids, default=0)) > len(ids) + _MOST_UNUSED_IDS:
            raise ValueError(f"it has {len(ids):,} pieces, and one has the id {largest:,}")


@contextlib.contextmanager
def _errors_as_damage(what: str) -> Iterator[None]:
    """The libraries have no error classes, and a panic in Rust is not even an `Exception`."""
    try:
        yield
    except (KeyboardInterrupt, MemoryError, SystemExit):
        raise
    except BaseException as error:
        raise DataError(f"the {what} is damaged ({' '.join(str(error).split()):.200})") from None
