"""gensim's models of words and documents, under gensim's own module paths."""

from vsmcore.compat.gensim.models import (
    callbacks,
    doc2vec,
    fasttext,
    keyedvectors,
    phrases,
    word2vec,
    word2vec_as_vectors,  # noqa: F401  It registers its class with `KeyedVectors`.
)
from vsmcore.compat.gensim.models.doc2vec import Doc2Vec
from vsmcore.compat.gensim.models.fasttext import FastText
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.models.phrases import Phrases
from vsmcore.compat.gensim.models.word2vec import Word2Vec

__all__ = [
    "Doc2Vec",
    "FastText",
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "doc2vec",
    "fasttext",
    "keyedvectors",
    "phrases",
    "word2vec",
]
