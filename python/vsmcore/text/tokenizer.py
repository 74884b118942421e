"""Splitting text into tokens, for counting, training and queries alike."""

import dataclasses
import functools
import itertools
import os
import typing
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from vsmcore import _files
from vsmcore._caching import cached_property
from vsmcore._cpu import Splitter
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore._settings import checked_as
from vsmcore._storage import Attachment
from vsmcore.text import subword_models
from vsmcore.text.normalization import NormalForm, normalized
from vsmcore.text.piece_cache import CachedPieces
from vsmcore.text.spacing import joined_words
from vsmcore.text.subword_models import LinePart, SubwordFormat, SubwordModel

Mode = Literal["whitespace", "punctuation", "words"]
Pairs = tuple[tuple[str, str], ...]

MODES: tuple[Mode, ...] = typing.get_args(Mode)
PHRASE_DELIMITER = "_"
_LAST_SYMBOL_PLANE_END = 0x20000
# The lower case of sigma depends on where its token ends. That of the others is an ASCII letter.
_LOWERED_AFTER_SPLITTING = "\N{GREEK CAPITAL LETTER SIGMA}İ\N{KELVIN SIGN}"


@dataclasses.dataclass(frozen=True)
class TokenizerRecord:
    """A tokeniser in a .vsm file. Format version 1 has `split_punctuation` in place of `mode`."""

    mode: Literal[Mode, SubwordFormat] | None = None
    lowercase: bool = False
    split_punctuation: bool = False
    phrases: tuple[Pairs, ...] = ()  # The pairs that each pass joins.
    normalize: NormalForm | None = None
    model: Attachment | None = None  # The file that `Tokenizer.load` read.


class Tokenizer:
    """Splits text into tokens. A model saves its tokeniser, and applies it to queries.

    `mode="whitespace"` splits at ASCII white space. `"punctuation"` also makes each punctuation
    mark and symbol a token. `"words"` splits punctuation off, but keeps contractions, numbers,
    hashtags, mentions, URLs, e-mail addresses and emoji whole, and splits scripts that have no
    spaces into characters.

    `normalize` puts text in one of Unicode's normal forms before it is split: `"nfc"`, `"nfd"`,
    `"nfkc"` or `"nfkd"`.
    """

    _record_type = TokenizerRecord

    def __init__(
        self,
        mode: Mode = "whitespace",
        *,
        lowercase: bool = False,
        normalize: NormalForm | None = None,
    ) -> None:
        self._mode: Mode | SubwordFormat = checked_as("mode", mode, Mode)
        self._lowercase: bool = checked_as("lowercase", lowercase, bool)
        self._normalize: NormalForm | None = None
        if normalize is not None:
            self._normalize = checked_as("normalize", normalize, NormalForm)
        self._phrases: tuple[Pairs, ...] = ()
        self._model_file: Attachment | None = None

    @classmethod
    def load(
        cls, path: PathLike, *, lowercase: bool = False, normalize: NormalForm | None = None
    ) -> "Tokenizer":
        """Opens a SentencePiece model, a Hugging Face `tokenizer.json`, or a folder with either.

        `lowercase` and `normalize` are applied before the loaded model sees the text.
        """
        if not isinstance(path, str | os.PathLike):
            raise SettingError(f"path must name a file or a folder, not {path!r:.60}")
        tokenizer = cls(lowercase=lowercase, normalize=normalize)
        tokenizer._mode, contents = subword_models.read_model(subword_models.find_model(path))
        tokenizer._model_file = Attachment(contents)
        return tokenizer

    @property
    def mode(self) -> Mode | SubwordFormat:
        """The mode. A loaded tokeniser has `"sentencepiece"` or `"huggingface"`."""
        return self._mode

    @property
    def lowercase(self) -> bool:
        """Whether text is put in lower case."""
        return self._lowercase

    @property
    def normalize(self) -> NormalForm | None:
        """The normal form that text is put in, if any."""
        return self._normalize

    def tokenize(self, text: str) -> list[str]:
        """The tokens of one sentence. A line break inside it counts as a space."""
        if not isinstance(text, str):
            raise SettingError(f"text must be a string, not {type(text).__name__}")
        try:
            tokens = self._split(text)
        except UnicodeEncodeError:
            raise DataError("the text holds a lone surrogate") from None
        if self._folds:
            tokens = list(map(self._fold, tokens))
        for followers in self._followers:
            tokens = _with_pairs_joined(tokens, followers)
        return tokens

    def detokenize(self, tokens: Iterable[str]) -> str:
        """Joins tokens into text. The whitespace and punctuation modes join them with spaces."""
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise SettingError(f"tokens must be a list of strings, not {tokens!r:.60}")
        tokens = list(tokens)
        for token in tokens:
            if not isinstance(token, str):
                raise SettingError(f"tokens must be strings, not {token!r:.60}")
        if self._is_subword:
            return self._subword_model.join(list(self._without_phrases(tokens)))
        if self._mode == "words":
            return joined_words(tokens, self._splitter.split)
        return " ".join(tokens)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tokenizer) and self._to_record() == other._to_record()

    def __hash__(self) -> int:
        return hash((self._mode, self._lowercase, self._normalize))

    def __repr__(self) -> str:
        options = ", lowercase=True" if self._lowercase else ""
        if self._normalize:
            options += f", normalize={self._normalize!r}"
        if self._model_file:
            size = len(self._model_file.contents)
            return f"Tokenizer.load(<{self._mode} model of {size:,} bytes>{options})"
        return f"Tokenizer(mode={self._mode!r}{options})"

    def __reduce__(self) -> tuple[Callable[..., "Tokenizer"], tuple[TokenizerRecord]]:
        return self._from_record, (self._to_record(),)

    def _split(self, sentence: str) -> list[str]:
        """The tokens, before they are folded and joined into phrases."""
        line = as_line(sentence)
        if self._is_subword:
            texts = list(subword_models.parts_of(line))
            parts = [LinePart(text, n == 0, n == len(texts) - 1) for n, text in enumerate(texts)]
            return list(itertools.chain.from_iterable(self._pieces_of(parts, threads=1)))
        return self._splitter.split(self._normalized(line))

    def _pieces_of(self, parts: list[LinePart], threads: int) -> list[list[str]]:
        """For a subword tokeniser. Markers around a line stay whole, as in the other modes."""
        trimmed = [part.trimmed() for part in parts]
        texts = [text for _, text, _ in trimmed]
        for text in texts:
            text.encode()  # The libraries do not name a lone surrogate as the cause.
        if self._lowercase or self._normalize:
            texts = list(map(self._lowered_and_normalized, texts))
        pairs = zip(trimmed, self._subword_model.split(texts, threads), strict=True)
        return [before + pieces + after for (before, _, after), pieces in pairs]

    def _cached_pieces(self, lines: str) -> CachedPieces | None:
        """The final tokens of lines that each end in LF, if a cache of words can give them."""
        if self._mode != "sentencepiece" or self._phrases:
            return None
        if ">" in lines and ("<s>" in lines or "</s>" in lines):
            return None
        texts = lines.split("\n")[:-1]
        if "\ufeff" in lines:
            texts = list(map(as_line, texts))
        parts, first_parts = subword_models.trimmed_parts(texts)
        if self._lowercase or self._normalize:
            parts = list(map(self._lowered_and_normalized, parts))
        found = self._subword_model.split_cached(parts)
        if found is None or len(parts) == len(texts):
            return found
        return found._replace(ids=Ragged(found.ids.ids, found.ids.offsets[first_parts]))

    def _normalized(self, text: str) -> str:
        return normalized(self._normalize, text) if self._normalize else text

    def _lowered_and_normalized(self, text: str) -> str:
        """Each can undo the other: NFKC makes capitals, and only a small j has a composed caron."""
        if not self._normalize:
            return text.lower() if self._lowercase else text
        text = normalized(self._normalize, text)
        return normalized(self._normalize, text.lower()) if self._lowercase else text

    @property
    def _folds(self) -> bool:
        """Whether `_fold` changes any token. It leaves pieces alone, since Ġ is not a capital."""
        return (self._lowercase or self._normalize is not None) and not self._is_subword

    @property
    def _only_splits(self) -> bool:
        """Whether `_splitter` gives the final tokens."""
        return not (self._is_subword or self._phrases or self._folds)

    def _fold(self, token: str) -> str:
        """The form that a token which is split already has in a vocabulary."""
        return token if self._model_file else self._lowered_and_normalized(token)

    def _folded_lines(self, lines: str) -> str | None:
        """Text that `_splitter` splits straight into the final tokens, if there is such a text."""
        if self._is_subword or self._phrases:
            return None
        lines = self._normalized(lines)
        if not self._lowercase:
            return lines
        if self._mode != "whitespace" and any(
            letter in lines for letter in _LOWERED_AFTER_SPLITTING
        ):
            return None
        return self._normalized(lines.lower())

    def _with_phrases(self, phrases: tuple[Pairs, ...]) -> "Tokenizer":
        return self._from_record(dataclasses.replace(self._to_record(), phrases=phrases))

    def _without_phrases(self, tokens: Iterable[str]) -> Iterator[str]:
        unread = list(tokens)[::-1]
        while unread:
            token = unread.pop()
            if token in self._pair_of_phrase:
                unread += reversed(self._pair_of_phrase[token])
            else:
                yield token

    @property
    def _is_subword(self) -> bool:
        """Whether a word's tokens depend on the text around it."""
        return self._model_file is not None

    @cached_property
    def _followers(self) -> list[dict[str, set[str]]]:
        """For each pass, the words that each word is joined to."""
        passes: list[dict[str, set[str]]] = [{} for _ in self._phrases]
        for followers, pairs in zip(passes, self._phrases, strict=True):
            for first, second in pairs:
                followers.setdefault(first, set()).add(second)
        return passes

    @cached_property
    def _pair_of_phrase(self) -> dict[str, tuple[str, str]]:
        return {PHRASE_DELIMITER.join(pair): pair for pairs in self._phrases for pair in pairs}

    @property
    def _splitter(self) -> Splitter:
        """It takes text that is `_normalized`. Subwords are split by `_pieces_of` instead."""
        assert not self._is_subword
        return _splitter_for(self._mode)

    @cached_property
    def _subword_model(self) -> SubwordModel:
        """Opened on first use, so that a model's vectors do not need the library."""
        assert self._model_file
        assert self._mode in ("sentencepiece", "huggingface")
        return subword_models.open_model(self._mode, self._model_file.contents)

    def _to_record(self) -> TokenizerRecord:
        return TokenizerRecord(
            mode=self._mode,
            lowercase=self._lowercase,
            phrases=self._phrases,
            normalize=self._normalize,
            model=self._model_file,
        )

    @classmethod
    def _from_record(cls, record: TokenizerRecord) -> "Tokenizer":
        tokenizer = cls(lowercase=record.lowercase, normalize=record.normalize)
        tokenizer._mode = record.mode or (
            "punctuation" if record.split_punctuation else "whitespace"
        )
        tokenizer._phrases = record.phrases
        tokenizer._model_file = record.model
        if (tokenizer._mode in MODES) == tokenizer._is_subword:
            raise ValueError("the tokeniser's mode does not go with its model")
        return tokenizer


def named_tokenizer(
    name: PathLike, lowercase: bool, normalize: NormalForm | None = None
) -> Tokenizer:
    """From the name of a mode or the path of a tokeniser's file, as a setting gives it."""
    if name in MODES:
        return Tokenizer(name, lowercase=lowercase, normalize=normalize)
    if _files.is_remote(name) or os.path.exists(_files.local_path(name)):
        return Tokenizer.load(name, lowercase=lowercase, normalize=normalize)
    raise SettingError(
        f"tokenizer must be {', '.join(map(repr, MODES))} or the path of a SentencePiece model or "
        f"a tokenizer.json, and there is no file {os.fspath(name)!r}"
    )


def as_line(sentence: str) -> str:
    """As a file would give it: with no byte-order mark, and no line break inside it or after it."""
    line = sentence.removeprefix("\ufeff").rstrip("\r\n")
    return line.replace("\r\n", " ").replace("\n", " ")


def _with_pairs_joined(tokens: list[str], followers: dict[str, set[str]]) -> list[str]:
    unread = tokens[::-1]
    joined: list[str] = []
    while unread:
        joined.append(unread.pop())
        if unread and unread[-1] in followers.get(joined[-1], ()):
            joined[-1] += PHRASE_DELIMITER + unread.pop()
    return joined


@functools.cache
def _splitter_for(mode: Mode | SubwordFormat) -> Splitter:
    if mode == "words":
        return Splitter.for_words()
    codes = range(_LAST_SYMBOL_PLANE_END if mode == "punctuation" else 0)
    return Splitter([code for code in codes if _is_mark(unicodedata.category(chr(code)))])


def _is_mark(category: str) -> bool:
    """Punctuation and symbols, less connectors: `new_york` stays whole."""
    return category[0] in "PS" and category != "Pc"
