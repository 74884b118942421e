"""What doc2vec has learned so far, and its place in a .vsm file."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore._errors import SettingError
from vsmcore.text import Tokenizer, Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.text.word_index import WordIndex
from vsmcore.vectors import Vectors
from vsmcore.words.doc2vec.inference import Inference
from vsmcore.words.doc2vec.settings import Doc2VecSettings
from vsmcore.words.doc2vec.spec import spec_without_tags
from vsmcore.words.fitted import FittedWord2Vec, Word2VecState, padded, stored_weights
from vsmcore.words.start import InputRows


@dataclass(kw_only=True)
class FittedDoc2Vec(FittedWord2Vec):
    """The input table has the words, then the tags, then a concatenation's padding row."""

    tags: Keys
    n_concatenated: int

    @cached_property
    def trained_with(self) -> Doc2VecSettings:
        return Doc2VecSettings(**{name: self.settings[name] for name in Doc2VecSettings._declared})

    @cached_property
    def word_index(self) -> WordIndex:
        return WordIndex(self.vocabulary._keys, len(self.vocabulary))

    def _vectors_of(self, inputs: NDArray[np.float32]) -> Vectors:
        if not self.trained_with._has_word_vectors:
            raise SettingError("this model has no word vectors; fit it with train_words=True")
        return Vectors._of(self.vocabulary._keys, self._split(inputs)["vectors"])

    def document_vectors(self) -> Vectors:
        return self._present_documents() if callable(self.source) else self._settled_documents

    def inference(self) -> Inference:
        return self._present_inference() if callable(self.source) else self._settled_inference

    @cached_property
    def _settled_documents(self) -> Vectors:
        return self._present_documents()

    @cached_property
    def _settled_inference(self) -> Inference:
        return self._present_inference()

    def _present_documents(self) -> Vectors:
        rows = self._split(self.weights().input)["documents.vectors"]
        return Vectors._of(self.tags, rows.copy() if callable(self.source) else rows)

    def _present_inference(self) -> Inference:
        weights = self.weights()
        rows = self._split(weights.input)
        inputs = np.concatenate([rows["vectors"], rows["padding"]])  # No tag is needed.
        settings = self.trained_with._changed(epochs=1)
        counts = self.vocabulary.counts
        spec = spec_without_tags(settings, self.input_rows, counts, 1, self.n_concatenated)
        if settings.architecture == "dbow":
            spec = replace(spec, tags_only=True)
        return Inference(spec, padded(replace(weights, input=inputs)), self.settings["seed"])

    def _split(self, inputs: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        """By their names in a file."""
        ends = np.cumsum([len(self.vocabulary), len(self.tags)])
        names = ("vectors", "documents.vectors", "padding")
        return dict(zip(names, np.split(inputs, ends), strict=True))

    def contents(self) -> _storage.Contents:
        weights = self.weights()
        records = {
            "settings": self.settings,
            "run": self.state,
            "n_concatenated": self.n_concatenated,
            "tokenizer": self.vocabulary.tokenizer,
            "documents.tokenizer": Tokenizer(),
        }
        arrays = self._split(weights.input) | _storage.under("documents.", self.tags.arrays)
        arrays |= {"output": weights.output, **self.input_rows.arrays()}
        if weights.shift is not None:
            arrays["shift"] = weights.shift
        return records, arrays


def fitted_in(stored: _storage.Stored, settings: Doc2VecSettings) -> FittedDoc2Vec:
    vocabulary = Vocabulary._from_stored(stored)
    tags = Keys.from_stored(stored.part("documents."))
    n_concatenated = stored.record("n_concatenated", int)
    is_whole = (
        n_concatenated > 2 * settings.window if settings._concatenates else n_concatenated == 1
    )
    if not is_whole:
        raise stored.damaged("its output layer does not fit its window")
    sizes = {
        "vectors": len(vocabulary),
        "documents.vectors": len(tags),
        "padding": int(settings._concatenates),
    }
    inputs = np.concatenate(
        [stored.array(name, np.float32, size, settings.dim) for name, size in sizes.items()]
    )
    weights = stored_weights(stored, inputs, len(vocabulary), settings.loss, n_concatenated)
    return FittedDoc2Vec(
        settings.get_params(),
        InputRows.of(vocabulary, None).with_tree_in(stored),
        stored.record("run", Word2VecState),
        weights,
        tags=tags,
        n_concatenated=n_concatenated,
    )
