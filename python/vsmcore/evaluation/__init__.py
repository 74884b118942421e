"""Scoring vectors against people's judgements."""

from vsmcore.evaluation.comparison import Comparison, compare
from vsmcore.evaluation.evaluate import evaluate
from vsmcore.evaluation.result import Evaluation

__all__ = ["Comparison", "Evaluation", "compare", "evaluate"]
