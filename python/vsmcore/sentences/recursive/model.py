"""RecursiveNet."""

import os
from collections.abc import Hashable, Iterable, Mapping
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
from vsmcore.sentences.words import UNKNOWN, EncodedTexts, InputVocabulary
from vsmcore.text import Corpus, Tree
from vsmcore.text.labels import Classes, LabelledTexts, as_path, labelled_data, listed_texts
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.vectors import Vectors

_SHARED_WEIGHTS = ("compose.weights", "compose.bias", "compose.tensor", "compose.matrices")


class RecursiveNet(RecursiveSettings, SentenceClassifier[RecursiveNetwork]):
    """A recursive neural network that classifies texts by composing words along a binary tree."""

    _kind = "recursive"

    def fit(
        self,
        texts: TextData,
        labels: Iterable[Any] | None = None,
        *,
        validation: Any = None,
        vectors: Vectors | PathLike | None = None,
        unlabelled: TextData | None = None,
        pretrained: "RecursiveNet | PathLike | None" = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: Any,
    ) -> "RecursiveNet":
        """Trains from scratch, as `DCNN.fit` does. With `reconstruction=1`, it needs no labels.

        `unlabelled` is extra texts, or a file of them, to train the autoencoder on. `pretrained` is
        a fitted RecursiveNet, or its file, whose word vectors and composition weights to start
        from.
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
        unlabelled_texts: list[Any] | Corpus = []
        if unlabelled is not None:
            encoding = reading.get("encoding", "utf-8")
            unlabelled_texts = listed_texts(as_path(unlabelled), {"encoding": encoding})
        initialize = pretrained._copy_weights_to if pretrained else None
        self._fit(
            supervisor, texts, labels, validation, vectors, reading, unlabelled_texts, initialize
        )
        return self

    def predict_tree(self, text: Any) -> Tree:
        """Returns the binary tree of one text, with a predicted label at each node."""
        names = self._classes().names
        (text,) = listed_texts([text], {})
        with self._working() as network:
            words = network.spec.words
            forest = network.examples_of(words.encoded([text]))
            composed = network.compose(forest, np.array([0]), Context())
            vectors, _ = network.pooled(composed, Context())
            predicted = network.probabilities_of(vectors).argmax(axis=1)
        if words.tokenizer._phrases:
            (text,) = as_corpus([text], words.tokenizer)
        elif isinstance(text, str):
            text = words.tokenizer._split(text)
        tokens = text.words if isinstance(text, Tree) else text or [UNKNOWN]
        return tree_of(
            composed.children, [names[n] for n in predicted[composed.levels.row_of_node]], tokens
        )

    def _data_of(
        self, texts: TextData, labels: Iterable[Hashable] | None, reading: Mapping[str, Any]
    ) -> LabelledTexts:
        if self.reconstruction < 1:
            return labelled_data(texts, labels, reading)
        if labels is not None:
            raise SettingError("at reconstruction=1 the labels would have no effect; lower it")
        if not (listed := listed_texts(as_path(texts), reading)):
            raise DataError("there are no texts")
        return LabelledTexts(listed, None)

    def _new_network(
        self, words: InputVocabulary, classes: Classes, texts: EncodedTexts, parameters: Parameters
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
        pooling: Pooling = stored.record("pooling", Pooling)  # type: ignore[arg-type]
        words = InputVocabulary.from_stored(stored)
        return self._network_of(words, Classes.from_stored(stored), pairs, pooling, parameters)

    def _network_of(
        self,
        words: InputVocabulary,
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

    def _copy_weights_to(self, network: RecursiveNetwork) -> None:
        """Those that both have, and that belong to no word, category or class."""
        source = self._network.parameters
        with source.device.active():
            values = source.on_host()
        for name, parameter in network.parameters.by_name.items():
            if name in values and (name in _SHARED_WEIGHTS or name.startswith("decoder.")):
                parameter.value[...] = network.device.upload(values[name])
