"""Attributes that are computed on first use."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):
    """Without the lock of Python before 3.12, which a fork could leave held for a whole class.

    Two threads may therefore both compute the value.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        super().__init__(compute)
        self.lock = contextlib.nullcontext()
