"""Standard test sets, by name."""

from vsmcore.datasets.catalogue import DataSet, describe, names
from vsmcore.datasets.files import path

__all__ = ["DataSet", "describe", "names", "path"]
