"""A table of word vectors for each language, composed alike (Hermann and Blunsom 2014)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError, did_you_mean, quoted
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.joint.bilingual.settings import BilingualSettings
from vsmcore.joint.texts import batches_of
from vsmcore.joint.word_table import WordTable
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn.convolution import Segments
from vsmcore.nn.matching import LossesAndGradients, batch_softmax
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.text.word_index import OpenLines


class Language(NamedTuple):
    lexicon: Lexicon
    ngrams: Ngrams | None


class BilingualNetwork:
    def __init__(
        self, settings: BilingualSettings, languages: dict[str, Language], parameters: Parameters
    ) -> None:
        self.settings = settings
        self.languages = languages
        self.parameters = parameters
        self.device = parameters.device
        self._tables: dict[str, WordTable] = {}
        for number, (name, (lexicon, ngrams)) in enumerate(languages.items()):
            table = WordTable(
                parameters,
                f"language{number}",
                lexicon,
                lexicon.end,
                ngrams,
                settings.dim,
                uniform(0.1),
            )
            table.words.learned.is_penalized = name != settings.frozen
            self._tables[name] = table

    def rebuilt(self, parameters: Parameters) -> "BilingualNetwork":
        return BilingualNetwork(self.settings, self.languages, parameters)

    def contents(self) -> _storage.Contents:
        records: dict[str, object] = {"languages": list(self.languages)}
        arrays: _storage.Arrays = {}
        for number, (lexicon, ngrams) in enumerate(self.languages.values()):
            own_records, own_arrays = ngrams.contents() if ngrams else ({}, {})
            prefix = f"language{number}."
            records |= _storage.under(prefix, own_records | {"tokenizer": lexicon.tokenizer})
            arrays |= _storage.under(prefix, own_arrays | lexicon.vocabulary._arrays())
        return records, arrays

    def table_of(self, language: str) -> WordTable:
        if language not in self._tables:
            hint = (
                did_you_mean(str(language), self._tables) or f"; it has {', '.join(self._tables)}"
            )
            raise SettingError(f"the model has no language {quoted(str(language))}{hint}")
        return self._tables[language]

    def encode(
        self, blocks: list[OpenLines], language: str, sizes: NDArray[np.int64] | None = None
    ) -> NDArray[np.float32]:
        """Text i has `sizes[i]` lines. A text of several lines is composed as a document."""
        table = self.table_of(language)
        if self.settings.composition == "add":
            vectors = table.sums_of(blocks)
        else:
            parts = [np.zeros((0, table.dim), np.float32)]
            for lines, unseen in blocks:
                lookup = table.lookup(unseen)
                for batch in map(lines.take, batches_of(lines)):
                    parts.append(self._composed_runs(lookup.rows(batch.ids), batch.lengths))
            vectors = np.concatenate(parts)
        if sizes is None or not np.any(sizes > 1):
            return vectors
        documents = self._composed_runs(self.device.upload(vectors), sizes)
        return np.where(sizes[:, None] > 1, documents, vectors[sizes.cumsum() - 1])

    def losses(
        self, languages: tuple[str, str], sides: list[Bags], sizes: NDArray[np.int64] | None
    ) -> Array:
        """Of each pair of sentences, with a share of its document's. It adds to the gradients."""
        xp = self.device.xp
        tables = [self._tables[language].words for language in languages]
        values = [table.values_for(bags) for table, bags in zip(tables, sides, strict=True)]
        vectors = list(map(self._composed, sides, values))
        losses, gradients = self._pair_losses(*vectors)
        if sizes is not None:
            segments = Segments.of(self.device, sizes)
            document_losses, to_documents = self._pair_losses(
                *(self._composed(segments.bags(), side) for side in vectors)
            )
            losses += (document_losses / xp.asarray(sizes, document_losses.dtype))[
                segments.sentence_of_each_row()
            ]
            for parts in zip(vectors, to_documents, gradients, strict=True):
                self._spread(segments.bags(), *parts, xp.zeros(segments.n_rows, bool))
        for language, table, bags, gradient in zip(
            languages, tables, sides, gradients, strict=True
        ):
            if language != self.settings.frozen:
                rows = table.rows
                self._spread(bags, rows.value, gradient, rows.gradient, rows.touched)
                table.pass_gradient_on()
        return losses

    def _composed(self, bags: Bags, table: Array) -> Array:
        if self.settings.composition == "add":
            return nn_kernels.sum_rows(self.device, bags, table)
        sums = self.device.xp.empty((bags.n, table.shape[1]), table.dtype)
        self.device.run("sum_pairs", bags, table, sums)
        return sums

    def _composed_runs(self, rows: Array, lengths: NDArray[np.int64]) -> NDArray[np.float32]:
        """On the host, a vector for each run of rows."""
        return self.device.to_host(self._composed(Segments.of(self.device, lengths).bags(), rows))

    def _pair_losses(self, left: Array, right: Array) -> LossesAndGradients:
        if not self.settings._uses_margin:
            return batch_softmax(self.device, left, right, self.settings.scale)
        xp = self.device.xp
        rule = self.settings._margin_rule
        losses = xp.zeros(len(left), left.dtype)
        gradients = [xp.zeros_like(left), xp.zeros_like(right)]
        # Each side is in turn the one whose noise sentences are drawn.
        self.device.run("margin_loss", *rule, left, right, *gradients, losses)
        self.device.run("margin_loss", *rule, right, left, *gradients[::-1], losses)
        return losses, gradients

    def _spread(
        self, bags: Bags, table: Array, gradient: Array, to_table: Array, touched: Array
    ) -> None:
        if self.settings.composition == "add":
            nn_kernels.spread_rows(self.device, bags, gradient, to_table, touched)
        else:
            self.device.run("spread_pairs", bags, table, gradient, to_table, touched)
