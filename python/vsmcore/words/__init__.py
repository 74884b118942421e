"""Models that give each word, or each document, a vector."""

from vsmcore.words.counting.counts import Counts
from vsmcore.words.counting.model import CountModel
from vsmcore.words.doc2vec.model import Doc2Vec
from vsmcore.words.ranking import RankingEmbeddings
from vsmcore.words.word2vec import Word2Vec

__all__ = ["CountModel", "Counts", "Doc2Vec", "RankingEmbeddings", "Word2Vec"]
