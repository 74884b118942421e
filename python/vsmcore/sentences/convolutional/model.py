"""DCNN."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._ragged import ranges
from vsmcore._settings import checked_count
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.nn.convolution import Segments
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.sentences.convolutional.network import ConvolutionalNetwork, Spans
from vsmcore.sentences.convolutional.settings import ConvolutionalSettings
from vsmcore.sentences.network import ClassifierSpec, by_length
from vsmcore.sentences.words import EncodedTexts, InputVocabulary
from vsmcore.text.labels import Classes, listed_texts
from vsmcore.text.reading import TextData
from vsmcore.vectors import Vectors

_OUTSIDE = -1


class DCNN(ConvolutionalSettings, SentenceClassifier[ConvolutionalNetwork]):
    """A convolutional neural network that classifies texts, and gives a vector for each."""

    _kind = "dcnn"
    _takes_several_labels = True

    def fit(
        self,
        texts: TextData,
        labels: Iterable[Any] | None = None,
        *,
        validation: Any = None,
        vectors: Vectors | PathLike | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: Any,
    ) -> "DCNN":
        """Trains from scratch on texts and their labels, on labelled trees, or on a labelled file.

        For multi-label classification, give each text a list of labels. `validation` is a file or
        `(texts, labels)`. Files take the options of `read_labelled`. `vectors` are pretrained word
        vectors to start from. The other arguments are as for `Word2Vec.fit`.
        """
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        self._fit(supervisor, texts, labels, validation, vectors, reading, [])
        return self

    def top_ngrams(
        self, texts: TextData, k: int = 10
    ) -> dict[tuple[int, int], list[tuple[str, float]]]:
        """The `k` n-grams of `texts` that most activate each feature of the first layer.

        The result maps (feature map, dimension) to a list of (n-gram, activation).
        """
        k = checked_count("k", k)
        with self._working() as network:
            if not network.layers:
                raise SettingError("a bag of words has no filters to excite")
            words = network.spec.words
            n_maps = network.shape.maps[0]
            listed = listed_texts([texts] if isinstance(texts, str) else texts, {})
            encoded = words.encoded(listed)
            spellings = encoded.spellings
            ids = spellings.ids if spellings else encoded.words.ids
            best = _strongest_windows(network, network.examples_of(encoded), ids, k)
        key_of = spellings.words.in_order.__getitem__ if spellings else words.key_of
        return {
            divmod(channel, len(best) // n_maps): [
                (" ".join(key_of(word) for word in window if word != _OUTSIDE), value)
                for window, value in windows.items()
            ]
            for channel, windows in enumerate(best)
        }

    def _new_network(
        self, words: InputVocabulary, classes: Classes, texts: EncodedTexts, parameters: Parameters
    ) -> ConvolutionalNetwork:
        return self._network_of(words, classes, parameters)

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> ConvolutionalNetwork:
        return self._network_of(
            InputVocabulary.from_stored(stored), Classes.from_stored(stored), parameters
        )

    def _network_of(
        self, words: InputVocabulary, classes: Classes, parameters: Parameters
    ) -> ConvolutionalNetwork:
        spec = ClassifierSpec(self._part(ConvolutionalSettings), words, classes)
        return ConvolutionalNetwork(spec, parameters)


def _strongest_windows(
    network: ConvolutionalNetwork, spans: Spans, ids: NDArray[np.int32], k: int
) -> list[dict[tuple[int, ...], float]]:
    """For each channel, the `k` distinct windows of `ids` with the highest values."""
    width = network.settings.widths[0]
    convolve = network.layers[0]
    best: list[dict[tuple[int, ...], float]] = []
    for chosen in by_length(spans):
        lengths = spans.lengths[chosen]
        tokens = Segments.of(network.device, lengths)
        wide = Segments.of(network.device, lengths + (width - 1))
        starts = network.device.upload(spans.starts[chosen])
        vectors, _ = network.words.of_runs(spans.resident, starts, tokens, Context())
        convolved, _ = convolve(vectors, tokens, wide)
        padded = np.full(wide.n_rows + width - 1, _OUTSIDE)
        padded[ranges(wide.lengths.cumsum() - lengths, lengths)] = ids[spans.places_of(chosen)]
        windows = np.lib.stride_tricks.sliding_window_view(padded, width)
        windows, first_rows = np.unique(windows, axis=0, return_index=True)
        values = network.device.to_host(convolved)[first_rows].T
        best = best or [{} for _ in values]
        for channel, rows in enumerate(np.argsort(-values, axis=1)[:, :k]):
            highest = zip(
                map(tuple, windows[rows].tolist()), values[channel, rows].tolist(), strict=True
            )
            merged = dict(highest) | best[channel]
            best[channel] = dict(sorted(merged.items(), key=lambda item: -item[1])[:k])
    return best
