"""The part of gensim's models that saves and loads them.

A file is that of vsmcore's own model, with gensim's attributes beside it. A model that has no such
form is saved as its `wv`, with its other arrays beside that.
"""

import abc
from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore.compat.gensim.embeddings import table_contents
from vsmcore.compat.gensim.embeddings.errors import WrongClassError
from vsmcore.compat.gensim.embeddings.saving import (
    ATTRIBUTES_RECORD,
    Saved,
    attributes_in,
    mapped_or_copied,
    restore_attributes,
    scalar_attributes,
)
from vsmcore.compat.gensim.embeddings.training import TrainableModel, scattered
from vsmcore.text import Vocabulary
from vsmcore.vectors import formats
from vsmcore.words.fitted import Word2VecState

_WORDS = "gensim.wv."
_OUTPUTS = ("syn1", "syn1neg")
_MAY_BE_NONE = {"max_vocab_size", "max_final_vocab", "sample", "seed", "workers", "min_alpha"}
_MAY_BE_NONE |= {"corpus_count", "corpus_total_words", "cum_table", "lifecycle_events"}


class SavedModel(TrainableModel, Saved):
    wv: Any

    _loads_only = ("Word2Vec", "FastText", "Doc2Vec")

    @abc.abstractmethod
    def _start_with_defaults(self) -> None:
        """As the constructor does with no arguments. A user's subclass may need some."""

    def _contents(self) -> tuple[str, _storage.Contents]:
        if len(self.wv):
            self._apply_sample()
        outputs = [getattr(self, name) for name in _OUTPUTS if hasattr(self, name)]
        has_all_rows = {len(table) for table in outputs} == {len(self.wv)}
        if not (len(self.wv) and has_all_rows):  # A program may have added vectors by hand.
            return self._contents_as_vectors()
        model = self._exported_model()
        records, arrays = model._contents()
        own_records, own_arrays = table_contents.contents_of(self.wv)
        records |= {
            ATTRIBUTES_RECORD: scalar_attributes(self),
            **_storage.under(_WORDS, own_records),
        }
        return model._kind, (records, arrays | _storage.under(_WORDS, own_arrays))

    def _contents_as_vectors(self) -> tuple[str, _storage.Contents]:
        kind, (records, arrays) = self.wv._contents()
        for name in _OUTPUTS:
            if hasattr(self, name):
                arrays[f"gensim.{name}"] = np.asarray(getattr(self, name), np.float32)
        return kind, (
            records | {ATTRIBUTES_RECORD: scalar_attributes(self), "run": self._run},
            arrays,
        )

    def _restore(self, stored: _storage.Stored, is_mapped: bool) -> None:
        if ATTRIBUTES_RECORD not in stored.metadata:
            raise WrongClassError(
                f"{stored.name} was not saved by this class; open it with KeyedVectors.load or "
                "vsmcore.load"
            )
        self._start_with_defaults()
        attributes = attributes_in(stored, ATTRIBUTES_RECORD)
        for name in attributes.keys() & vars(self).keys() - {"comment"}:
            kinds = int | float | None if name in _MAY_BE_NONE else int | float
            if not isinstance(attributes[name], kinds):
                raise stored.damaged(f"its {name} is not a number")
        restore_attributes(self, attributes)
        self._applied_sample = self.sample
        self._run = stored.record("run", Word2VecState)
        try:
            if stored.kind == formats.KIND:
                self._restore_from_vectors(stored, is_mapped)
            else:
                self._restore_from_model(stored, is_mapped)
            self._unfitted_model()
            if self.negative and len(self.wv):
                self.make_cum_table()
        except (TypeError, OverflowError) as error:  # SettingError is the first too.
            raise stored.damaged(f"an attribute is wrong ({error})") from None

    def _restore_from_vectors(self, stored: _storage.Stored, is_mapped: bool) -> None:
        self.wv._restore(stored, is_mapped)
        for name in _OUTPUTS:
            if f"gensim.{name}" in stored.arrays:
                table = stored.mapped_array(f"gensim.{name}", np.float32, None, None)
                setattr(self, name, mapped_or_copied(table, is_mapped))

    def _restore_from_model(self, stored: _storage.Stored, is_mapped: bool) -> None:
        vocabulary = Vocabulary._from_stored(stored)
        self.wv.vector_size = self.vector_size
        if _WORDS + table_contents.TABLE_RECORD in stored.metadata:
            table_contents.restore(self.wv, stored.part(_WORDS))
        else:  # Version 0.1 kept only the settings.
            self._take_words(vocabulary.keys, vocabulary.counts, update=False)
            self.layer1_size = self.vector_size
            self.effective_min_count = self.min_count
            self.train_count = self._run.number
            self.running_training_loss = self._run.total_loss if self.compute_loss else 0.0
        rows = self._rows_of(vocabulary)
        loss = str(stored.record("settings", dict[str, Any]).get("loss"))
        width = self.layer1_size * len(loss.split("+"))
        inputs = stored.mapped_array("vectors", np.float32, len(vocabulary), self.vector_size)
        outputs = stored.mapped_array("output", np.float32, len(vocabulary), width)
        self.wv.vectors = scattered(inputs, rows, is_mapped)
        self._take_outputs(outputs, loss, rows, is_mapped)
