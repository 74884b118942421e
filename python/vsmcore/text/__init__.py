"""Text as integer ids."""

from vsmcore.text.corpus import Corpus
from vsmcore.text.labelled import read_labelled
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.text.trees import Tree
from vsmcore.text.vocabulary import Vocabulary

__all__ = ["Corpus", "Tokenizer", "Tree", "Vocabulary", "read_labelled"]
