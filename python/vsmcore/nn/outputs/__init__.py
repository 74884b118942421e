"""Output layers: from a vector for each example to a distribution over many words."""

from vsmcore.nn.outputs.classes import ClassOutput
from vsmcore.nn.outputs.scorer import Direct, Features, Output
from vsmcore.nn.outputs.softmax import NceOutput, SoftmaxOutput
from vsmcore.nn.outputs.tree import TreeOutput

__all__ = [
    "ClassOutput",
    "Direct",
    "Features",
    "NceOutput",
    "Output",
    "SoftmaxOutput",
    "TreeOutput",
]
