"""Keeping word2vec stable when thousands of warps change the same rows from the same stale values.

The constants come from benchmarks/lockstep.py. See docs/gpu.md.
"""

from typing import Any, NamedTuple

import numpy as np

from vsmcore.backend.word2vec_job import Rules, stretch_length

MOST_WARPS = 2048  # An H100 holds 2,112 warps of the skip-gram kernel.
STRETCHES_PER_WARP = 4  # In an epoch.
CROWD_RATE = 32 * 0.05  # The most that a row's learning rates may add up to in one step of all.


class Damping(NamedTuple):
    """A factor for the changes to each row."""

    input: Any
    output: Any


def useful_warps(rules: Rules, n_tokens: int) -> int:
    """A small corpus gets fewer, so that an epoch is never one single step of all."""
    stretches = n_tokens // stretch_length(rules.window)
    return max(1, min(MOST_WARPS, stretches // STRETCHES_PER_WARP))


def damping_for(rules: Rules, warps: int) -> Damping:
    """Slows each row in proportion to the changes that it expects in one step of all warps."""
    contexts, shares = rules.window + 1, rules.kept_shares
    if rules.loss == "hs":
        path_shares = np.repeat(shares, np.diff(rules.path_offsets))
        decisions = np.bincount(rules.path_steps >> 1, path_shares, len(shares))
    else:
        decisions = shares + rules.negatives * rules.noise_shares
    changes = contexts * shares, decisions * (1 if rules.cbow else contexts)
    crowds = (warps * per_window * (rules.first_rate / CROWD_RATE) for per_window in changes)
    return Damping(*((1 / np.maximum(crowd, 1)).astype(np.float32) for crowd in crowds))
