"""RecursiveNet."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters
from vsmcore.sentences.classifier import SentenceClassifier
from vsmcore.sentences.recursive.forest import binarized, tree_of
from vsmcore.sentences.recursive.network import RecursiveNetwork, RecursiveSpec, category_pairs
from vsmcore.sentences.recursive.settings import Pooling, RecursiveSettings
from vsmcore.sentences.words import UNKNOWN, Texts, Words
from vsmcore.text import Tree
from vsmcore.text.labels import Classes, LabelledTexts, as_path, labelled_data, listed_texts
from vsmcore.text.reading import as_corpus
from vsmcore.vectors import Vectors

_SHARED_WEIGHTS = ("compose.weights", "compose.bias", "compose.tensor", "compose.matrices")


class RecursiveNet(RecursiveSettings, SentenceClassifier[RecursiveNetwork]):
    """Classifies texts, and gives each a vector, by composing their words up a binary tree."""

    _kind = "recursive"

    def fit(
        self,
        texts: Any,
        labels: Iterable[Any] | None = None,
        *,
        validation: Any = None,
        vectors: Vectors | PathLike | None = None,
        unlabelled: Any = None,
        pretrained: "RecursiveNet | PathLike | None" = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: Any,
    ) -> "RecursiveNet":
        """As `DCNN.fit`. With `reconstruction=1` it takes texts alone.

        `unlabelled` is more texts, or a file of them, for the autoencoder. `pretrained` is a
        fitted RecursiveNet, or its file, whose word vectors and composition it starts from.
        """
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        if unlabelled is not None and not self.reconstruction:
            raise SettingError("only the autoencoder learns without labels; set reconstruction")
        if isinstance(pretrained, str | os.PathLike):
            pretrained = RecursiveNet.load(pretrained)
        if pretrained is not None:
            if vectors is not None or not isinstance(pretrained, RecursiveNet):
                raise SettingError("pretrained takes a RecursiveNet, which brings its own vectors")
            vectors = pretrained._all_vectors()
        encoding = reading.get("encoding", "utf-8")
        more = (
            [] if unlabelled is None else listed_texts(as_path(unlabelled), {"encoding": encoding})
        )
        start = pretrained._hand_weights_to if pretrained else None
        self._fit(supervisor, texts, labels, validation, vectors, reading, more, start)
        return self

    def predict_tree(self, text: Any) -> Tree:
        """The binary tree that the model sees in one text, with its prediction at each node."""
        names = self._classes().names
        (text,) = listed_texts([text], {})
        with self._working() as network:
            words = network.spec.words
            climbed = network.climb(
                network.examples_of(words.encoded([text])), np.array([0]), Context()
            )
            found = network.probabilities_of(network.pooled(climbed, Context())[0]).argmax(axis=1)
        if words.tokenizer._phrases:
            (text,) = as_corpus([text], words.tokenizer)
        elif isinstance(text, str):
            text = words.tokenizer._split(text)
        tokens = text.words if isinstance(text, Tree) else text or [UNKNOWN]
        return tree_of(climbed.children, [names[n] for n in found[climbed.levels.places]], tokens)

    def _data_of(self, texts: Any, labels: Any, reading: Mapping[str, Any]) -> LabelledTexts:
        if self.reconstruction < 1:
            return labelled_data(texts, labels, reading)
        if labels is not None:
            raise SettingError("at reconstruction=1 the labels would have no effect; lower it")
        if not (listed := listed_texts(as_path(texts), reading)):
            raise DataError("there are no texts")
        return LabelledTexts(listed, None)

    def _new_network(
        self, words: Words, classes: Classes, texts: Texts, parameters: Parameters
    ) -> RecursiveNetwork:
        trees = list(filter(None, texts.trees)) if self.trees == "parsed" else []
        pairs: dict[tuple[str, str], None] = {}
        if self.composition == "untied":
            for tree in trees:
                pairs |= dict.fromkeys(category_pairs(binarized(tree), classes))
            if not any(map(any, pairs)):
                raise DataError("untied needs trees whose nodes have categories, such as NP")
        pooling = self.pooling or ("root" if trees else "mean")
        return self._network_of(words, classes, list(pairs), pooling, parameters)

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> RecursiveNetwork:
        pairs = stored.json_array("category_pairs", list[tuple[str, str]])
        known = Words.from_stored(stored), Classes.from_stored(stored)
        return self._network_of(*known, pairs, stored.record("pooling", Pooling), parameters)  # type: ignore[arg-type]

    def _network_of(
        self,
        words: Words,
        classes: Classes,
        pairs: list[tuple[str, str]],
        pooling: Pooling,
        parameters: Parameters,
    ) -> RecursiveNetwork:
        settings = self._part(RecursiveSettings).set_params(pooling=pooling)
        if not classes:  # The cheapest reconstruction would be to make all words alike.
            settings.frozen = True
        return RecursiveNetwork(RecursiveSpec(settings, words, classes, pairs), parameters)

    def _all_vectors(self) -> Vectors:
        others = self._network.spec.words.others
        return self.vectors.add(others.keys, others.matrix) if len(others) else self.vectors

    def _hand_weights_to(self, network: RecursiveNetwork) -> None:
        """Those that both have, and that belong to no word, category or class."""
        own = self._network.parameters
        with own.device.active():
            values = own.on_host()
        for name, parameter in network.parameters.by_name.items():
            if name in values and (name in _SHARED_WEIGHTS or name.startswith("decoder.")):
                parameter.value[...] = network.device.upload(values[name])
