"""Shares each direction's scale between the input and the output table as one machine does.

One machine shares all evenly but the widest, the part that words have in common, which it leaves
mostly to the outputs. Damping upsets that, and blurs the cosines though not the predictions.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.backend.word2vec_job import Weights
from vsmcore.words import Word2Vec

_BLOCK = 1 << 14
_RIDGE = 1e-4  # Of the mean variance. It leaves alone the directions that neither table uses.
_COMMON_SCALE = 0.5  # What one machine's inputs have of an even share.


def gains_by_balancing(model: Word2Vec) -> bool:
    """A mean of input rows, or a tree, makes the tables uneven on one machine too."""
    return model.architecture == "skipgram" and model.loss in ("ns", "nce") and not model.subwords


def balanced(weights: Weights) -> Weights:
    """Every product of an input and an output stays as it is."""
    inputs = _gram_of(weights.input)
    outputs = _gram_of(weights.output)
    ridge = _RIDGE * np.trace(inputs + outputs) / len(inputs) * np.eye(len(inputs))
    root = _power(inputs + ridge, 0.5)
    inverse_root = _power(inputs + ridge, -0.5)
    squared = inverse_root @ _power(root @ (outputs + ridge) @ root, 0.5) @ inverse_root
    even = _power(squared, 0.5)
    common = np.linalg.eigh(even @ inputs @ even)[1][:, -1:]
    change = even - (1 - _COMMON_SCALE) * even @ common @ common.T
    stretch = change.astype(np.float32)
    shrink = np.linalg.inv(change).T.astype(np.float32)
    return replace(weights, input=weights.input @ stretch, output=weights.output @ shrink)


def _gram_of(table: NDArray[np.float32]) -> Any:
    blocks = (table[part].astype(np.float64) for part in slices_of(len(table), _BLOCK))
    return sum(block.T @ block for block in blocks)


def _power(symmetric: NDArray[np.float64], power: float) -> Any:
    eigenvalues, axes = np.linalg.eigh(symmetric)
    return axes * eigenvalues**power @ axes.T
