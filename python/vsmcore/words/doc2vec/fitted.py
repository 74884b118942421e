"""What doc2vec has learned so far, and its place in a .vsm file."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore._errors import SettingError
from vsmcore.backend.word2vec_job import Weights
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
    # A file's parts of that table, each mapped apart. `source` then has only the words' rows.
    mapped_inputs: _storage.Arrays | None = None

    def weights(self) -> Weights:
        weights = super().weights()
        if self.mapped_inputs is None:
            return weights
        for part in self.mapped_inputs.values():
            _storage.verify_array(part)
        return replace(weights, input=np.concatenate(list(self.mapped_inputs.values())))

    def resumed(self, fresh: Word2VecState) -> "FittedDoc2Vec":
        return replace(super().resumed(fresh), mapped_inputs=None)

    @cached_property
    def trained_with(self) -> Doc2VecSettings:
        return Doc2VecSettings(**{name: self.settings[name] for name in Doc2VecSettings._declared})

    @cached_property
    def word_index(self) -> WordIndex:
        return WordIndex(self.vocabulary._keys, len(self.vocabulary))

    def _vectors_of(self, inputs: NDArray[np.float32]) -> Vectors:
        if not self.trained_with._has_word_vectors:
            raise SettingError("this model has no word vectors; fit it with train_words=True")
        return Vectors._of(self.vocabulary._keys, inputs[: len(self.vocabulary)])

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
        parts = self.mapped_inputs or self._weights_and_inputs()[1]
        rows = parts["documents.vectors"]
        return Vectors._of(self.tags, rows.copy() if callable(self.source) else rows)

    def _present_inference(self) -> Inference:
        weights, rows = self._weights_and_inputs()
        inputs = np.concatenate([rows["vectors"], rows["padding"]])  # No tag is needed.
        settings = self.trained_with._changed(epochs=1)
        counts = self.vocabulary.counts
        spec = spec_without_tags(settings, self.input_rows, counts, 1, self.n_concatenated)
        if settings.architecture == "dbow":
            spec = replace(spec, tags_only=True)
        return Inference(spec, padded(replace(weights, input=inputs)), self.settings["seed"])

    def _weights_and_inputs(self) -> tuple[Weights, _storage.Arrays]:
        """With the parts of the input table by their names in a file. Nothing is joined."""
        weights = super().weights()
        if self.mapped_inputs is not None:
            return weights, self.mapped_inputs
        parts = np.split(weights.input, np.cumsum([len(self.vocabulary), len(self.tags)]))
        return weights, dict(zip(("vectors", "documents.vectors", "padding"), parts, strict=True))

    def contents(self) -> _storage.Contents:
        weights, inputs = self._weights_and_inputs()
        records = {
            "n_concatenated": self.n_concatenated,
            "tokenizer": self.vocabulary.tokenizer,
            "documents.tokenizer": Tokenizer(),
        }
        arrays = inputs | _storage.under("documents.", self.tags.arrays)
        return self._with_the_rest(records, arrays, weights)


def fitted_in(stored: _storage.Stored, settings: Doc2VecSettings) -> FittedDoc2Vec:
    vocabulary = Vocabulary._from_stored(stored)
    tags = Keys.from_stored(stored.part("documents."))
    n_concatenated = stored.record("n_concatenated", int)
    is_whole = (
        n_concatenated > 2 * settings.window if settings._concatenates else n_concatenated == 1
    )
    if not is_whole:
        raise stored.damaged("its output layer does not fit its window")
    dim = settings.dim
    inputs = {
        "vectors": stored.mapped_array("vectors", np.float32, len(vocabulary), dim),
        "documents.vectors": stored.mapped_array("documents.vectors", np.float32, len(tags), dim),
        "padding": stored.array("padding", np.float32, int(settings._concatenates), dim),
    }
    weights = stored_weights(
        stored, inputs["vectors"], len(vocabulary), settings.loss, n_concatenated
    )
    return FittedDoc2Vec(
        settings.get_params(),
        InputRows.of(vocabulary, None).with_tree_in(stored),
        stored.record("run", Word2VecState),
        weights,
        tags=tags,
        n_concatenated=n_concatenated,
        mapped_inputs=inputs,
    )
