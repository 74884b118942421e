"""Vector space models of meaning."""

import importlib
import typing

from vsmcore._errors import (
    DataError,
    DeviceError,
    DivergenceError,
    Error,
    FileError,
    NotFittedError,
    SettingError,
    UnknownKeyError,
)

if typing.TYPE_CHECKING:
    from vsmcore import composition, datasets, plots
    from vsmcore import distributed as distributed
    from vsmcore._loading import load
    from vsmcore._model import Epoch
    from vsmcore.evaluation import Comparison, Evaluation, compare, evaluate
    from vsmcore.joint import BilingualModel, ConditionalLM, ImageTextModel, SentenceEncoder
    from vsmcore.lm import (
        LanguageModel,
        MixtureLM,
        NeuralLM,
        NgramLM,
        NgramState,
        Perplexity,
        Reranker,
    )
    from vsmcore.sentences import DCNN, LinearClassifier, RecursiveNet
    from vsmcore.text import Corpus, Tokenizer, Tree, Vocabulary, read_labelled
    from vsmcore.vectors import Vectors
    from vsmcore.words import CountModel, Counts, Doc2Vec, RankingEmbeddings, Word2Vec

__version__ = "0.2.0"

__all__ = [
    "DCNN",
    "BilingualModel",
    "Comparison",
    "ConditionalLM",
    "Corpus",
    "CountModel",
    "Counts",
    "DataError",
    "DeviceError",
    "DivergenceError",
    "Doc2Vec",
    "Epoch",
    "Error",
    "Evaluation",
    "FileError",
    "ImageTextModel",
    "LanguageModel",
    "LinearClassifier",
    "MixtureLM",
    "NeuralLM",
    "NgramLM",
    "NgramState",
    "NotFittedError",
    "Perplexity",
    "RankingEmbeddings",
    "RecursiveNet",
    "Reranker",
    "SentenceEncoder",
    "SettingError",
    "Tokenizer",
    "Tree",
    "UnknownKeyError",
    "Vectors",
    "Vocabulary",
    "Word2Vec",
    "compare",
    "composition",
    "datasets",
    "evaluate",
    "load",
    "plots",
    "read_labelled",
]

# Each family loads on first use. These are searched in order, the lightest first.
_HOMES = [
    "text",
    "vectors",
    "words",
    "lm",
    "sentences",
    "joint",
    "_model",
    "_loading",
    "evaluation",
]
_MODULES = ["compat", "composition", "datasets", "distributed", "plots", "torch"]

if not typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return importlib.import_module(f"vsmcore.{name}")
        if name in __all__:
            for home in _HOMES:
                if value := getattr(importlib.import_module(f"vsmcore.{home}"), name, None):
                    return globals().setdefault(name, value)
        raise AttributeError(f"module 'vsmcore' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
