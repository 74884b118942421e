"""What a GPU's ring kernel must compute: each token trains a copy of its row, as with subwords."""

from dataclasses import replace

import numpy as np

from tests.backend.word2vec_reference import Reference


def ring_reference(problem, damping=None):
    """The trained reference. A word without subwords is its own one part."""
    spec = problem.spec
    if spec.parts is None:
        n_words = len(spec.keep)
        spec = replace(spec, part_offsets=np.arange(n_words + 1), parts=np.arange(n_words))
    return Reference(spec, problem.weights, damping).train(problem.text, problem.stretches)
