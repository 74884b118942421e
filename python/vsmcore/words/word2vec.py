"""Word2vec (Mikolov et al. 2013)."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Model, history_summary, settings_in
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.text import Corpus, Tokenizer, Vocabulary
from vsmcore.text.file_options import FileOptions, Reading
from vsmcore.text.keys import Key
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.vectors import Vectors, fasttext
from vsmcore.vectors.pretrained import as_pretrained, pretrained_rows
from vsmcore.words.base import Word2VecBase
from vsmcore.words.fitted import FittedWord2Vec, Word2VecState
from vsmcore.words.settings import Word2VecSettings
from vsmcore.words.spec import for_whole_sequences, make_spec
from vsmcore.words.start import (
    USUAL_MIN_COUNT,
    InputRows,
    frozen_words,
    grown,
    random_weights,
    take_learned,
    take_pretrained,
    with_vocabulary,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FIXED_ONCE_FITTED = ("loss", "dim", "subwords", "buckets")


class Word2Vec(Word2VecSettings, TokenizerSettings, Word2VecBase[FittedWord2Vec]):
    """Word vectors by skip-gram or CBOW.

    A seed fixes every bit on one CPU thread, or on any number if `deterministic`.
    """

    _kind = "word2vec"

    def fit(
        self,
        data: TextData,
        *,
        vectors: Vectors | PathLike | None = None,
        frozen: Iterable[Key] = (),
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "Word2Vec":
        """Trains afresh on a `Corpus`, a file, or any iterable of sentences.

        A file is read by `column`, `encoding` and `format`, as in `Corpus.from_text`.
        Words that `vectors` has start from there, and those in `frozen` stay there.
        Each callback is called as `callback(model, epoch)` after every epoch, and may raise
        StopIteration to end training. `checkpoint` is written after every epoch, every ten
        minutes, and on Ctrl-C or SIGTERM. With `resume`, training goes on from it if it exists.
        """
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        options = FileOptions().set_params(**reading)
        pretrained = None if vectors is None else as_pretrained(vectors, self.dim)
        text = as_corpus(
            data, self._make_tokenizer(), options, threads=self.threads, progress=progress
        )
        corpus = self._limited(text)
        rows = InputRows.of(corpus.vocabulary, self._hashing)
        is_frozen = frozen_words(frozen, rows, None if pretrained is None else pretrained._keys)
        state = Word2VecState(corpus._fingerprint())
        fitted = self._resumed(supervisor, state) or self._untrained(rows, state, pretrained)
        self._train(supervisor, fitted, corpus, corpus.vocabulary.counts, is_frozen)
        return self

    def update(
        self,
        data: TextData,
        *,
        frozen: Iterable[Key] = (),
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "Word2Vec":
        """Trains a fitted model further, for `epochs` more, and adds the new text's words.

        The text is split as the model's own was. The other arguments are as for `fit`.
        """
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        options = FileOptions().set_params(**reading)
        text = as_corpus(
            data, self._own_tokenizer(), options, threads=self.threads, progress=progress
        )
        chosen = text._require_tokens()._chosen_words
        threshold = self.min_count or (
            USUAL_MIN_COUNT if chosen is None else int(chosen.counts[-1])
        )
        vocabulary = grown(self.vocabulary, text, threshold, self.max_vocabulary)
        self._continue(supervisor, text, vocabulary, frozen)
        return self

    def save(self, path: PathLike) -> None:
        """Writes the fitted model as a .vsm file or, if it has subwords, as fastText's .bin."""
        if _files.suffix_of(path) == ".bin" and self._require_fitted().settings["subwords"]:
            fasttext.write(path, self._require_fitted().as_fasttext())
        else:
            super().save(path)

    # The steps of training that the gensim module and Ray take one at a time.

    def _limited(self, text: Corpus) -> Corpus:
        return with_vocabulary(text, self.min_count, self.max_vocabulary)

    def _untrained(
        self, rows: InputRows, state: Word2VecState, pretrained: Vectors | None = None
    ) -> FittedWord2Vec:
        tables = random_weights(self, rows, state.seed_from(self.seed))
        if pretrained is not None:
            take_pretrained(tables, rows, pretrained_rows(pretrained, rows.vocabulary))
        return FittedWord2Vec(self.get_params(), rows, state, lambda: tables)

    def _continue(
        self, supervisor: Supervisor, text: Corpus, vocabulary: Vocabulary, frozen: Iterable[Key]
    ) -> None:
        """Trains what has been learned on `text`. `vocabulary` has all the model's words."""
        old = self._require_fitted()
        for name in _FIXED_ONCE_FITTED:
            if getattr(self, name) != old.settings[name]:
                raise SettingError(
                    f"a fitted model keeps its {name}, which is {old.settings[name]!r}"
                )
        corpus, counts = text._in_vocabulary(vocabulary)
        if not counts.any():
            raise DataError("the text has none of the model's words")
        rows = InputRows.of(vocabulary, self._hashing)
        is_frozen = frozen_words(frozen, rows, old.vocabulary._keys)
        state = Word2VecState(corpus._fingerprint(), number=old.state.number + 1)
        fitted = self._resumed(supervisor, state) or self._grown_to(rows, state)
        self._train(supervisor, fitted, corpus, counts, is_frozen)

    def _grown_to(self, rows: InputRows, state: Word2VecState) -> FittedWord2Vec:
        """What has been learned, with random vectors for what `rows` adds."""
        old = self._require_fitted()
        fitted = self._untrained(rows, state)
        take_learned(fitted.tables(), rows, old.weights(), old.input_rows, self.loss)
        return fitted

    def _own_tokenizer(self) -> Tokenizer:
        """Settings cannot change how a fitted model splits text."""
        fitted = self._require_fitted()
        tokenizer = fitted.vocabulary.tokenizer
        present = self._part(TokenizerSettings).get_params()
        changes = {name: value for name, value in present.items() if value != fitted.settings[name]}
        without_phrases = tokenizer._with_phrases(())
        stated = self._make_tokenizer() if "tokenizer" in changes else without_phrases
        adds_lowercase = changes.get("lowercase") and not tokenizer.lowercase
        adds_splitting = changes.get("split_punctuation") and tokenizer.mode != "punctuation"
        if stated != without_phrases or adds_lowercase or adds_splitting:
            raise SettingError(
                f"a fitted model keeps its tokeniser, so leave out its settings; it is {tokenizer}"
            )
        return tokenizer

    def _train(
        self,
        supervisor: Supervisor,
        fitted: FittedWord2Vec,
        corpus: Corpus,
        counts: NDArray[np.int64],
        is_frozen: NDArray[np.bool_] | None,
    ) -> None:
        spec = make_spec(self, counts, corpus.n_tokens, fitted.input_rows)
        spec = replace(spec, frozen=is_frozen)
        if self.whole_sequence:
            spec = for_whole_sequences(spec, corpus.offsets)
        self._run(supervisor, fitted, corpus, spec)

    def _require_settings_of(self, checkpoint: _storage.Stored) -> None:
        """The usual `min_count` may be stated or not. The text's fingerprint covers its effect."""
        checkpoint.require_kind(self._kind)
        saved = settings_in(checkpoint, Word2Vec)
        model = self
        if self.min_count is None and saved.min_count == USUAL_MIN_COUNT:
            model = self._changed(min_count=USUAL_MIN_COUNT)
        Model._require_settings_of(model, checkpoint)

    def _restore(self, stored: _storage.Stored) -> FittedWord2Vec:
        return FittedWord2Vec.from_stored(stored, self)

    def _summary(self) -> dict[str, object]:
        sizes = {"n_words": len(self.vocabulary), "dim": self._require_fitted().settings["dim"]}
        return sizes | history_summary(self.history)
