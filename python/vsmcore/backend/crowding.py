"""Keeping word2vec stable when many workers change the same rows from the same stale values.

The constants come from benchmarks/lockstep.py. See docs/gpu.md.
"""

from typing import Any, NamedTuple

import numpy as np

from vsmcore.backend.word2vec_job import Word2VecSpec, stretch_length

MOST_WARPS = 2048  # An H100 holds 2,112 warps of either skip-gram kernel.
STRETCHES_PER_WARP = 4  # In an epoch.
CROWD_RATE = 32 * 0.05  # The most that a row's learning rates may add up to in one step of all.
RING_WEIGHT = 1.0  # How much each step that a row spends in a ring counts. See gpu_damping_for.
MOST_PER_ROUND = 16  # Stretches, and so the most threads that can work.
ROUNDS_PER_EPOCH = 256  # The fewest, unless each has one stretch.
ROUND_BOLDNESS = 2  # Subsampling leaves about half of a stretch's tokens.


class Damping(NamedTuple):
    """A factor for the changes to each row."""

    input: Any
    output: Any


class Rounds(NamedTuple):
    """See csrc/cpu/word2vec_rounds.h."""

    size: int
    damping: Damping


def useful_warps(spec: Word2VecSpec, n_tokens: int) -> int:
    """A small corpus gets fewer, so that an epoch is never one single step of all."""
    stretches = n_tokens // stretch_length(spec.window)
    return max(1, min(MOST_WARPS, stretches // STRETCHES_PER_WARP))


def rounds_for(spec: Word2VecSpec, n_tokens: int) -> Rounds:
    """A stretch can only bring a row to rest, so the mean of their changes is always safe."""
    length = stretch_length(spec.window)
    size = max(1, min(MOST_PER_ROUND, n_tokens // length // ROUNDS_PER_EPOCH))
    damping = damping_for(spec, size * length / ROUND_BOLDNESS)
    return Rounds(
        size, Damping(*(np.maximum(factors, np.float32(1 / size)) for factors in damping))
    )


def damping_for(spec: Word2VecSpec, windows: float) -> Damping:
    """Slows each row in proportion to the changes that it expects from so many windows at once."""
    crowds = (windows * one * (spec.first_rate / CROWD_RATE) for one in changes_per_window(spec))
    return Damping(*((1 / np.maximum(crowd, 1)).astype(np.float32) for crowd in crowds))


def gpu_damping_for(spec: Word2VecSpec, warps: int, has_ring: bool) -> Damping:
    """Other warps do not see an input row's changes for as long as it is held in a ring.

    The ring kernel holds every token there, and the general kernel those made of subwords.
    """
    damping = damping_for(spec, warps)
    if not has_ring and spec.parts is None:
        return damping
    steps_held = min(2 * spec.window, spec.most_contexts) + 1
    if spec.cbow:  # A row's change moves the mean of a window by only its share.
        steps_held /= spec.contexts
    windows = warps * max(RING_WEIGHT * steps_held, 1)
    return Damping(damping_for(spec, windows).input, damping.output)


def changes_per_window(spec: Word2VecSpec) -> tuple[Any, Any]:
    """How many each input row and each output row expects."""
    shares = spec.kept_shares
    inputs = shares
    if spec.parts is not None:
        inputs = np.bincount(spec.parts, np.repeat(shares, np.diff(spec.part_offsets)))
    inputs = spec.contexts * inputs
    if spec.tag_shares is not None:
        inputs = np.concatenate([inputs, spec.tag_shares])
    decisions = np.zeros(len(shares))
    if spec.has_tree:
        path_shares = np.repeat(shares, np.diff(spec.path_offsets))
        decisions += np.bincount(spec.path_steps >> 1, path_shares, len(shares))
    if spec.has_noise:
        decisions += shares + spec.negatives * spec.noise_shares
    return inputs, decisions * (1 if spec.cbow else spec.inputs)
