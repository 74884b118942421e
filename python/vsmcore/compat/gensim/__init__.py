"""The names, arguments and defaults of gensim 4's embeddings. See docs/migrating.md."""

from vsmcore.compat.gensim import matutils, models, parsing, utils
from vsmcore.compat.gensim.models.callbacks import CallbackAny2Vec
from vsmcore.compat.gensim.models.keyedvectors import KeyedVectors
from vsmcore.compat.gensim.models.word2vec import LineSentence, Word2Vec

__all__ = [
    "CallbackAny2Vec",
    "KeyedVectors",
    "LineSentence",
    "Word2Vec",
    "matutils",
    "models",
    "parsing",
    "utils",
]
