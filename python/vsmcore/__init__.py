"""Vector space models of meaning."""

from vsmcore import composition, datasets, plots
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
from vsmcore._loading import load
from vsmcore._model import Epoch
from vsmcore.evaluation import Comparison, Evaluation, compare, evaluate
from vsmcore.joint import BilingualModel, ConditionalLM, ImageTextModel
from vsmcore.lm import LanguageModel, MixtureLM, NeuralLM, NgramLM, NgramState, Perplexity, Reranker
from vsmcore.sentences import DCNN, RecursiveNet
from vsmcore.text import Corpus, Tree, Vocabulary, read_labelled
from vsmcore.vectors import Vectors
from vsmcore.words import CountModel, Counts, RankingEmbeddings, Word2Vec

__version__ = "0.1.0"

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
    "Epoch",
    "Error",
    "Evaluation",
    "FileError",
    "ImageTextModel",
    "LanguageModel",
    "MixtureLM",
    "NeuralLM",
    "NgramLM",
    "NgramState",
    "NotFittedError",
    "Perplexity",
    "RankingEmbeddings",
    "RecursiveNet",
    "Reranker",
    "SettingError",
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
