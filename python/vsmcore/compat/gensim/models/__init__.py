"""gensim's models of words and documents, under gensim's own module paths."""

from vsmcore.compat.gensim.models import callbacks, fasttext, keyedvectors, phrases, word2vec
from vsmcore.compat.gensim.models.fasttext import FastText
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.models.phrases import Phrases
from vsmcore.compat.gensim.models.word2vec import Word2Vec

__all__ = [
    "FastText",
    "KeyedVectors",
    "Phrases",
    "Word2Vec",
    "callbacks",
    "fasttext",
    "keyedvectors",
    "phrases",
    "word2vec",
]
