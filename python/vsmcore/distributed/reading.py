"""How a worker reads its shard of the text."""

from typing import NamedTuple

from vsmcore.text import Corpus, Tokenizer
from vsmcore.text.file_options import FileOptions


class ShardReader(NamedTuple):
    tokenizer: Tokenizer
    options: FileOptions
    threads: int

    def corpus_of(self, shard: str) -> Corpus:
        return Corpus._of_files(shard, self.tokenizer, self.options, self.threads, progress=False)
