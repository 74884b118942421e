"""How to fit and question any model in the registry. Its protocols say most of that."""

import functools
import json

import numpy as np
import pytest

import vsmcore as vsm
from tests.promises.zoo import FEATURES, LABELS, TEXT, TRANSLATED
from vsmcore._model import Estimator, Model
from vsmcore._protocols import Classifier, ConditionalModel, Encoder, ImageModel, MultilingualModel
from vsmcore._registry import REGISTRY
from vsmcore.composition.base import PhraseModel

CLASSES = [entry.load() for entry in REGISTRY.values()]
ESTIMATORS = [kind for kind in CLASSES if issubclass(kind, Estimator)]
TINY = {"dim": 4, "source_dim": 4, "epochs": 2, "device": "cpu", "threads": 1, "sample": 0}
TINY |= {"min_count": 1, "order": 2, "smoothing": "witten-bell", "captioner": False}


def each(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.__name__)


def those(*bases):
    return [kind for kind in ESTIMATORS if issubclass(kind, bases)]


OF_TEXT = [kind for kind in ESTIMATORS if "tokenizer" in kind._declared]
FITTED_ON_FILES = [
    kind for kind in OF_TEXT if not issubclass(kind, PhraseModel | ImageModel | vsm.Reranker)
]
IN_EPOCHS = those(Model)


def tiny(kind, **settings):
    model = kind()
    for name in TINY.keys() & kind._declared.keys():
        if (kind, name) != (vsm.CountModel, "smoothing"):
            model.set_params(**{name: TINY[name]})
    return model.set_params(**settings)


def fit(model, texts=TEXT, **options):
    """`texts` may be a file, with a row for each of TEXT."""
    if isinstance(model, Classifier):
        return model.fit(texts, LABELS, **options)
    if isinstance(model, MultilingualModel):
        return model.fit({"en": texts, "ne": TRANSLATED}, **options)
    if isinstance(model, ConditionalModel):
        return model.fit(texts, texts, **options)
    if isinstance(model, ImageModel):
        return model.fit(FEATURES, texts, **options)
    if isinstance(model, vsm.Reranker):
        return model.fit([[text, "cow the"] for text in texts], [0] * len(texts))
    if isinstance(model, PhraseModel):
        counted = counted_words()
        phrases = ["* cat *"] if takes_three_words(model) else ["red *", "old *"]
        return model.fit(counted.vectors, counted.phrase_vectors(TEXT, phrases, min_count=1))
    return model.fit(texts, **options)


def fit_in_epochs(model, texts=TEXT, **options):
    """A sentence encoder has epochs only for pairs."""
    if isinstance(model, vsm.SentenceEncoder):
        return model.fit(list(zip(texts, TRANSLATED, strict=True)), **options)
    return fit(model, texts, **options)


@functools.cache
def counted_words():
    return vsm.CountModel(dim=4).fit(TEXT)


def takes_three_words(model):
    return isinstance(model, vsm.composition.Relational | vsm.composition.Kronecker)


def query_for(model):
    return "red cat purrs" if takes_three_words(model) else "red cat"


def answers(model, texts=None, **options):
    """All that it says about the texts, as nested lists."""
    found = _answers(model, [query_for(model)] if texts is None else texts, options)
    return json.loads(json.dumps(list(found), default=lambda array: array.tolist()))


def _answers(model, texts, options):
    if isinstance(model, MultilingualModel):
        yield model.encode(texts, "en", **options)
    elif isinstance(model, Encoder):
        yield model.encode(texts, **options)
    if isinstance(model, Classifier):
        yield model.predict_proba(texts, **options)
    if isinstance(model, vsm.LanguageModel):
        yield model.score(texts, **options)
    if isinstance(model, vsm.Reranker):
        yield model.decision_function([texts])
    if hasattr(type(model), "vectors"):
        yield model.vectors.keys, model.vectors.matrix
    if isinstance(model, vsm.composition.Decomposition):
        yield model.decompose(np.ones(4), 2)
