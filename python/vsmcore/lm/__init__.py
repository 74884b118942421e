"""Language models."""

from vsmcore.lm.language_model import LanguageModel, Perplexity
from vsmcore.lm.mixture import MixtureLM
from vsmcore.lm.neural.model import NeuralLM
from vsmcore.lm.ngram.model import NgramLM
from vsmcore.lm.ngram.prediction import NgramState
from vsmcore.lm.reranker import Reranker

__all__ = [
    "LanguageModel",
    "MixtureLM",
    "NeuralLM",
    "NgramLM",
    "NgramState",
    "Perplexity",
    "Reranker",
]
