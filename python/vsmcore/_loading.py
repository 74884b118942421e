"""Opening a file without knowing what it holds."""

from typing import Any

from vsmcore import _storage, composition
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore.joint import BilingualModel, ConditionalLM, ImageTextModel
from vsmcore.lm import MixtureLM, NeuralLM, NgramLM, Reranker
from vsmcore.lm.ngram.arpa import is_arpa
from vsmcore.sentences import DCNN, RecursiveNet
from vsmcore.text import Corpus
from vsmcore.vectors import Vectors, formats
from vsmcore.words import CountModel, Counts, RankingEmbeddings, Word2Vec

_KINDS: list[Any] = [Corpus, DCNN, NeuralLM, RankingEmbeddings, RecursiveNet, Vectors, Word2Vec]
_KINDS += [BilingualModel, ConditionalLM, ImageTextModel, MixtureLM, NgramLM, Reranker]
_KINDS += [CountModel, Counts, *(getattr(composition, name) for name in composition.__all__)]
_OPENERS = {kind._kind: kind._from_stored for kind in _KINDS}


def load(path: PathLike) -> Any:
    """Returns whatever the file holds: a model, a `Corpus` or `Vectors`."""
    if is_arpa(path):
        return NgramLM.load(path)
    source = formats.open_file(path, formats.ReadOptions())
    return from_stored(source) if isinstance(source, _storage.Stored) else Vectors._of(*source)


def from_stored(source: _storage.Stored) -> Any:
    if source.kind not in _OPENERS:
        raise DataError(f"{source.name} holds a {source.kind!r}; upgrade vsmcore to open it")
    return _OPENERS[source.kind](source)


def placed(model: Any, device: str, threads: int | None = None) -> Any:
    """On that device, with this machine's threads in place of those that it was trained with."""
    if isinstance(model, MixtureLM):
        for part in model.models:
            placed(part, "cpu" if isinstance(part, NgramLM) else device, threads)
        return model
    if "device" not in model._declared and device not in ("auto", "cpu"):
        raise SettingError(f"a model of the kind {model._kind} runs only on the CPU")
    wanted = {"device": device, "threads": threads}
    return model.set_params(**{name: wanted[name] for name in wanted if name in model._declared})
