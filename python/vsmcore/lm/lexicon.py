"""The words that a language model predicts: its vocabulary, the end of a sentence, and the rest."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import WordIds
from vsmcore._errors import DataError, SettingError
from vsmcore._ragged import Ragged
from vsmcore.text import Corpus, Tokenizer, Vocabulary
from vsmcore.text.characters import SPACE, spelled
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import Key, Keys
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.retokenizing import without_markers
from vsmcore.text.streams import TokenStream, TrainingText
from vsmcore.text.word_index import WordIndex, word_ids_of

START, END, UNKNOWN = RESERVED = "<s>", "</s>", "<unk>"
# That of <s>, but not that of <details>. A pattern that starts with a plain character is quickest.
_END_OF_MARKER = re.compile("> (?<= [sS]> ) (?<! [A-Za-z].. )", re.VERBOSE)
_END_OF_MARKER_IN_BYTES = re.compile(_END_OF_MARKER.pattern.encode(), re.VERBOSE)


def as_sentences(corpus: Corpus, characters: bool = False) -> Corpus:
    """The tokens that a language model predicts, in training and in scoring."""
    corpus = without_markers(corpus, START, END)
    return spelled(corpus) if characters else corpus


def with_markers(words: Iterable[str]) -> WordIds:
    """The ids of `words` in order, and then of </s>, <unk> and <s>."""
    keys = Keys.of([*words, END, UNKNOWN, START], Tokenizer())
    try:
        return word_ids_of(keys)
    except ValueError:
        raise DataError("the model's file is damaged: a word is there twice") from None


class Lexicon(WordIndex):
    """Ids are the vocabulary's, then `end`, then `unknown`.

    Only a line's end ends a sentence. `<s>` and `</s>` around a line are dropped, and elsewhere
    they are the unknown word, as `<unk>` is. With `characters`, text is spelled out first.
    """

    def __init__(self, vocabulary: Vocabulary, characters: bool = False) -> None:
        super().__init__(vocabulary._keys, len(vocabulary) + 1)
        self.vocabulary = vocabulary
        self.characters = characters
        self.end = len(vocabulary)

    @classmethod
    def of(cls, words: Vocabulary) -> "Lexicon":
        rows = [row for row, key in enumerate(words.keys) if key not in RESERVED]
        if not rows:
            raise DataError("the text has no words but <s>, </s> and <unk>; lower min_count")
        if len(rows) == len(words):
            return cls(words)
        keys = Keys.of([words.keys[row] for row in rows], words._keys.tokenizer)
        return cls(Vocabulary(keys, words.counts[rows]))

    def __len__(self) -> int:
        return len(self.vocabulary) + 2

    def key_of(self, word: int) -> Any:
        if word >= self.end:
            return END if word == self.end else UNKNOWN
        return self.vocabulary.keys[word]

    def ids_with_markers(self) -> WordIds:
        """The ids of the words as text, and then of </s>, <unk> and <s>."""
        return with_markers(map(str, self.vocabulary.keys))

    def training_text(self, sentences: Corpus) -> TrainingText:
        return TrainingText(sentences._text, self.ids_of(sentences._all_words), self.end)

    def streams_in(
        self, data: TextData, keep_blank: bool, options: FileOptions | None = None
    ) -> Iterator[TokenStream]:
        return self.streams_of(self.blocks(data, options), keep_blank)

    def streams_of(self, blocks: Iterable[Ragged], keep_blank: bool) -> Iterator[TokenStream]:
        """Without `keep_blank` it is running text, in which a blank line ends a document."""
        last_was_blank = True
        for block in filter(len, blocks):
            if keep_blank:
                yield TokenStream.of(block, self.end)
                continue
            is_blank = block.lengths == 0
            follows_blank = np.concatenate([[last_was_blank], is_blank[:-1]])
            last_was_blank = bool(is_blank[-1])
            if not is_blank.all():
                stream = TokenStream.of(block.without_empty(), self.end)
                yield stream.in_documents(np.flatnonzero(follows_blank[~is_blank]))

    def prefix_of(self, context: str | Iterable[Key]) -> NDArray[np.int32]:
        """The ids of the start of one sentence."""
        try:
            ids: NDArray[np.int32] = self.read(as_corpus([context], self.tokenizer, threads=1)).ids
        except DataError as error:
            raise SettingError(f"expected the start of one sentence; {error}") from None
        if self.characters and len(ids) and isinstance(context, str) and context[-1].isspace():
            return np.append(ids, np.int32(self.id_of(SPACE)))
        return ids

    def continued(self, prompt: Any, words: list[int]) -> Any:
        """The prompt and then the words: a string if the prompt and the keys are."""
        is_text = isinstance(prompt, str)
        new = [self.key_of(word) for word in words]
        if self.characters:
            start = prompt if is_text else " ".join(prompt)
            text = start + "".join(" " if key == SPACE else key for key in new)
            return text if is_text else text.split()
        tokens: list[Any] = [*(self.tokenizer.tokenize(prompt) if is_text else prompt), *new]
        if self.keys.are_integers:
            return [token if self.id_of(token) == self.unknown else int(token) for token in tokens]
        return self.tokenizer.detokenize(tokens) if is_text else tokens

    def counts_in(self, corpus: Corpus, n_predictions: int) -> NDArray[np.int64]:
        """Of every id, in the corpus that it was made from. The unknown word gets at least 1."""
        known = self.vocabulary.counts
        n_ends = n_predictions - corpus.n_tokens
        n_unknown = max(corpus.n_tokens - int(known.sum()), 1)
        return np.concatenate([known, [n_ends, n_unknown]])

    def _prepared(self, corpus: Corpus) -> Corpus:
        return as_sentences(corpus, self.characters)

    def _can_look_up_natively(self, lines: str | bytes) -> bool:
        if isinstance(lines, bytes):
            may_have_markers = b">" in lines and bool(_END_OF_MARKER_IN_BYTES.search(lines))
        else:
            may_have_markers = ">" in lines and bool(_END_OF_MARKER.search(lines))
        return not (self.characters or may_have_markers) and super()._can_look_up_natively(lines)
