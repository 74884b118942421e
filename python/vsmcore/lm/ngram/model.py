"""NgramLM."""

import contextlib
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files, _storage
from vsmcore._errors import SettingError, did_you_mean
from vsmcore._files import PathLike
from vsmcore._model import Estimator
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore.backend.cores import useful_threads
from vsmcore.lm.language_model import LanguageModel, Perplexity
from vsmcore.lm.lexicon import Lexicon, as_sentences
from vsmcore.lm.ngram import arpa
from vsmcore.lm.ngram.counting import Counted, count_ngrams
from vsmcore.lm.ngram.kenlm import writing as kenlm_writing
from vsmcore.lm.ngram.kenlm.file import KenlmFile
from vsmcore.lm.ngram.kenlm.layout import is_kenlm
from vsmcore.lm.ngram.kenlm.store import KENLM_ARRAY, KenlmStore
from vsmcore.lm.ngram.kenlm.words import KenlmLexicon
from vsmcore.lm.ngram.levels import Level
from vsmcore.lm.ngram.prediction import NgramPredictor, NgramState
from vsmcore.lm.ngram.pruning import pruned
from vsmcore.lm.ngram.settings import UNQUANTIZED, ConversionSettings, EstimationSettings
from vsmcore.lm.ngram.smoothing import STUPID_PENALTY, smoothed
from vsmcore.lm.ngram.stores import Store
from vsmcore.lm.ngram.vocabulary import Words, fixed_lexicon
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text import Corpus, Tokenizer
from vsmcore.text.file_options import FileOptions, Reading
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.settings import TokenizerLike, TokenizerSettings
from vsmcore.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass
class _Fitted:
    settings: dict[str, Any]
    lexicon: Lexicon
    store: Store
    is_normalized: bool


class NgramLM(
    EstimationSettings, ConversionSettings, TokenizerSettings, Estimator[_Fitted], LanguageModel
):
    """A back-off n-gram language model, which gives the same probabilities as KenLM.

    The model is exactly the same for any `threads` and `memory`.
    """

    _kind = "ngram-lm"

    def fit(
        self,
        data: TextData,
        *,
        vocabulary: Words | None = None,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "NgramLM":
        """Estimates the model from a `Corpus`, a file, or any iterable of sentences.

        `vocabulary` is a list or a file of words, and fixes the model's vocabulary.
        """
        workspace = self._workspace()
        self._store(self._estimated(data, vocabulary, progress, reading, workspace), workspace)
        return self

    def _estimated(
        self,
        data: TextData,
        vocabulary: Words | None,
        progress: bool | None,
        reading: Reading,
        workspace: Workspace,
    ) -> arpa.Arpa:
        """The model before it is stored, from which other programs' files are quickest written."""
        self._check_settings()
        self._check_fixed(vocabulary)
        options = FileOptions().set_params(**reading)
        text = as_corpus(
            data, self._make_tokenizer(), options, threads=self.threads, progress=progress
        )
        corpus = as_sentences(text._require_tokens(), self.characters)
        lexicon = self._lexicon_for(corpus, vocabulary, options)
        with Progress("estimating", 2, "step", progress) as bar:
            counted = count_ngrams(
                lexicon.training_text(corpus), len(lexicon), self.order, workspace
            )
            bar.advance(1)
            return self._smoothed(lexicon, counted, workspace)

    def converted(self, **settings: Any) -> "NgramLM":
        """Returns a copy that is pruned, quantised to other `bits`, or in another `store`."""
        check_conversion(settings)
        fitted = self._require_fitted()
        defaults: dict[str, Any] = {
            "prune_entropy": None,
            "max_ngrams": None,
            "memory": self.memory,
            "threads": self.threads,
        }
        if settings.get("store", fitted.store.kind) != fitted.store.kind:
            defaults["bits"] = None
        copy = NgramLM(**fitted.settings | defaults | settings)
        copy._check_settings()
        workspace = copy._workspace()
        copy._finish(
            fitted.lexicon, fitted.store.levels(workspace), fitted.is_normalized, workspace
        )
        return copy

    @property
    def n_ngrams(self) -> list[int]:
        """How many n-grams of each order the model has, counted as in an ARPA file."""
        unigrams, *others = self._require_fitted().store.sizes
        return [unigrams + 1, *others]

    @property
    def is_normalized(self) -> bool:
        """Whether the probabilities of the next word sum to 1.

        It is false for stupid back-off, quantised and Bloom models, and for their conversions.
        """
        return self._require_fitted().is_normalized

    def perplexity(self, data: TextData, **reading: "Unpack[Reading]") -> Perplexity:
        if self._require_fitted().store.penalty:
            message = "stupid back-off gives no probabilities, so this is no true perplexity"
            warnings.warn(message, stacklevel=2)
        return super().perplexity(data, **reading)

    def start(self, *, mid_sentence: bool = False) -> NgramState:
        """The decoder state after `<s>` or, with `mid_sentence`, with no context at all."""
        with self._predictor() as predictor:
            has_no_context = mid_sentence or len(predictor.store.sizes) == 1
            return NgramState(predictor, () if has_no_context else (predictor.lexicon.end,))

    def save(self, path: PathLike) -> None:
        """Writes a .vsm file, an ARPA file (.arpa) or a KenLM binary (.binary), by the suffix."""
        fitted = self._require_fitted()
        self._check_target(path)
        if format_of(path) == "vsm":
            _storage.write(path, self._kind, *self._contents())
            return
        if format_of(path) != "arpa" and isinstance(fitted.store, KenlmStore):
            with _files.write_whole(path) as stream:
                stream.write(fitted.store.file.contents.data)
            return
        workspace = self._workspace()
        model = arpa.Arpa(fitted.lexicon, fitted.store.levels(workspace), fitted.is_normalized)
        NgramLM(**fitted.settings)._export(path, model, workspace)

    def _export(self, path: PathLike, model: arpa.Arpa, workspace: Workspace) -> None:
        if format_of(path) == "arpa":
            arpa.write(path, model, workspace)
        else:
            kenlm_writing.write_like_store(path, model, self, workspace)

    @classmethod
    def load(cls, path: PathLike, *, tokenizer: TokenizerLike | None = None) -> "NgramLM":
        """Memory-maps a .vsm file or a KenLM binary, or reads an ARPA file into the hash store.

        Pass `tokenizer` if an ARPA or KenLM model needs one. A .vsm file contains its own.
        """
        if tokenizer is not None:
            tokenizer = TokenizerSettings(tokenizer=tokenizer)._make_tokenizer()
        head = _files.head_of(path)
        if is_kenlm(head):
            contents = np.frombuffer(_storage.contents_of(path), np.uint8)
            return cls._of_kenlm(KenlmFile(_files.display_name(path), contents), tokenizer)
        if _files.suffix_of(path) != ".vsm" and not _storage.is_stored(head):
            return cls._of(arpa.read(path, tokenizer=tokenizer))
        if tokenizer is not None:
            raise SettingError(f"{path} has its own tokeniser, so it takes no other")
        return super().load(path)

    @classmethod
    def _of_kenlm(cls, file: KenlmFile, tokenizer: Tokenizer | None) -> "NgramLM":
        store = KenlmStore(file)
        model = cls(**store.settings)
        lexicon = KenlmLexicon(file, tokenizer or Tokenizer())
        is_normalized = not file.header.structure.is_quantized
        model._fitted = _Fitted(model.get_params(), lexicon, store, is_normalized)
        return model

    @classmethod
    def _of(cls, source: arpa.Arpa, **settings: Any) -> "NgramLM":
        model = cls(order=len(source.levels), characters=source.lexicon.characters, **settings)
        model._check_settings()
        model._store(source, model._workspace())
        return model

    def _check_settings(self) -> None:
        self._check_store()
        self._check_thresholds()
        if self.smoothing == "stupid" and self._prunes_by_entropy:
            raise SettingError("stupid back-off has no entropy to prune by; use prune_counts")

    def _check_fixed(self, vocabulary: object) -> None:
        drops_words = self._thresholds[0] or self.min_count or self.max_vocabulary
        if vocabulary is not None and drops_words:
            raise SettingError(
                "a fixed vocabulary loses no words; leave out min_count and max_vocabulary, "
                "and start prune_counts with 0"
            )

    def _check_target(self, path: PathLike) -> None:
        settings = self._fitted.settings if self._fitted else self.get_params()
        target = format_of(path)
        if target != "vsm" and (settings["smoothing"] == "stupid" or settings["store"] == "bloom"):
            name = "ARPA" if target == "arpa" else "a KenLM binary"
            raise SettingError(
                f"neither stupid back-off nor a Bloom model fits {name}; save it as .vsm"
            )
        if target == "kenlm":
            kenlm_writing.check_order(settings["order"])

    @property
    def _prunes_by_entropy(self) -> bool:
        return bool(self.prune_entropy or self.max_ngrams)

    @property
    def _stores_exactly(self) -> bool:
        """Whether the store holds just what `_estimated` gives."""
        return self._bits == UNQUANTIZED and not self._prunes_by_entropy

    def _workspace(self) -> Workspace:
        return Workspace(self.memory, self.threads)

    def _lexicon_for(
        self, corpus: Corpus, vocabulary: Words | None, options: FileOptions
    ) -> Lexicon:
        corpus = corpus._with_limits(self.min_count, self.max_vocabulary)
        if vocabulary is None:
            return Lexicon.of(corpus.vocabulary)
        return fixed_lexicon(vocabulary, corpus, options.encoding)

    def _smoothed(self, lexicon: Lexicon, counted: Counted, workspace: Workspace) -> arpa.Arpa:
        levels, words_kept = smoothed(counted, self, workspace)
        words = lexicon.vocabulary._head(int(words_kept.sum()) - 2)
        return arpa.Arpa(Lexicon(words, self.characters), levels, self.smoothing != "stupid")

    def _store(self, model: arpa.Arpa, workspace: Workspace) -> None:
        self._finish(model.lexicon, model.levels, model.is_normalized, workspace)

    def _finish(
        self, lexicon: Lexicon, levels: list[Level], is_normalized: bool, workspace: Workspace
    ) -> None:
        if self._prunes_by_entropy:
            levels = pruned(levels, lexicon, self, workspace)
        store = Store.of(
            levels, STUPID_PENALTY if self.smoothing == "stupid" else 0.0, self, workspace
        )
        self._fitted = _Fitted(
            self.get_params(), lexicon, store, is_normalized and self._bits == UNQUANTIZED
        )

    def _predictor(self) -> contextlib.nullcontext[NgramPredictor]:
        fitted = self._require_fitted()
        return contextlib.nullcontext(
            NgramPredictor(fitted.lexicon, fitted.store, useful_threads(self.threads))
        )

    def _sentence_scores(self, sentences: Ragged) -> NDArray[np.float64]:
        store = self._require_fitted().store
        store.expect(len(sentences.ids))
        threads = useful_threads(self.threads)
        return store.queries.score_sentences(sentences.ids, sentences.offsets, threads)

    def _contents(self) -> _storage.Contents:
        fitted = self._require_fitted()
        records, arrays = fitted.store.contents()
        records["settings"] = fitted.settings | {"memory": None, "threads": None}
        records |= {"tokenizer": fitted.lexicon.tokenizer, "is_normalized": fitted.is_normalized}
        if isinstance(fitted.store, KenlmStore):  # Its file has the words too.
            return records, arrays
        return records, arrays | fitted.lexicon.vocabulary._arrays()

    def _restore(self, stored: _storage.Stored) -> _Fitted:
        if KENLM_ARRAY in stored.arrays:
            file = KenlmFile(stored.name, stored.mapped_array(KENLM_ARRAY, np.uint8, None))
            return self._of_kenlm(file, stored.record("tokenizer", Tokenizer))._require_fitted()
        lexicon = Lexicon(Vocabulary._from_stored(stored, least_count=0), self.characters)
        store = Store.inside(stored, len(lexicon))
        return _Fitted(self.get_params(), lexicon, store, stored.record("is_normalized", bool))

    def _summary(self) -> dict[str, object]:
        summary = self._vocabulary_summary() | {"n_ngrams": self.n_ngrams}
        if isinstance(store := self._require_fitted().store, KenlmStore):
            structure = store.file.header.structure.name.lower().replace("_", " ")
            summary["format"] = f"KenLM {structure}"
        return summary


def check_conversion(settings: dict[str, Any]) -> NgramLM:
    known = ConversionSettings._declared
    for name in settings.keys() - known.keys():
        hint = did_you_mean(name, known) or f"; it takes {', '.join(known)}"
        raise SettingError(f"converting cannot set {name!r}{hint}")
    return NgramLM(**settings)


def format_of(path: PathLike) -> Literal["vsm", "arpa", "kenlm"]:
    """The format that a model is saved in under this name."""
    suffix = _files.suffix_of(path)
    if suffix in arpa.SUFFIXES:
        return "arpa"
    if suffix in kenlm_writing.SUFFIXES:
        return "kenlm"
    if suffix == ".vsm":
        return "vsm"
    raise SettingError(
        f"cannot tell a format from the name {path}; end it in .vsm or .arpa, "
        "or in .binary for KenLM"
    )
