"""From the vectors of words to those of phrases, and back."""

from vsmcore.composition.decomposition import Decomposition
from vsmcore.composition.lexical_function import LexicalFunction
from vsmcore.composition.mixtures import (
    Additive,
    Combined,
    Dilation,
    FullAdditive,
    Multiplicative,
    WeightedAdditive,
)
from vsmcore.composition.verbs import Kronecker, Relational

__all__ = [
    "Additive",
    "Combined",
    "Decomposition",
    "Dilation",
    "FullAdditive",
    "Kronecker",
    "LexicalFunction",
    "Multiplicative",
    "Relational",
    "WeightedAdditive",
]
