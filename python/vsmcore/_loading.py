"""Opening a file without knowing what it holds."""

from typing import Any

from vsmcore import _storage
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.lm import NeuralLM
from vsmcore.sentences import DCNN, RecursiveNet
from vsmcore.text import Corpus
from vsmcore.vectors import Vectors, formats
from vsmcore.words import RankingEmbeddings, Word2Vec

_KINDS: list[Any] = [Corpus, DCNN, NeuralLM, RankingEmbeddings, RecursiveNet, Vectors, Word2Vec]
_OPENERS = {kind._kind: kind._from_stored for kind in _KINDS}


def load(path: PathLike) -> Any:
    """Returns whatever the file holds: a model, a `Corpus` or `Vectors`."""
    source = formats.open_file(path, formats.ReadOptions())
    return from_stored(source) if isinstance(source, _storage.Stored) else Vectors._of(*source)


def from_stored(source: _storage.Stored) -> Any:
    if source.kind not in _OPENERS:
        raise DataError(f"{source.name} holds a {source.kind!r}; upgrade vsmcore to open it")
    return _OPENERS[source.kind](source)
