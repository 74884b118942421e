"""Models of whole sentences. Each has `encode`."""

from vsmcore.sentences.convolutional.model import DCNN
from vsmcore.sentences.linear.model import LinearClassifier
from vsmcore.sentences.recursive.model import RecursiveNet

__all__ = ["DCNN", "LinearClassifier", "RecursiveNet"]
