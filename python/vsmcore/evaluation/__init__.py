"""Scoring vectors against people's judgements."""

from vsmcore.evaluation.comparison import Comparison, compare
from vsmcore.evaluation.result import Evaluation
from vsmcore.evaluation.tasks import evaluate

__all__ = ["Comparison", "Evaluation", "compare", "evaluate"]
