"""The gensim module's objects from gensim's pickles. Both have the same public attributes."""

import warnings
from dataclasses import replace
from typing import Any

from vsmcore._errors import SettingError
from vsmcore.compat.gensim.pickles import tables
from vsmcore.compat.gensim.pickles.pickled import Pickled

_Scalar = bool | int | float | str
# gensim never checks these, and many programs lower `alpha` by hand until it is below 0.
_LEAST = {"alpha": 1e-30, "min_alpha": 0, "workers": 1, "epochs": 1, "seed": 0}
_INTEGERS = {"vector_size", "layer1_size", "window", "negative", "dm_tag_count", "train_count"}


def restore(empty: Any, pickled: Pickled) -> None:
    """`empty` is of the class that the file holds, or a subclass, and `__init__` has not run."""
    empty._start_with_defaults()
    if pickled.kind.endswith("KeyedVectors"):
        tables.fill_vectors(empty, pickled)
    else:
        _fill_model(empty, pickled)
    _take_own_attributes(empty, pickled)


def _fill_model(model: Any, pickled: Pickled) -> None:
    # gensim 3.3 to 3.8 kept some attributes in two further objects, and 0.x had no `wv`.
    weights = pickled.part("trainables") if pickled.has("trainables") else pickled
    vocabulary = pickled.part("vocabulary") if pickled.has("vocabulary") else pickled
    words = pickled.part("wv") if pickled.has("wv") else replace(pickled, kind="KeyedVectors")
    if (words.kind == "FastTextKeyedVectors") != (pickled.kind == "FastText"):
        raise pickled.damaged("its wv is of the wrong class")

    _take_settings(model, pickled, vocabulary.attributes | weights.attributes | pickled.attributes)
    model._applied_sample = model.sample
    model.wv.vector_size = model.vector_size
    tables.fill_vectors(model.wv, words)
    if not words.has("vectors_lockf"):
        model.wv.vectors_lockf = tables.locks_in(weights, "vectors_lockf", "syn0_lockf")
    for name in ("syn1", "syn1neg"):
        if weights.has(name):
            setattr(model, name, weights.array(name, "f", len(model.wv), model.layer1_size))
    if pickled.kind == "Doc2Vec":
        model.dv.vector_size = model.vector_size
        tables.fill_vectors(model.dv, pickled.part(pickled.first("dv", "docvecs")))
        if weights.has("vectors_docs_lockf"):
            model.dv.vectors_lockf = tables.locks_in(weights, "vectors_docs_lockf")
    if {model.wv.vector_size, getattr(model, "dv", model.wv).vector_size} != {model.vector_size}:
        raise pickled.damaged("its vectors do not have its vector_size")
    try:
        model._unfitted_model()
    except SettingError as error:
        raise pickled.damaged(f"a setting is wrong ({error})") from None
    if model.negative and len(model.wv):
        model.make_cum_table()


def _take_settings(model: Any, pickled: Pickled, attributes: dict[Any, Any]) -> None:
    """The model's attributes that are numbers. What an older gensim lacks stays as it is."""
    attributes.setdefault("epochs", attributes.get("iter"))
    attributes["sample"] = attributes.get("sample") or 0
    for name, default in list(vars(model).items()):
        value = attributes.get(name)
        is_setting = isinstance(default, int | float) or name.startswith("max_")
        if value is None or not is_setting or name.startswith("_"):
            continue
        if not isinstance(value, int if name in _INTEGERS else int | float) or abs(value) >= 2**64:
            raise pickled.damaged(f"its {name} is not a number of the right kind")
        if name in _LEAST and value < _LEAST[name]:
            message = f"{pickled.name} has {name}={value}, which cannot train; it is now {default}"
            warnings.warn(message, stacklevel=2)
        else:
            setattr(model, name, value)
    if isinstance(attributes.get("comment"), str):
        model.comment = attributes["comment"]


def _take_own_attributes(owner: Any, pickled: Pickled) -> None:
    """The numbers and strings that a program added. They can replace nothing."""
    for name, value in pickled.attributes.items():
        is_public = isinstance(name, str) and name.isidentifier() and not name.startswith("_")
        is_new = is_public and name not in vars(owner) and not hasattr(type(owner), name)
        if is_new and isinstance(value, _Scalar) and name not in ("syn1", "syn1neg"):
            setattr(owner, name, value)
