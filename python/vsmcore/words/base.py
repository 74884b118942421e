"""What the models that train on word2vec's kernels have in common."""

from typing import TypeVar

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore._model import Epoch, Model
from vsmcore._supervisor import Supervisor
from vsmcore.backend.word2vec_job import Word2VecSpec
from vsmcore.text import Corpus, Vocabulary
from vsmcore.vectors import Vectors
from vsmcore.words.fitted import FittedWord2Vec, Word2VecState
from vsmcore.words.training import Word2VecTraining, kernel_for

AnyFitted = TypeVar("AnyFitted", bound=FittedWord2Vec)


class Word2VecBase(Model[AnyFitted]):
    deterministic: bool  # A subclass declares the setting.

    @property
    def vectors(self) -> Vectors:
        """Each word's input vector, most frequent word first."""
        return self._require_fitted().vectors()

    @property
    def vocabulary(self) -> Vocabulary:
        return self._require_fitted().vocabulary

    @property
    def history(self) -> list[Epoch]:
        """The mean loss of a prediction, and the speed, in each finished epoch."""
        return list(self._fitted.state.history) if self._fitted else []

    @property
    def _wanted_device(self) -> str:
        return "cpu" if self.deterministic else self.device

    def _check_settings(self) -> None:
        if self.deterministic and self.device.startswith("cuda"):
            raise SettingError("deterministic training runs on the CPU; leave out device")
        super()._check_settings()

    def _resumed(self, supervisor: Supervisor, fresh: Word2VecState) -> AnyFitted | None:
        stored = supervisor.resumed
        return None if stored is None else self._restore(stored).resumed(fresh)

    def _run(
        self, supervisor: Supervisor, fitted: AnyFitted, corpus: Corpus, spec: Word2VecSpec
    ) -> None:
        epochs = fitted.settings["epochs"]
        device_name, kernel = kernel_for(self, spec, fitted.tables(), corpus.n_tokens, epochs)
        fitted.source = kernel.weights
        supervisor.run(Word2VecTraining(fitted, kernel, device_name, corpus, spec))

    def _contents(self) -> _storage.Contents:
        return self._require_fitted().contents()
