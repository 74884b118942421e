"""NeuralLM."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore._model import Model
from vsmcore._settings import setting
from vsmcore._supervisor import Callback, Supervisor
from vsmcore.lm.language_model import LanguageModel, Predictor
from vsmcore.lm.lexicon import UNKNOWN, Lexicon, as_sentences
from vsmcore.lm.neural import word_files
from vsmcore.lm.neural.morphology import Morphology, segment_by_morfessor
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.lm.neural.settings import NetworkSettings
from vsmcore.lm.neural.short_list import ShortList, estimated_ngrams
from vsmcore.lm.neural.spec import NetworkSpec
from vsmcore.lm.neural.task import NextWordTask
from vsmcore.lm.neural.word_files import Labels
from vsmcore.nn.fitted import TrainerState
from vsmcore.nn.model import NeuralModel
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus
from vsmcore.text.file_options import FileOptions, Reading
from vsmcore.text.keys import Key, Keys
from vsmcore.text.reading import TextData, as_corpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.vectors import Vectors
from vsmcore.vectors.pretrained import as_pretrained, pretrained_rows

if TYPE_CHECKING:
    from typing_extensions import Unpack

_SMALL_TEXT = 10_000


class NeuralLM(NetworkSettings, TokenizerSettings, NeuralModel[LanguageNetwork], LanguageModel):
    """A small neural language model, whose probabilities are exactly normalised.

    On a CPU, the same seed gives exactly the same model with any number of threads.
    """

    _kind = "neural-lm"

    carry_state: bool = setting(
        False, "Keep a recurrent model's state from one sentence to the next, until a blank line."
    )

    def fit(
        self,
        data: TextData,
        *,
        validation: TextData | None = None,
        vectors: Vectors | PathLike | None = None,
        classes: Labels | None = None,
        tags: Labels | None = None,
        morphemes: Labels | None = None,
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        **reading: "Unpack[Reading]",
    ) -> "NeuralLM":
        """Trains from scratch on a `Corpus`, a file, or any iterable of sentences.

        With `validation`, training stops early and keeps the best epoch. `vectors` are pretrained
        word vectors to start from. `classes`, `tags` and `morphemes` are files or mappings with an
        entry for each word, and `morphemes="morfessor"` learns the morphemes. The other arguments
        are as for `Word2Vec.fit`.
        """
        self._check_word_files(vectors, classes, tags, morphemes)
        supervisor = Supervisor(self, callbacks, checkpoint, resume, progress)
        options = FileOptions().set_params(**reading)
        pretrained = None if vectors is None else as_pretrained(vectors, self.dim)
        text = as_corpus(
            data, self._make_tokenizer(), options, threads=self.threads, progress=progress
        )
        corpus = limited(as_sentences(text), self)
        if supervisor.resumed:  # Format version 1 trained on the markers around sentences too.
            with_markers = limited(text, self)
            saved = supervisor.resumed.record("run", TrainerState).data_fingerprint
            if saved.startswith(with_markers._fingerprint()):
                corpus = with_markers
        held_out = None
        if validation is not None:
            held_out = as_corpus(validation, corpus._tokenizer, options)._require_tokens()

        def new_network(parameters: Parameters) -> LanguageNetwork:
            spec = spec_for(self, corpus)
            start = None
            if pretrained is not None:
                start = pretrained_rows(pretrained, spec.lexicon.vocabulary)
            self._add_word_files(spec, classes, tags, morphemes, options.encoding)
            prepare_output(self, spec, corpus, progress)
            network = LanguageNetwork(spec, parameters)
            if start and network.words:
                network.words.start_from(*start)
            return network

        def task_for(network: LanguageNetwork) -> NextWordTask:
            batch_size = self._batch_size_for(corpus.n_tokens, network.parameters.batch_scale)
            return NextWordTask(network, corpus, held_out, batch_size, self.seed, self.carry_state)

        self._train(supervisor, new_network, task_for)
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
        """The vectors of `words`. An unseen word gets the sum of its known morphemes' vectors."""
        if isinstance(words, str):
            raise SettingError(f"expected a list of words; for one, write [{words!r}]")
        words = list(dict.fromkeys(words))
        known = self.vectors
        with self._working() as network:
            assert network.words
            learned = network.parameters.device.to_host(network.words.learned.value)
        morphology = network.spec.morphology

        def vector_of(word: Key) -> NDArray[np.float32]:
            rows = morphology.rows_of_unseen(str(word)) if morphology and word not in known else []
            return learned[rows].sum(axis=0) if rows else known[word]  # type: ignore[no-any-return]

        matrix = np.array([vector_of(word) for word in words], np.float32).reshape(-1, known.dim)
        return Vectors._of(Keys.of(words, known._keys.tokenizer), matrix)

    @property
    def _carries_state(self) -> bool:
        return bool(self._require_fitted().settings["carry_state"])

    @contextlib.contextmanager
    def _predictor(self) -> Iterator[Predictor]:
        with self._working() as network:
            yield predictor_of(network, carries_state=self._carries_state)

    def _network_in(self, stored: _storage.Stored, parameters: Parameters) -> LanguageNetwork:
        return LanguageNetwork(
            NetworkSpec.from_stored(stored, self._part(NetworkSettings)), parameters
        )

    def _check_word_files(
        self, vectors: object, classes: object, tags: object, morphemes: object
    ) -> None:
        if classes is not None and self.output != "class":
            raise SettingError(f"classes need the class output layer, not {self.output}")
        if tags is not None and not self._direct_words:
            raise SettingError("tags are for direct features; set direct_order too")
        if self.architecture == "loglinear" and not (vectors is None and morphemes is None):
            raise SettingError("a loglinear model has no word vectors, so no morphemes either")

    def _summary(self) -> dict[str, object]:
        return self._vocabulary_summary() | super()._summary()

    def _add_word_files(
        self,
        spec: NetworkSpec,
        classes: Labels | None,
        tags: Labels | None,
        morphemes: Labels | None,
        encoding: str,
    ) -> None:
        lexicon = spec.lexicon
        if classes is not None:
            spec.classes = word_files.label_ids(classes, lexicon, "classes", encoding)
        if tags is not None:
            spec.tags = word_files.label_ids(tags, lexicon, "tags", encoding)
        if isinstance(morphemes, str) and morphemes == "morfessor":
            morphemes = segment_by_morfessor(list(map(str, lexicon.vocabulary.keys)), self.seed)
        if morphemes is not None:
            spec.morphology = Morphology(lexicon, word_files.read_segmentation(morphemes, encoding))


def spec_for(settings: NetworkSettings, corpus: Corpus) -> NetworkSpec:
    lexicon = Lexicon.of(corpus.vocabulary)
    counts = lexicon.counts_in(corpus, lexicon.training_text(corpus).count_predictions())
    return NetworkSpec(settings._part(NetworkSettings), lexicon, counts)


def prepare_output(
    model: Model[Any], spec: NetworkSpec, corpus: Corpus, progress: bool | None
) -> None:
    """Gives the spec the classes, the tree or the n-grams that its output layer needs."""
    settings = spec.settings
    draft_vectors = None
    if (settings.output, settings.tree) == ("tree", "trained"):
        # The output vectors of a quick model show what is predicted alike.
        draft = NeuralLM(architecture="lbl", output="nce", epochs=2, l2=0.1, seed=model.seed)
        draft.set_params(device=model._wanted_device, threads=model.threads)
        draft.fit(corpus, progress=progress)
        draft_vectors = draft._network.parameters.on_host()["output"]
    spec.group_words(spec.lexicon.training_text(corpus), model.seed, draft_vectors, progress)
    if settings.output == "short-list":
        ngrams = estimated_ngrams(corpus, settings.ngram_order, model.threads)
        spec.short_list = ShortList(spec.lexicon, settings.short_list, ngrams)


def limited(text: Corpus, settings: NetworkSettings) -> Corpus:
    """Words seen once teach the model about unknown ones, unless the text marks its own."""
    words = text._require_tokens()._all_words
    keeps_all = UNKNOWN in words or text.n_tokens < _SMALL_TEXT or words.counts[0] < 2
    return text._with_limits(settings.min_count, settings.max_vocabulary, 1 if keeps_all else 2)
