"""Doc2Vec."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._model import Model, history_summary
from vsmcore._protocols import Encoder, is_one_text
from vsmcore._ragged import Ragged
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.file_options import FileOptions, Reading, warn_if_file_was_meant
from vsmcore.text.keys import Keys
from vsmcore.text.reading import TextData
from vsmcore.text.settings import TokenizerSettings
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained, pretrained_rows
from vsmcore.words.base import Word2VecBase
from vsmcore.words.doc2vec.documents import TagColumns, is_tagged, read_documents, without_tags
from vsmcore.words.doc2vec.fitted import FittedDoc2Vec, fitted_in
from vsmcore.words.doc2vec.settings import Doc2VecSettings
from vsmcore.words.doc2vec.spec import (
    concatenated_rows,
    spec_without_tags,
    tags_without_words,
    with_tags,
)
from vsmcore.words.fitted import Word2VecState
from vsmcore.words.start import InputRows, random_weights, take_pretrained, with_vocabulary

if TYPE_CHECKING:
    from typing_extensions import Unpack

_USUAL_MIN_COUNT = 2  # Rare words say much about a document.
_FEWEST_INFERENCE_EPOCHS = 5


class Doc2Vec(Doc2VecSettings, TokenizerSettings, Word2VecBase[FittedDoc2Vec], Encoder):
    """A vector for each document, trained to predict its words (Le and Mikolov 2014).

    A seed fixes every bit on one CPU thread, or on any number if `deterministic`.
    """

    _kind = "doc2vec"
    _may_change_on_resume = (*Model._may_change_on_resume, "inference_epochs")

    def fit(
        self,
        documents: TextData,
        y: object = None,
        *,
        tags: Iterable[Any] | None = None,
        tag_columns: TagColumns | None = None,
        vectors: Vectors | PathLike | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "Doc2Vec":
        """Trains afresh on a `Corpus`, a file with a document on each line or row, or an iterable.

        `tags` has a tag or a list of tags for each document, and each distinct tag gets a vector.
        In a table, `tag_columns` hold them, and gensim's `TaggedDocument` brings its own. Without
        any, a document's tag is its number, from 0. `y` is for a scikit-learn `Pipeline`, and is
        not used. The other arguments are as for `Word2Vec.fit`.
        """
        if y is not None:
            warnings.warn("the second argument is not used; give tags as tags=", stacklevel=2)
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        options = FileOptions().set_params(**reading)
        if vectors is not None and not self._has_word_vectors:
            raise SettingError("with train_words=False, dbow makes no use of word vectors")
        pretrained = None if vectors is None else as_pretrained(vectors, self.dim)
        text, found = read_documents(
            documents, tags, tag_columns, self._make_tokenizer(), options, self.threads, progress
        )
        corpus = with_vocabulary(text, self.min_count, self.max_vocabulary, _USUAL_MIN_COUNT)
        vocabulary = corpus.vocabulary
        state = Word2VecState(f"{corpus._fingerprint()} {found.fingerprint()}")
        if (fitted := self._resumed(supervisor, state)) is None:
            n_concatenated = concatenated_rows(self, found.of_documents)
            fitted = self._untrained(vocabulary, found.keys, n_concatenated, state)
            # Their random start would put them near documents that they have nothing to do with.
            unused = tags_without_words(corpus, found.of_documents, len(found.keys))
            fitted.tables().input[len(vocabulary) + unused] = 0
            if pretrained is not None:
                rows = pretrained_rows(pretrained, vocabulary)
                take_pretrained(fitted.tables(), fitted.input_rows, rows)
        self._train(supervisor, fitted, corpus, vocabulary.counts, found.of_documents)
        return self

    def encode(self, texts: TextData, **reading: "Unpack[Reading]") -> NDArray[np.float32]:
        """Infers a vector for a string, or a matrix for many documents, on the CPU.

        A text gets the same vector every time, whatever other texts come with it. One with no
        known word gets zeros.
        """
        warn_if_file_was_meant(texts, reading)
        fitted = self._require_fitted()
        options = FileOptions().set_params(**reading)
        is_one = is_one_text(texts) or is_tagged(texts)
        queries = without_tags([texts] if is_one else texts, [])
        documents = fitted.word_index.read(queries, options)
        # Against finished tables a vector learns faster, and would go on to fit its text's quirks.
        usual_epochs = max(fitted.settings["epochs"] // 2, _FEWEST_INFERENCE_EPOCHS)
        epochs = self.inference_epochs or usual_epochs
        vectors = fitted.inference().vectors(documents, epochs, self.threads)
        return vectors[0] if is_one else vectors

    def fit_transform(
        self, texts: Any, labels: Iterable[Any] | None = None, **options: Any
    ) -> NDArray[np.float32]:
        """For a scikit-learn `Pipeline`. The labels are not used as tags."""
        texts = list(texts) if isinstance(texts, Iterator) else texts
        return self.fit(texts, **options)._transform_fitted_on(texts, options)

    @property
    def document_vectors(self) -> Vectors:
        """The vector of each tag, in the order in which the tags first occurred."""
        return self._require_fitted().document_vectors()

    def _covers(self, text: Any) -> bool:
        index = self._require_fitted().word_index
        return index.unknown not in index.read([text]).ids

    def _untrained(
        self, vocabulary: Vocabulary, tags: Keys, n_concatenated: int, state: Word2VecState
    ) -> FittedDoc2Vec:
        rows = InputRows.of(vocabulary, None)
        seed = state.seed_from(self.seed)
        n_more_inputs = len(tags) + self._concatenates
        tables = random_weights(self._as_word2vec(), rows, seed, n_more_inputs, n_concatenated)
        return FittedDoc2Vec(
            self.get_params(), rows, state, lambda: tables, tags=tags, n_concatenated=n_concatenated
        )

    def _train(
        self,
        supervisor: Supervisor,
        fitted: FittedDoc2Vec,
        corpus: Corpus,
        counts: NDArray[np.int64],
        tags: Ragged,
        is_frozen: NDArray[np.bool_] | None = None,
    ) -> None:
        """`tags` has rows of `fitted.tags` for each sentence, and `is_frozen` is for the words."""
        n_tokens = corpus.n_tokens
        spec = spec_without_tags(self, fitted.input_rows, counts, n_tokens, fitted.n_concatenated)
        spec = replace(with_tags(spec, corpus, tags, len(fitted.tags)), frozen=is_frozen)
        self._run(supervisor, fitted, corpus, spec)

    def _check_settings(self) -> None:
        if self.architecture == "dbow" and self.combine != "mean":
            raise SettingError(f"combine={self.combine!r} is for architecture='dm'")
        super()._check_settings()

    def _contents(self) -> _storage.Contents:
        records, arrays = super()._contents()
        settings = self._require_fitted().settings | {"inference_epochs": self.inference_epochs}
        return {**records, "settings": settings}, arrays

    def _restore(self, stored: _storage.Stored) -> FittedDoc2Vec:
        return fitted_in(stored, self)

    def _summary(self) -> dict[str, object]:
        fitted = self._require_fitted()
        sizes = {
            "n_words": len(self.vocabulary),
            "n_tags": len(fitted.tags),
            "dim": fitted.settings["dim"],
        }
        return sizes | history_summary(self.history)
