"""Losses that bring row i of one matrix near to row i of another, by their cosine.

Each returns a loss for each pair, and the gradients of their sum with respect to both matrices.
"""

from vsmcore.backend import Array, Device
from vsmcore.backend.nn_kernels import matmul
from vsmcore.nn.layers import Context, unit_length

LossesAndGradients = tuple[Array, list[Array]]

# Cosines that do not rise with the targets would get no gradient, and nearly equal ones a huge one.
_SLOPE_RANGE = 0.5, 4


def batch_softmax(device: Device, left: Array, right: Array, scale: float) -> LossesAndGradients:
    """Each row picks its partner among all the other side's rows, by `scale` times the cosine."""
    xp = device.xp
    unit = unit_length(device)
    left, left_backward = unit(left, Context())
    right, right_backward = unit(right, Context())
    scores = matmul(device, left, right.T)
    row_sums = xp.empty(len(left), left.dtype)
    column_sums = xp.zeros(len(left), left.dtype)
    losses = xp.empty(len(left), left.dtype)
    device.run("exponentiate_cosines", scale, row_sums, scores)
    device.run("add_column_sums", scores, column_sums)
    device.run("matching_loss", scale, row_sums, scores, column_sums, losses)
    to_left = left_backward(matmul(device, scores, right))
    to_right = right_backward(matmul(device, scores.T, left))
    return losses, [to_left, to_right]


def cosine_regression(
    device: Device, left: Array, right: Array, targets: Array, error_weight: float
) -> LossesAndGradients:
    """The squared error of the batch's least-squares line from cosines to targets.

    That asks only for a high correlation. The cosines' own squared error is added, with a weight.
    """
    unit = unit_length(device)
    left, left_backward = unit(left, Context())
    right, right_backward = unit(right, Context())
    cosines = (left * right).sum(axis=1)
    errors = cosines - targets
    centred = cosines - cosines.sum() / len(cosines)
    centred_targets = targets - targets.sum() / len(targets)
    slope = (centred * centred_targets).sum() / ((centred * centred).sum() + 1e-12)
    slope = device.xp.clip(slope, *_SLOPE_RANGE)
    residuals = slope * centred - centred_targets
    to_cosines = 2 * (error_weight * errors + slope * residuals)[:, None]
    gradients = [left_backward(to_cosines * right), right_backward(to_cosines * left)]
    return error_weight * errors * errors + residuals * residuals, gradients
