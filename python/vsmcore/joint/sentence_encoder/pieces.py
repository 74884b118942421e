"""From text to the ids of a Hugging Face tokeniser, as static models were trained on them."""

import json
from collections.abc import Iterator, Sequence

from vsmcore._errors import DataError
from vsmcore.backend.parallel import slices_of
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Keys
from vsmcore.text.reading import TextData
from vsmcore.text.subword_models import HuggingFaceModel
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.word_index import OpenLines, WordIndex, are_strings

_TEXTS_PER_BLOCK = 4096


class PieceIndex(WordIndex):
    """The keys are all the tokeniser's pieces, in order of id. The id `ignored` is left out."""

    def __init__(self, keys: Keys, ignored: int | None) -> None:
        super().__init__(keys, len(keys))
        self._ignored = ignored

    def open_blocks(
        self, data: TextData, first_unseen: int, options: FileOptions | None, threads: int
    ) -> Iterator[OpenLines]:
        if are_strings(data):
            parts = slices_of(len(data), _TEXTS_PER_BLOCK)
            blocks: Iterator[OpenLines] = (self._of_strings(data[part], threads) for part in parts)
        else:
            blocks = super().open_blocks(data, first_unseen, options, threads)
        for lines, unseen in blocks:
            is_kept = lines.ids != self._ignored
            yield OpenLines(lines if is_kept.all() else lines.where(is_kept), unseen)

    def _of_strings(self, texts: Sequence[str], threads: int) -> OpenLines:
        tokenizer = self.tokenizer
        try:
            "".join(texts).encode()
        except UnicodeEncodeError:
            raise DataError("a text holds a lone surrogate") from None
        if tokenizer.lowercase or tokenizer.normalize:
            texts = list(map(tokenizer._lowered_and_normalized, texts))
        return OpenLines(_library_of(tokenizer).ids_of(texts, threads), None)


def pieces_of(tokenizer: Tokenizer) -> Keys:
    by_id = _library_of(tokenizer).pieces
    if max(by_id, default=0) != len(by_id) - 1:
        raise DataError("the tokeniser's ids have gaps, so they cannot be the rows of a table")
    return Keys.of([by_id[number] for number in range(len(by_id))], tokenizer)


def unknown_piece(pieces: Keys) -> int | None:
    """The id that the tokeniser gives to what it cannot spell, if it has one."""
    assert pieces.tokenizer._model_file
    model = json.loads(pieces.tokenizer._model_file.contents)["model"]
    unknown: int | None = model.get("unk_id", pieces.rows.get(model.get("unk_token")))
    return unknown


def _library_of(tokenizer: Tokenizer) -> HuggingFaceModel:
    library = tokenizer._subword_model
    assert isinstance(library, HuggingFaceModel)
    return library
