"""Callbacks for training."""

from typing import Any

__all__ = ["CallbackAny2Vec"]


class CallbackAny2Vec:
    """Override any of these. Each is given the model."""

    def on_train_begin(self, model: Any) -> None: ...
    def on_epoch_begin(self, model: Any) -> None: ...
    def on_epoch_end(self, model: Any) -> None: ...
    def on_train_end(self, model: Any) -> None: ...
