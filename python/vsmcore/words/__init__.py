"""Models that give each word a vector."""

from vsmcore.words.counting.counts import Counts
from vsmcore.words.counting.model import CountModel
from vsmcore.words.ranking import RankingEmbeddings
from vsmcore.words.word2vec import Word2Vec

__all__ = ["CountModel", "Counts", "RankingEmbeddings", "Word2Vec"]
