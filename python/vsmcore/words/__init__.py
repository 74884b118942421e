"""Models that give each word a vector."""

from vsmcore.words.word2vec import Word2Vec

__all__ = ["Word2Vec"]
