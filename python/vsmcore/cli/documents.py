"""The document vectors of a model that has some, for `nearest` and `convert`."""

from typing import Any

from vsmcore._errors import SettingError, UnknownKeyError, quoted
from vsmcore._loading import load, placed


def model_with_documents(path: str) -> Any:
    model = load(path)
    if not hasattr(type(model), "document_vectors"):
        raise SettingError(f"--documents is for a doc2vec model, and {path} holds {model._kind}")
    return placed(model, "cpu")


def query_for(model: Any, typed: str) -> Any:
    """The tag that was typed, or else the vector of that text."""
    tags = model.document_vectors
    if (tag := tags._keys.as_typed(typed)) in tags:
        return tag
    if not (vector := model.encode(typed)).any():
        raise UnknownKeyError(f"{quoted(typed)} is no tag, and has none of the model's words")
    return vector
