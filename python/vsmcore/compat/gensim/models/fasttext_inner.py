"""fastText's character n-grams and their hash."""

from vsmcore.compat.fasttext.words import BOW, EOW, _ngrams_of, hash_of
from vsmcore.compat.gensim.embeddings.sentences import MAX_WORDS_IN_BATCH

__all__ = ["MAX_WORDS_IN_BATCH", "compute_ngrams", "compute_ngrams_bytes", "ft_hash_bytes"]


def compute_ngrams(word: str, min_n: int, max_n: int) -> list[str]:
    """Those of the word between < and >, the shortest first."""
    marked = BOW + word + EOW
    lengths = range(min_n, min(max_n, len(marked)) + 1)
    return [marked[at : at + n] for n in lengths for at in range(len(marked) - n + 1)]


def compute_ngrams_bytes(word: str, min_n: int, max_n: int) -> list[bytes]:
    """In UTF-8, and in fastText's order."""
    return [ngram.encode() for ngram in _ngrams_of(word, max(min_n, 1), max_n)]


def ft_hash_bytes(bytez: bytes) -> int:
    return hash_of(bytez)
