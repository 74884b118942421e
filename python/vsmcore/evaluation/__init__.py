"""Scoring vectors against people's judgements."""

from vsmcore.evaluation.evaluate import evaluate
from vsmcore.evaluation.result import Evaluation

__all__ = ["Evaluation", "evaluate"]
