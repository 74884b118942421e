"""What programs reach as `model.f`: the state of a model, and fastText's low-level methods."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._caching import cached_property
from vsmcore._errors import DataError, FileError, MissingFileError, NotFittedError, SettingError
from vsmcore._files import PathLike, display_name
from vsmcore.compat.fasttext.arguments import Args
from vsmcore.compat.fasttext.lines import decoded
from vsmcore.compat.fasttext.predictor import LabelPredictor
from vsmcore.compat.fasttext.words import Words
from vsmcore.vectors import fasttext
from vsmcore.vectors.fasttext import FastTextFile, QuantizedMatrix
from vsmcore.vectors.keyed_matrix import first_row_not_finite


class _FileValueError(FileError, ValueError):
    pass


class _MissingFileValueError(MissingFileError, ValueError):
    pass


@contextlib.contextmanager
def file_errors_as_value_errors() -> Iterator[None]:
    """fastText raises ValueError for a file that it cannot open, and programs catch that."""
    try:
        yield
    except FileError as error:
        kind = _MissingFileValueError if isinstance(error, MissingFileError) else _FileValueError
        restated = kind(str(error))
        restated.errno = error.errno
        raise restated from None


class Core:
    """The methods of fastText's native class that programs call directly."""

    def __init__(self) -> None:
        """Private: it is a model's `f`."""
        self._held: FastTextFile | None = None
        self._args = Args()

    @file_errors_as_value_errors()
    def loadModel(self, path: PathLike) -> None:
        self._set(file := fasttext.read(path), Args())
        if file.arguments.model == "supervised":  # Made now, it is shared by forked workers.
            self._predictor = LabelPredictor(file, display_name(path))

    @file_errors_as_value_errors()
    def saveModel(self, path: PathLike) -> None:
        fasttext.write(path, self._file)

    def getArgs(self) -> Args:
        return replace(self._args)

    def isQuant(self) -> bool:
        return isinstance(self._file.input, QuantizedMatrix)

    def predict(
        self, text: str, k: int, threshold: float, on_unicode_error: str
    ) -> list[tuple[float, str]]:
        """(probability, label) for the first line. It has `</s>` only if a line break ends it."""
        line, line_break, _ = text.partition("\n")
        labels, chances = self._predictor.top_of_one(
            line, k, threshold, on_unicode_error, has_end=bool(line_break)
        )
        return list(zip(chances.tolist(), labels, strict=True))

    def multilinePredict(
        self, texts: Sequence[str], k: int, threshold: float, on_unicode_error: str
    ) -> tuple[list[list[str]], list[NDArray[np.float32]]]:
        """The labels of each text's first line, and their probabilities."""
        if all("\n" in text for text in texts):
            lines = [text.partition("\n")[0] for text in texts]
            return self._predict_lines(lines, k, threshold, on_unicode_error)
        each = [self.predict(text, k, threshold, on_unicode_error) for text in texts]
        chances = [np.array([chance for chance, _ in pairs], np.float32) for pairs in each]
        return [[label for _, label in pairs] for pairs in each], chances

    def getVocab(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        dictionary = self._file.dictionary
        return decoded(dictionary.words, on_unicode_error), dictionary.word_counts.tolist()

    def getLabels(self, on_unicode_error: str) -> tuple[list[str], list[int]]:
        dictionary = self._file.dictionary
        return decoded(dictionary.labels, on_unicode_error), dictionary.label_counts.tolist()

    def getInputMatrix(self) -> NDArray[np.float32]:
        """A copy."""
        return self._dense(self._file.input)

    def getOutputMatrix(self) -> NDArray[np.float32]:
        """A copy."""
        return self._dense(self._file.output)

    def setMatrices(self, input_matrix: ArrayLike, output_matrix: ArrayLike) -> None:
        inputs = np.array(input_matrix, np.float32, order="C", ndmin=2)
        outputs = np.array(output_matrix, np.float32, order="C", ndmin=2)
        arguments = replace(self._file.arguments, dim=inputs.shape[-1])
        file = replace(self._file, arguments=arguments, input=inputs, output=outputs)
        if fault := file.fault():
            raise DataError(f"the model cannot take these matrices: {fault}")
        if any(first_row_not_finite(matrix) is not None for matrix in (inputs, outputs)):
            raise DataError("a matrix holds NaN or infinity")
        self._set(file, self._args)

    def __getstate__(self) -> dict[str, object]:
        return {"file": self._held, "args": self._args}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._held = state["file"]
        self._args = state["args"]

    def _set(self, file: FastTextFile, args: Args) -> None:
        vars(self).clear()  # With all that was worked out from the model before.
        self._held = file
        self._args = args.with_those_of(file.arguments)

    @property
    def _file(self) -> FastTextFile:
        if self._held is None:
            raise NotFittedError("this model is empty; use load_model or a training function")
        return self._held

    @cached_property
    def _words(self) -> Words:
        return Words(self._file)

    @cached_property
    def _predictor(self) -> LabelPredictor:
        return LabelPredictor(self._file)

    def _predict_lines(
        self, lines: Sequence[str], k: int, threshold: float, on_unicode_error: str
    ) -> tuple[list[list[str]], list[NDArray[np.float32]]]:
        top = self._predictor.top(lines, k, threshold)
        labels = top.split(top.labels_among(self._predictor.decoded_labels(on_unicode_error)))
        bounds = itertools.pairwise(top.numbers.offsets.tolist())
        chances = top.probabilities.astype(np.float32)
        return labels, [chances[start:end] for start, end in bounds]

    def _dense(self, matrix: fasttext.AnyMatrix) -> NDArray[np.float32]:
        if self.isQuant():
            raise SettingError("Can't get quantized Matrix")
        return fasttext.rows_of(matrix)
