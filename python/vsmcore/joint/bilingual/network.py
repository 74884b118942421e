"""A table of word vectors for each language, composed alike (Hermann and Blunsom 2014)."""

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError, did_you_mean, quoted
from vsmcore._ragged import Ragged
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.joint.bilingual.settings import BilingualSettings
from vsmcore.joint.texts import batches_of
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn.convolution import Segments
from vsmcore.nn.parameters import Parameter, Parameters, uniform
from vsmcore.text.file_options import FileOptions
from vsmcore.text.reading import TextData


class BilingualNetwork:
    def __init__(
        self, settings: BilingualSettings, lexicons: dict[str, Lexicon], parameters: Parameters
    ) -> None:
        self.settings = settings
        self.lexicons = lexicons
        self.parameters = parameters
        self.device = parameters.device
        self.tables = {
            language: parameters.add(
                f"language{number}",
                (lexicon.end, settings.dim),
                uniform(0.1),
                sparse=True,
                penalized=language != settings.frozen,
            )
            for number, (language, lexicon) in enumerate(lexicons.items())
        }

    def rebuilt(self, parameters: Parameters) -> "BilingualNetwork":
        return BilingualNetwork(self.settings, self.lexicons, parameters)

    def contents(self) -> _storage.Contents:
        records: dict[str, object] = {"languages": list(self.lexicons)}
        arrays: _storage.Arrays = {}
        for number, lexicon in enumerate(self.lexicons.values()):
            arrays |= _storage.under(f"language{number}.", lexicon.vocabulary._arrays())
            records[f"language{number}.tokenizer"] = lexicon.tokenizer
        return records, arrays

    def lexicon_of(self, language: str) -> Lexicon:
        if language not in self.lexicons:
            hint = (
                did_you_mean(str(language), self.lexicons) or f"; it has {', '.join(self.lexicons)}"
            )
            raise SettingError(f"the model has no language {quoted(str(language))}{hint}")
        return self.lexicons[language]

    def lines_of(self, text: TextData, language: str, options: FileOptions | None = None) -> Ragged:
        lexicon = self.lexicon_of(language)
        lines = lexicon.read(text, options)
        return lines.where(lines.ids != lexicon.unknown)

    def encode(
        self, lines: Ragged, language: str, sizes: NDArray[np.int64] | None = None
    ) -> NDArray[np.float32]:
        """Text i has `sizes[i]` lines. A text of several lines is composed as a document."""
        vectors = np.zeros((len(lines), self.settings.dim), np.float32)
        for rows in batches_of(lines):
            all_rows = self.device.xp.arange(len(rows), dtype=np.int32)
            bags = Bags.of_ragged(self.device, lines.take(rows)).take(all_rows)
            vectors[rows] = self.device.to_host(self.composed(bags, self.tables[language].value))
        if sizes is None or not np.any(sizes > 1):
            return vectors
        documents = self.composed(
            Segments.of(self.device, sizes).bags(), self.device.upload(vectors)
        )
        return np.where(
            sizes[:, None] > 1, self.device.to_host(documents), vectors[sizes.cumsum() - 1]
        )

    def composed(self, bags: Bags, table: Array) -> Array:
        if self.settings.composition == "add":
            return nn_kernels.sum_rows(self.device, bags, table)
        sums = self.device.xp.empty((bags.n, table.shape[1]), table.dtype)
        self.device.run("sum_pairs", bags, table, sums)
        return sums

    def losses(
        self, languages: tuple[str, str], sides: list[Bags], sizes: NDArray[np.int64] | None
    ) -> Array:
        """Of each pair of sentences, with a share of its document's. It adds to the gradients."""
        xp = self.device.xp
        tables = [self.tables[language] for language in languages]
        vectors = [
            self.composed(bags, table.value) for bags, table in zip(sides, tables, strict=True)
        ]
        losses, gradients = self._margin_losses(*vectors)
        if sizes is not None:
            segments = Segments.of(self.device, sizes)
            document_losses, to_documents = self._margin_losses(
                *(self.composed(segments.bags(), side) for side in vectors)
            )
            losses += (document_losses / xp.asarray(sizes, document_losses.dtype))[
                segments.sentence_of_each_row()
            ]
            for parts in zip(vectors, to_documents, gradients, strict=True):
                self._spread(segments.bags(), *parts, xp.zeros(segments.n_rows, bool))
        for language, bags, gradient in zip(languages, sides, gradients, strict=True):
            if language != self.settings.frozen:
                table: Parameter = self.tables[language]
                self._spread(bags, table.value, gradient, table.gradient, table.touched)
        return losses

    def _margin_losses(self, left: Array, right: Array) -> tuple[Array, list[Array]]:
        """Each side is in turn the one whose noise sentences are drawn."""
        xp = self.device.xp
        rule = (self.settings.negatives, self.settings.margin)
        losses = xp.zeros(len(left), left.dtype)
        gradients = [xp.zeros_like(left), xp.zeros_like(right)]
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
