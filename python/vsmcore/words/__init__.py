"""Models that give each word a vector."""

from vsmcore.words.ranking import RankingEmbeddings
from vsmcore.words.word2vec import Word2Vec

__all__ = ["RankingEmbeddings", "Word2Vec"]
