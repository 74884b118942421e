"""gensim's ways of giving a corpus. Training reads the files of most of them natively."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np

from vsmcore import _files
from vsmcore._decoding import decode_blocks
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import slices_of
from vsmcore.compat.gensim.embeddings.errors import TokenTypeError
from vsmcore.text import Corpus, sources
from vsmcore.text.encoding import encode_sentences
from vsmcore.text.file_options import FileOptions
from vsmcore.text.tokenizer import Tokenizer

MAX_WORDS_IN_BATCH = 10000

_WHITE_SPACE = " \t\n\v\f\r"


class LineSentence:
    """The words of each line of a file. Training reads such a file natively, on all threads."""

    def __init__(
        self,
        source: PathLike | IO[Any],
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        for words in itertools.islice(words_of_lines(self.source), self.limit):
            yield from (words[part] for part in slices_of(len(words), self.max_sentence_length))


class PathLineSentences:
    """As `LineSentence`, for each file of a folder in order of name. `limit` is for each file."""

    def __init__(
        self,
        source: PathLike,
        max_sentence_length: int = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        self.source = source
        self.max_sentence_length = max_sentence_length
        self.limit = limit
        if not os.path.exists(source):
            raise DataError(f"{source} is neither a file nor a folder")
        self.input_files = files_in(source) if os.path.isdir(source) else [os.fspath(source)]

    def __iter__(self) -> Iterator[list[str]]:
        for path in self.input_files:
            yield from LineSentence(path, self.max_sentence_length, self.limit)


class Text8Corpus:
    """A file's words, whatever its lines, in sentences of `max_sentence_length`."""

    def __init__(self, fname: PathLike, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        self.fname = fname
        self.max_sentence_length = max_sentence_length

    def __iter__(self) -> Iterator[list[str]]:
        words = itertools.chain.from_iterable(self._blocks())
        while sentence := list(itertools.islice(words, self.max_sentence_length)):
            yield sentence

    def _blocks(self) -> Iterator[list[str]]:
        """Such a file may be one long line, so it is not read by lines."""
        tokenizer = Tokenizer()
        rest = ""
        for block in decode_blocks(_files.read_blocks(self.fname), self.fname, "utf-8"):
            text = rest + block
            end = max(map(text.rfind, _WHITE_SPACE)) + 1
            rest = text[end:]
            yield tokenizer.tokenize(text[:end].replace("\n", " "))
        yield tokenizer.tokenize(rest)


class BrownCorpus:
    """The Brown corpus as NLTK has it. Each token is a word in lower case, a slash and its tag."""

    def __init__(self, dirname: PathLike) -> None:
        self.dirname = dirname

    def __iter__(self) -> Iterator[list[str]]:
        return (words for _, words in brown_sentences(self.dirname))


def brown_sentences(folder: PathLike) -> Iterator[tuple[str, list[str]]]:
    """Each with a name made of its file's and its line's number. Punctuation is left out."""
    for path in files_in(folder):
        for number, tokens in enumerate(words_of_lines(path)):
            pairs = [token.split("/") for token in tokens if token.count("/") == 1]
            words = [f"{word.lower()}/{tag[:2]}" for word, tag in pairs if tag[:2].isalpha()]
            if words:
                yield f"{path}_SENT_{number}", words


def files_in(folder: PathLike) -> list[str]:
    with _files.file_errors("read", folder):
        paths = sorted(os.path.join(folder, name) for name in os.listdir(folder))
    return list(filter(os.path.isfile, paths))


def words_of_lines(source: PathLike | IO[Any]) -> Iterator[list[str]]:
    return map(Tokenizer().tokenize, _lines(source))


def _lines(source: PathLike | IO[Any]) -> Iterator[str]:
    if isinstance(source, str | os.PathLike):
        for block in sources.read_lines(source, FileOptions(format="lines")):
            yield from block.removesuffix("\n").split("\n")
    else:
        source.seek(0)
        yield from (line if isinstance(line, str) else line.decode() for line in source)


def require_one_source(iterable: object, corpus_file: object) -> None:
    if (iterable is None) == (corpus_file is None):
        raise SettingError("give either corpus_iterable or corpus_file")


def reads_as(iterable: object, kind: type[Iterable[Any]]) -> bool:
    """A subclass that iterates in a way of its own does not."""
    return getattr(type(iterable), "__iter__", None) is kind.__iter__


def corpus_of(sentences: Any, corpus_file: PathLike | None) -> Corpus:
    require_one_source(sentences, corpus_file)
    if corpus_file is not None:
        return corpus_of_files(corpus_file)
    if isinstance(sentences, Corpus):
        return Corpus(*sentences._encoded)
    if reads_as(sentences, Text8Corpus):
        corpus = corpus_of_files(sentences.fname)
        whole = Ragged(corpus.ids, np.array([0, corpus.n_tokens]))
        return _cut(Corpus(whole, corpus.vocabulary), sentences.max_sentence_length)
    if files := _whole_files_of(sentences):
        return _cut(corpus_of_files(files), sentences.max_sentence_length)
    return corpus_of_tokens(sentences)


def corpus_of_tokens(sentences: Iterable[Any]) -> Corpus:
    try:
        return Corpus(*encode_sentences(sentences, Tokenizer(), None))
    except DataError as error:
        raise TokenTypeError(*error.args) from None


def corpus_of_files(files: PathLike | list[PathLike]) -> Corpus:
    return Corpus._of_files(files, Tokenizer(), FileOptions(format="lines"), None, progress=False)


def _whole_files_of(sentences: Any) -> list[PathLike]:
    if reads_as(sentences, PathLineSentences) and sentences.limit is None:
        return list(sentences.input_files)
    is_whole = reads_as(sentences, LineSentence) and sentences.limit is None
    if is_whole and isinstance(sentences.source, str | os.PathLike):
        return [sentences.source]
    return []


def _cut(corpus: Corpus, longest: int) -> Corpus:
    """With the sentences that iterating would give: none blank, and none too long."""
    offsets = corpus.offsets
    long = np.flatnonzero(np.diff(offsets) > longest)
    cuts = [np.arange(offsets[line], offsets[line + 1], longest) for line in long]
    text = Ragged(corpus.ids, np.unique(np.concatenate([offsets, *cuts])))
    return Corpus(text, corpus.vocabulary)
