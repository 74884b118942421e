"""Opening a file without knowing what it holds."""

from collections.abc import Callable
from typing import Any

from vsmcore import _storage
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.lm import NeuralLM
from vsmcore.text import Corpus
from vsmcore.vectors import Vectors, formats
from vsmcore.words import RankingEmbeddings, Word2Vec

_OPENERS: dict[str, Callable[[_storage.Stored], object]] = {
    Corpus._kind: Corpus._from_stored,
    NeuralLM._kind: NeuralLM._from_stored,
    RankingEmbeddings._kind: RankingEmbeddings._from_stored,
    Vectors._kind: Vectors._from_stored,
    Word2Vec._kind: Word2Vec._from_stored,
}


def load(path: PathLike) -> Any:
    """Returns whatever the file holds: a model, a `Corpus` or `Vectors`."""
    source = formats.open_file(path, formats.ReadOptions())
    if not isinstance(source, _storage.Stored):
        return Vectors._of(*source)
    if source.kind not in _OPENERS:
        raise DataError(f"{source.name} holds a {source.kind!r}; upgrade vsmcore to open it")
    return _OPENERS[source.kind](source)
