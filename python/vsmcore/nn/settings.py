"""The settings of the training loop, which every neural model has."""

from typing import Literal

from vsmcore._settings import Settings, setting


class TrainingSettings(Settings):
    epochs: int = setting(5, "Passes over the data.", at_least=1, at_most=1_000_000_000)
    batch_size: int | None = setting(
        None,
        "Examples in each step. Default: 512, and fewer for little data.",
        at_least=1,
        at_most=1 << 22,
    )
    optimizer: Literal["adam", "adagrad", "sgd", "lbfgs"] = setting(
        "adam", "lbfgs takes all the data in each step, ten steps to an epoch."
    )
    learning_rate: float | None = setting(
        None, "The rate at the start. Default: 0.005 for adam, 0.1 for adagrad, 1 for sgd.", above=0
    )
    decay: Literal["linear", "plateau", "none"] = setting(
        "linear", "The rate falls in a line to zero, or halves when an epoch brings no gain."
    )
    patience: int = setting(
        3, "With validation data, stop after this many epochs with no gain.", at_least=1
    )
    clip: float = setting(
        0.0,
        "Scale the gradient of a batch's mean loss down to this norm; 0 never does.",
        at_least=0,
    )
    l1: float = setting(0.0, "Each step moves weights toward 0 by this times the rate.", at_least=0)
    l2: float = setting(0.0, "Each step shrinks weights by this share times the rate.", at_least=0)
