"""Opening a file without knowing what it holds."""

from typing import Any

from vsmcore import _files, _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._registry import COMPAT_REGISTRY, REGISTRY
from vsmcore.lm.ngram.arpa import is_arpa
from vsmcore.lm.ngram.kenlm.layout import is_kenlm
from vsmcore.text.settings import TokenizerLike
from vsmcore.vectors import Vectors, fasttext, formats


def load(path: PathLike, *, tokenizer: TokenizerLike | None = None) -> Any:
    """Returns whatever the file holds: a model, a `Corpus` or `Vectors`.

    A static model's folder, or `hf://owner/name` on Hugging Face, gives a `SentenceEncoder`.
    `tokenizer` is for ARPA files and KenLM's binaries, which do not hold theirs.
    """
    is_static = is_static_model(path)
    if not is_static and has_foreign_ngrams(path):
        return REGISTRY["ngram-lm"].load().load(path, tokenizer=tokenizer)
    if tokenizer is not None:
        raise SettingError(f"{path} is neither ARPA nor a KenLM binary, so it takes no tokeniser")
    if is_static:
        return REGISTRY["sentence-encoder"].load().load(path)
    source = formats.open_file_or_classifier(path, formats.ReadOptions())
    if isinstance(source, fasttext.FastTextFile):
        return REGISTRY["linear"].load()._from_fasttext(source, _files.display_name(path))
    return from_stored(source) if isinstance(source, _storage.Stored) else Vectors._of(*source)


def is_static_model(path: PathLike) -> bool:
    """The encoder's modules are imported only for what may be one."""
    if not (_files.is_folder(path) or _files.is_on_hub(path)):
        return False
    from vsmcore.joint.sentence_encoder import folders

    return _files.is_on_hub(path) or folders.holds_static_model(path)


def has_foreign_ngrams(path: PathLike) -> bool:
    return is_kenlm(_files.head_of(path)) or is_arpa(path)


def from_stored(source: _storage.Stored) -> Any:
    entry = REGISTRY.get(source.kind) or COMPAT_REGISTRY.get(source.kind)
    if entry is None:
        raise DataError(f"{source.name} holds a {source.kind!r}; upgrade vsmcore to open it")
    return entry.load()._from_stored(source)


def placed(model: Any, device: str, threads: int | None = None) -> Any:
    """On that device, with this machine's threads in place of those that it was trained with."""
    model._place(device, threads)
    return model
