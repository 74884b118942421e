"""fastText's model class."""

from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._caching import cached_property
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._settings import checked_count
from vsmcore.compat.fasttext import arguments, training
from vsmcore.compat.fasttext.arguments import Args, model_name
from vsmcore.compat.fasttext.core import Core, file_errors_as_value_errors
from vsmcore.compat.fasttext.lines import as_bytes, decoded, line_blocks, tokenize
from vsmcore.compat.fasttext.meter import Meter
from vsmcore.sentences import LinearClassifier
from vsmcore.vectors.fasttext import END_OF_LINE, rows_of

Floats = NDArray[np.float32]
Entries = list[str] | tuple[list[str], NDArray[np.int64]]

_ATTRIBUTES = arguments.SUPERVISED_NAMES[1 : arguments.SUPERVISED_NAMES.index("seed")]


class _FastText:
    """A classifier or word vectors. Its settings are attributes: `dim`, `epoch`, `lr` and so on."""

    def __init__(self, model_path: PathLike | None = None, args: Args | None = None) -> None:
        self.f = Core()
        if model_path is not None:
            self.f.loadModel(model_path)
        self.set_args(args or self.f.getArgs())

    def set_args(self, args: Args | None = None) -> None:
        """Copies settings to the attributes, which changes nothing else."""
        if args:
            vars(self).update({name: getattr(args, name) for name in _ATTRIBUTES})

    @overload
    def predict(
        self, text: str, k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> tuple[tuple[str, ...], NDArray[np.float64]]: ...
    @overload
    def predict(
        self, text: list[str], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> tuple[list[list[str]], list[Floats]]: ...
    def predict(
        self,
        text: str | list[str],
        k: int = 1,
        threshold: float = 0.0,
        on_unicode_error: str = "strict",
    ) -> tuple[Any, Any]:
        """A line's `k` likeliest labels, or all for -1, and their probabilities.

        For a list of lines, a list of each, worked out on all cores.
        """
        if isinstance(text, str) and "\n" not in text:
            return self.f._predictor.top_of_one(text, k, threshold, on_unicode_error)
        lines = [
            _one_line(line, "predict") for line in (text if isinstance(text, list) else [text])
        ]
        return self.f._predict_lines(lines, k, threshold, on_unicode_error)

    def test(self, path: PathLike, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """How many lines of the file have a known label, and precision and recall at `k`."""
        meter = self._measure(path, k, threshold)
        figures = meter._figures()
        return meter._n_examples, figures["precision"], figures["recall"]

    def test_label(
        self, path: PathLike, k: int = 1, threshold: float = 0.0
    ) -> dict[str, dict[str, float]]:
        """The "precision", "recall" and "f1score" of each label."""
        meter = self._measure(path, k, threshold)
        return {label: meter._figures(label) for label in self.f._predictor.labels}

    def get_meter(self, path: PathLike, k: int = -1) -> Meter:
        """The scores of a labelled file, for curves of precision and recall."""
        return self._measure(path, k, 0.0, keeps_scores=True)

    def get_word_vector(self, word: str) -> Floats:
        return self.f._words.vector(word)

    def get_sentence_vector(self, text: str) -> Floats:
        """What a classifier's output layer reads, or else the mean of the words' unit vectors."""
        _one_line(text, "get_sentence_vector")
        if self._is_supervised:
            return self.f._predictor.vectors([text]).reshape(-1)
        return self.f._words.mean_direction(as_bytes(text))

    def get_nearest_neighbors(
        self, word: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """(cosine, word) for the `k` nearest other words."""
        found = self.f._words.nearest(self.get_word_vector(word), checked_count("k", k), {word})
        return _decoded_pairs(found, on_unicode_error)

    def get_analogies(
        self, wordA: str, wordB: str, wordC: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """(cosine, word) for the `k` other words nearest to wordA - wordB + wordC."""
        found = self.f._words.analogies(wordA, wordB, wordC, checked_count("k", k))
        return _decoded_pairs(found, on_unicode_error)

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Entries:
        words, counts = self.f.getVocab(on_unicode_error)
        return (words, np.array(counts)) if include_freq else words

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Entries:
        """Those of a model of word vectors are its words."""
        if not self._is_supervised:
            return self.get_words(include_freq, on_unicode_error)
        labels, counts = self.f.getLabels(on_unicode_error)
        return (labels, np.array(counts)) if include_freq else labels

    @cached_property
    def words(self) -> list[str]:
        return self.f.getVocab("strict")[0]

    @cached_property
    def labels(self) -> list[str]:
        return self.f.getLabels("strict")[0] if self._is_supervised else self.words

    def get_word_id(self, word: str) -> int:
        """-1 if the word is unknown."""
        return self.f._words.ids.get(word, -1)

    def get_label_id(self, label: str) -> int:
        """-1 if the label is unknown."""
        return max(self.get_word_id(label) - len(self.f._file.dictionary.words), -1)

    def get_subword_id(self, subword: str) -> int:
        """The row of the input matrix that a character n-gram hashes to."""
        return self.f._words.row_of_subword(subword)

    def get_subwords(
        self, word: str, on_unicode_error: str = "strict"
    ) -> tuple[list[str], NDArray[np.int64]]:
        """The word, if it is known, and its character n-grams; and the rows that those have."""
        parts = self.f._words.parts_of(word)
        rows = np.array([row for _, row in parts if row is not None], np.int64)
        return decoded([spelling for spelling, _ in parts], on_unicode_error), rows

    def get_line(
        self, text: str | list[str], on_unicode_error: str = "strict"
    ) -> tuple[list[Any], list[Any]]:
        """A line's words, with `</s>`, and its known labels. For a list, a list of each."""
        if isinstance(text, list):
            each = [self.get_line(line, on_unicode_error) for line in text]
            return [words for words, _ in each], [labels for _, labels in each]
        tokens = tokenize(_one_line(text, "get_line") + "\n")
        words = []
        labels = []
        for token in tokens[: tokens.index(END_OF_LINE) + 1]:
            if self.get_label_id(token) >= 0:
                labels.append(token)
            elif token in self or not token.startswith(self.f._args.label):
                words.append(token)
        return words, labels

    def get_dimension(self) -> int:
        return self.f._args.dim

    def get_input_vector(self, ind: int) -> Floats:
        inputs = self.f._file.input
        if not 0 <= ind < inputs.shape[0]:
            raise SettingError(f"the input matrix has {inputs.shape[0]:,} rows, so no row {ind}")
        return rows_of(inputs, np.array([ind])).reshape(-1)

    def get_input_matrix(self) -> Floats:
        """A copy, with a row for each word and then each bucket. A quantised model has none."""
        return self.f.getInputMatrix()

    def get_output_matrix(self) -> Floats:
        """A copy. A quantised model has none."""
        return self.f.getOutputMatrix()

    def set_matrices(self, input_matrix: ArrayLike, output_matrix: ArrayLike) -> None:
        """They need the rows of the present ones, and may have another dimension."""
        self.f.setMatrices(input_matrix, output_matrix)
        self._refresh()

    def is_quantized(self) -> bool:
        return self.f.isQuant()

    @file_errors_as_value_errors()
    def quantize(
        self,
        input: PathLike | None = None,
        qout: bool = False,
        cutoff: int = 0,
        retrain: bool = False,
        epoch: int | None = None,
        lr: float | None = None,
        thread: int | None = None,
        verbose: int | None = None,
        dsub: int = 2,
        qnorm: bool = False,
    ) -> None:
        """Makes a classifier small. `cutoff` keeps that many rows, and `retrain` tunes them."""
        changes = arguments.checked(
            input=input or "",
            qout=qout,
            cutoff=cutoff,
            retrain=retrain,
            epoch=epoch or None,
            lr=lr or None,
            thread=thread or None,
            verbose=verbose,
            dsub=dsub,
            qnorm=qnorm,
        )
        args = replace(self.f._args, **changes)
        self.f._set(training.quantized(self.f._file, args), args)
        self._refresh()

    def save_model(self, path: PathLike) -> None:
        """Writes fastText's format, whatever the name."""
        self.f.saveModel(path)

    def to_model(self) -> LinearClassifier:
        """A classifier as vsmcore's own class, whose labels have no prefix."""
        return LinearClassifier._from_fasttext(self.f._file)

    def __getitem__(self, word: str) -> Floats:
        return self.get_word_vector(word)

    def __contains__(self, word: str) -> bool:
        return word in self.f._words

    @property
    def _is_supervised(self) -> bool:
        return self.f._args.model == model_name.supervised

    def _refresh(self) -> None:
        vars(self).pop("words", None)  # Pruning drops some.
        self.set_args(self.f.getArgs())

    @file_errors_as_value_errors()
    def _measure(
        self, path: PathLike, k: int, threshold: float, keeps_scores: bool = False
    ) -> Meter:
        return self.f._predictor.measure(line_blocks(path), k, threshold, keeps_scores)


def _one_line(text: str, method: str) -> str:
    if not isinstance(text, str):
        raise SettingError(f"{method} takes a string, not {type(text).__name__}")
    if "\n" in text:
        raise DataError(f"{method} processes one line at a time (remove '\\n')")
    return text


def _decoded_pairs(pairs: list[tuple[float, str]], errors: str) -> list[tuple[float, str]]:
    return [(cosine, decoded([word], errors)[0]) for cosine, word in pairs]
