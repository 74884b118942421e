"""Tables of vectors: search and file formats."""

from vsmcore.vectors.vectors import Vectors

__all__ = ["Vectors"]
