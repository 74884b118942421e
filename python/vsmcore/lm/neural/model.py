"""NeuralLM."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Callback, Model, Supervision
from vsmcore.lm.language_model import LanguageModel, Predictor
from vsmcore.lm.lexicon import UNKNOWN, Lexicon
from vsmcore.lm.neural import word_files
from vsmcore.lm.neural.morphology import Morphology, segment_by_morfessor
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.lm.neural.settings import NetworkSettings
from vsmcore.lm.neural.short_list import ShortList, estimated_ngrams
from vsmcore.lm.neural.spec import NetworkSpec
from vsmcore.lm.neural.task import NextWordTask
from vsmcore.lm.neural.word_files import Labels
from vsmcore.nn.model import NeuralModel, fingerprint_of
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.tables import PretrainedRows
from vsmcore.text import Corpus
from vsmcore.text.keys import Key, Keys
from vsmcore.text.streams import Sentences
from vsmcore.text.training_data import TrainingData, as_corpus, as_held_out, is_corpus
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained

_SMALL_TEXT = 10_000


class NeuralLM(NetworkSettings, NeuralModel[LanguageNetwork], LanguageModel):
    """A small, exactly normalised neural language model. On a CPU, a seed fixes every bit."""

    _kind = "neural-lm"

    def fit(
        self,
        data: TrainingData,
        *,
        validation: TrainingData | None = None,
        vectors: Vectors | PathLike | None = None,
        classes: Labels | None = None,
        tags: Labels | None = None,
        morphemes: Labels | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
    ) -> "NeuralLM":
        """Trains from scratch on a `Corpus`, a file, or any iterable of sentences.

        With `validation`, it stops early and keeps its best epoch. The input vectors start from
        `vectors`. `classes`, `tags` and `morphemes` are files or mappings, by word, and
        `morphemes="morfessor"` learns them. The other arguments are as for `Word2Vec.fit`.
        """
        self._check_plan(vectors, classes, tags, morphemes)
        device = self._device_for_fit()
        supervision = Supervision(callbacks, checkpoint, resume, progress)
        resumed = self._checkpoint_for(supervision)
        corpus = self._corpus_of(data, progress)
        lexicon = Lexicon.of(corpus)
        text = lexicon.sentences_of(corpus)
        held_out = None if validation is None else as_held_out(validation, lexicon.tokenizer)
        with device.active():
            if resumed:
                network = self._resumed_network(resumed, device)
            else:
                spec = spec_for(self, corpus, lexicon, text)
                known = None if vectors is None else pretrained_rows(vectors, self.dim, lexicon)
                self._add_knowledge(spec, classes, tags, morphemes)
                prepare_output(self, spec, corpus, text, progress)
                network = LanguageNetwork(spec, Parameters(device, self.seed))
                if known and network.words:
                    network.words.start_from(known)
            task = NextWordTask(network, text, held_out, self._batch_size_for(corpus), self.seed)
            self._train(network, task, fingerprint_of(corpus, held_out), resumed, supervision)
        return self

    @property
    def vectors(self) -> Vectors:
        """Each word's input vector, most frequent word first."""
        with self._working() as network:
            if network.words is None:
                raise SettingError("a loglinear model has no word vectors")
            keys = network.spec.lexicon.vocabulary._keys
            return Vectors._of(keys, network.word_vectors().copy())

    def vectors_for(self, words: Iterable[Key]) -> Vectors:
        """The vectors of `words`. With morphemes, an unseen word gets the sum of its known ones."""
        if isinstance(words, str):
            raise SettingError(f"expected a list of words; for one, write [{words!r}]")
        words, known = list(dict.fromkeys(words)), self.vectors
        with self._working() as network:
            assert network.words
            learned = network.parameters.device.to_host(network.words.learned.value)
        morphology = network.spec.morphology

        def vector_of(word: Key) -> NDArray[Any]:
            rows = morphology.rows_of_unseen(str(word)) if morphology and word not in known else []
            return learned[rows].sum(axis=0) if rows else known[word]  # type: ignore[no-any-return]

        matrix = np.array([vector_of(word) for word in words], np.float32).reshape(-1, known.dim)
        return Vectors._of(Keys.of(words, known._keys.tokenizer), matrix)

    @contextlib.contextmanager
    def _predictor(self) -> Iterator[Predictor]:
        with self._working() as network:
            yield predictor_of(network)

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> LanguageNetwork:
        return LanguageNetwork(
            NetworkSpec.from_stored(stored, self._part(NetworkSettings)), parameters
        )

    def _check_plan(self, vectors: Any, classes: Any, tags: Any, morphemes: Any) -> None:
        self._check_network()
        if classes is not None and self.output != "class":
            raise SettingError(f"classes need the class output layer, not {self.output}")
        if tags is not None and not self._direct_words:
            raise SettingError("tags are for direct features; set direct_order too")
        if self.architecture == "loglinear" and not (vectors is None and morphemes is None):
            raise SettingError("a loglinear model has no word vectors, so no morphemes either")

    def _corpus_of(self, data: TrainingData, progress: bool | None) -> Corpus:
        reading: dict[str, Any] = {"threads": self.threads, "progress": progress}
        corpus = as_corpus(data, min_count=None, min_count_for_text=1, **reading)
        min_count = self.min_count or (None if is_corpus(data) else min_count_for(corpus))
        return corpus._with_limits(min_count, self.max_vocabulary)

    def _add_knowledge(
        self, spec: NetworkSpec, classes: Labels | None, tags: Labels | None, morphemes: Any
    ) -> None:
        lexicon = spec.lexicon
        if classes is not None:
            spec.classes = word_files.label_ids(classes, lexicon, "classes")
        if tags is not None:
            spec.tags = word_files.label_ids(tags, lexicon, "tags")
        if isinstance(morphemes, str) and morphemes == "morfessor":
            morphemes = segment_by_morfessor(list(map(str, lexicon.vocabulary.keys)), self.seed)
        if morphemes is not None:
            spec.morphology = Morphology(lexicon, word_files.read_segmentation(morphemes))


def pretrained_rows(vectors: Vectors | PathLike, dim: int, lexicon: Lexicon) -> PretrainedRows:
    vectors = as_pretrained(vectors, dim)
    rows = {lexicon.id_of(key): row for row, key in reversed(list(enumerate(vectors.keys)))}
    rows.pop(lexicon.unknown, None)
    if not rows:
        raise DataError("the vectors have no word of the vocabulary")
    return PretrainedRows(np.array(list(rows)), vectors._on_host()[list(rows.values())])


def spec_for(
    model: NetworkSettings, corpus: Corpus, lexicon: Lexicon, text: Sentences
) -> NetworkSpec:
    counts = lexicon.counts_in(corpus, text.count_positions())
    return NetworkSpec(model._part(NetworkSettings), lexicon, counts)


def prepare_output(
    model: Model, spec: NetworkSpec, corpus: Corpus, text: Sentences, progress: bool | None
) -> None:
    """Gives the blueprint the classes, the tree or the n-grams that its output layer needs."""
    settings, drafted = spec.settings, None
    if (settings.output, settings.tree) == ("tree", "trained"):
        # The output vectors of a quick model show what is predicted alike.
        draft = NeuralLM(architecture="lbl", output="nce", epochs=2, l2=0.1, seed=model.seed)
        draft.set_params(device=model.device, threads=model.threads).fit(corpus, progress=progress)
        drafted = draft._require_fitted().network.parameters.on_host()["output"]
    spec.group_words(text, model.seed, drafted)
    if settings.output == "short-list":
        ngrams = estimated_ngrams(corpus, settings.ngram_order, model.threads)
        spec.short_list = ShortList(spec.lexicon, settings.short_list, ngrams)


def min_count_for(text: Corpus) -> int:
    """Words seen once teach the model about unknown ones, unless the text marks its own."""
    is_prepared = UNKNOWN in text.vocabulary
    return 1 if is_prepared or text.n_tokens < _SMALL_TEXT or text.vocabulary.counts[0] < 2 else 2
