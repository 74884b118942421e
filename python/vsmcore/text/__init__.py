"""Text as integer ids."""

from vsmcore.text.corpus import Corpus
from vsmcore.text.vocabulary import Vocabulary

__all__ = ["Corpus", "Vocabulary"]
