"""The settings of reading a corpus."""

from vsmcore._settings import Settings, setting
from vsmcore.backend import MOST_THREADS
from vsmcore.text.file_options import FileOptions
from vsmcore.text.tokenizer import Tokenizer


class TextSettings(FileOptions):
    """How files become tokens."""

    lowercase: bool = setting(False, "Lower-case every token, and queries too.")
    split_punctuation: bool = setting(False, "Make each punctuation mark and symbol a token.")

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(
            "punctuation" if self.split_punctuation else "whitespace", lowercase=self.lowercase
        )


class CountSettings(Settings):
    """How tokens become a vocabulary."""

    min_count: int = setting(1, "Leave out words that occur less often.", at_least=1)
    max_vocabulary: int | None = setting(None, "Keep only this many words.", at_least=1)
    threads: int | None = setting(None, "CPU threads.", at_least=1, at_most=MOST_THREADS)


class PhraseSettings(Settings):
    """How pairs of words become single tokens."""

    threshold: float = setting(0.5, "The normalised PMI to pass.", at_least=-1, at_most=1)
    min_count: int = setting(5, "Pairs that occur less often stay apart.", at_least=1)
    passes: int = setting(1, "Each may join the phrases of the last.", at_least=1, at_most=10)
