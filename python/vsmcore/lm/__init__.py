"""Language models."""

from vsmcore.lm.language_model import LanguageModel, Perplexity
from vsmcore.lm.neural.model import NeuralLM

__all__ = ["LanguageModel", "NeuralLM", "Perplexity"]
