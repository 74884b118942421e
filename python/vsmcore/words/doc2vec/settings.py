"""The settings of doc2vec."""

from typing import Literal

from vsmcore._settings import Settings, setting, with_default
from vsmcore.words.settings import Word2VecSettings


class Doc2VecSettings(Settings):
    architecture: Literal["dbow", "dm"] = setting(
        "dbow",
        "Distributed bag of words predicts each word from its document's vector. Distributed "
        "memory predicts it from that vector combined with the words around it.",
    )
    train_words: bool = setting(
        True, "With dbow, also train word vectors by skip-gram. dm always trains them."
    )
    combine: Literal["mean", "sum", "concat"] = setting(
        "mean", "How dm makes one vector of the document's and the words' vectors."
    )
    loss: Literal["ns", "hs", "nce", "hs+ns"] = with_default(Word2VecSettings, "loss", "ns")
    dim: int = with_default(Word2VecSettings, "dim", 100)
    window: int = with_default(Word2VecSettings, "window", 10)
    full_windows: bool = with_default(Word2VecSettings, "full_windows", False)
    negatives: int = with_default(Word2VecSettings, "negatives", 5)
    noise_exponent: float = with_default(Word2VecSettings, "noise_exponent", 0.75)
    epochs: int = with_default(Word2VecSettings, "epochs", 20)
    inference_epochs: int | None = setting(
        None,
        "Passes over a new document in encode. Default: half of epochs, and at least 5.",
        at_least=1,
        at_most=1_000_000,
    )
    sample: float | None = with_default(Word2VecSettings, "sample", None)
    learning_rate: float = with_default(Word2VecSettings, "learning_rate", 0.025)
    final_learning_rate: float | None = with_default(Word2VecSettings, "final_learning_rate", None)
    deterministic: bool = with_default(Word2VecSettings, "deterministic", False)
    min_count: int | None = with_default(
        Word2VecSettings,
        "min_count",
        None,
        "Leave out words that occur less often. Default: 2, or a corpus's own vocabulary.",
    )
    max_vocabulary: int | None = with_default(Word2VecSettings, "max_vocabulary", None)

    @property
    def _concatenates(self) -> bool:
        return self.architecture == "dm" and self.combine == "concat"

    @property
    def _has_word_vectors(self) -> bool:
        return self.architecture == "dm" or self.train_words

    def _as_word2vec(self) -> Word2VecSettings:
        """Those of the same model without its tags. A concatenation is left to the caller."""
        shared = Word2VecSettings._declared.keys() & Doc2VecSettings._declared.keys()
        values = {name: getattr(self, name) for name in shared}
        is_memory = self.architecture == "dm"
        values["architecture"] = "cbow" if is_memory else "skipgram"
        values["combine"] = "sum" if is_memory and self.combine == "sum" else "mean"
        values["full_windows"] = self.full_windows or self._concatenates
        return Word2VecSettings(**values)
