"""The settings of the training loop, which every neural model has."""

from typing import Literal

from vsmcore._errors import SettingError
from vsmcore._settings import Settings, setting

FEWEST_BATCHES = 200  # In an epoch.
GPU_BATCH_SCALE = 8

_BATCH_SIZE = 512
_SMALLEST_BATCH = 16


class TrainingSettings(Settings):
    epochs: int = setting(5, "Passes over the data.", at_least=1, at_most=1_000_000_000)
    batch_size: int | None = setting(
        None,
        "Number of examples in each batch. Default: 512, or 4,096 on a GPU, and fewer for "
        "little data.",
        at_least=1,
        at_most=1 << 22,
    )
    optimizer: Literal["adam", "adagrad", "sgd", "lbfgs"] = setting(
        "adam",
        "The optimiser. lbfgs uses all the data in each step, and counts ten steps as an epoch.",
    )
    learning_rate: float | None = setting(
        None,
        "The initial learning rate. Default: 0.005 for adam, 0.1 for adagrad, 1 for sgd.",
        above=0,
    )
    decay: Literal["linear", "plateau", "none"] = setting(
        "linear",
        "The learning rate schedule: decay linearly to zero, halve after an epoch with no "
        "improvement (plateau), or stay constant (none).",
    )
    patience: int = setting(
        3,
        "Early stopping: with validation data, stop after this many epochs with no improvement.",
        at_least=1,
    )
    clip: float = setting(
        0.0,
        "Clip the gradient of a batch's mean loss to this norm; 0 turns clipping off.",
        at_least=0,
    )
    l1: float = setting(
        0.0,
        "L1 penalty: each step moves the weights toward 0 by this times the learning rate.",
        at_least=0,
    )
    l2: float = setting(
        0.0,
        "Weight decay: each step shrinks the weights by this fraction times the learning rate.",
        at_least=0,
    )
    averaging: float = setting(
        0.0,
        "Weight averaging: the final weights are the mean over this last fraction of the steps.",
        at_least=0,
        at_most=1,
    )

    def _check_settings(self) -> None:
        if self.optimizer == "lbfgs" and self.averaging:
            raise SettingError("lbfgs has no noisy steps to average; leave averaging at 0")
        if self.optimizer == "lbfgs" and self.l1:
            raise SettingError("lbfgs needs a smooth loss; leave l1 at 0, or use another optimizer")
        super()._check_settings()

    def _batch_size_for(self, n_tokens: int, scale: int = 1) -> int:
        """For a model whose examples are tokens."""
        usual = min(max(n_tokens // FEWEST_BATCHES, _SMALLEST_BATCH), _BATCH_SIZE)
        return self.batch_size or usual * scale
