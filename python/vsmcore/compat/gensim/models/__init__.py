"""gensim's models of words and documents, under gensim's own module paths."""

from vsmcore.compat.gensim.models import callbacks, keyedvectors, phrases, word2vec
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.models.phrases import Phrases
from vsmcore.compat.gensim.models.word2vec import Word2Vec

__all__ = [
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "keyedvectors",
    "phrases",
    "word2vec",
]
