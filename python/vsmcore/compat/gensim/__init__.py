"""The names, arguments and defaults of gensim 4's word2vec. See docs/migrating.md."""

from vsmcore.compat.gensim.keyed_vectors import KeyedVectors
from vsmcore.compat.gensim.sentences import LineSentence
from vsmcore.compat.gensim.word2vec import CallbackAny2Vec, Word2Vec

__all__ = ["CallbackAny2Vec", "KeyedVectors", "LineSentence", "Word2Vec"]
