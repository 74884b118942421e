"""gensim's ways of giving a corpus."""

import itertools
import os
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import slices_of
from vsmcore.text import Corpus, sources
from vsmcore.text.file_options import FileOptions
from vsmcore.text.tokenizer import Tokenizer


class LineSentence:
    """The words of each line of a file. Training reads such a file natively, on all threads."""

    def __init__(
        self,
        source: PathLike | IO[Any],
        max_sentence_length: int = 10000,
        limit: int | None = None,
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        for words in map(Tokenizer().tokenize, itertools.islice(self._lines(), self.limit)):
            yield from (words[part] for part in slices_of(len(words), self.max_sentence_length))

    def _lines(self) -> Iterator[str]:
        if isinstance(self.source, str | os.PathLike):
            for block in sources.read_lines(self.source, FileOptions(format="lines")):
                yield from block.removesuffix("\n").split("\n")
        else:
            self.source.seek(0)
            yield from (line if isinstance(line, str) else line.decode() for line in self.source)


def corpus_of(sentences: Any, corpus_file: PathLike | None) -> Corpus:
    if (sentences is None) == (corpus_file is None):
        raise SettingError("give either corpus_iterable or corpus_file")
    if corpus_file is not None:
        return Corpus.from_text(corpus_file, progress=False)
    is_whole_file = isinstance(sentences, LineSentence) and sentences.limit is None
    if is_whole_file and isinstance(sentences.source, str | os.PathLike):
        return _cut(
            Corpus.from_text(sentences.source, progress=False), sentences.max_sentence_length
        )
    return Corpus.from_tokens(sentences)


def _cut(corpus: Corpus, longest: int) -> Corpus:
    """With the sentences that iterating would give: none blank, and none too long."""
    offsets = corpus.offsets
    long = np.flatnonzero(np.diff(offsets) > longest)
    cuts = [np.arange(offsets[line], offsets[line + 1], longest) for line in long]
    text = Ragged(corpus.ids, np.unique(np.concatenate([offsets, *cuts])))
    return Corpus(text, corpus.vocabulary)
