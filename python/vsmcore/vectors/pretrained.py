"""What a model makes of the vectors that it is to start from."""

import os

from vsmcore._errors import SettingError
from vsmcore._files import PathLike
from vsmcore.vectors.vectors import Vectors


def as_pretrained(vectors: Vectors | PathLike, dim: int | None) -> Vectors:
    if isinstance(vectors, str | os.PathLike):
        vectors = Vectors.load(vectors)
    if not isinstance(vectors, Vectors):
        raise SettingError(f"vectors must be Vectors or a path, not {type(vectors).__name__}")
    if dim not in (None, vectors.dim):
        raise SettingError(f"the vectors have dimension {vectors.dim}; set dim to that")
    return vectors
