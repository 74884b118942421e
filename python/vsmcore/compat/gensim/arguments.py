"""Refusing what gensim takes and vsmcore cannot honour."""

from vsmcore._errors import SettingError

_REASONS = {
    "append": "files are written whole; join the vectors with add_vectors first",
    "batch_words": "there are no batches to size",
    "cbow_mean": "CBOW always takes the mean",
    "fvocab": "counts are kept by save, in the same file",
    "hashfxn": "the seed alone sets the first vectors",
    "indexer": "use Vectors.indexed for approximate neighbours",
    "keep_raw_vocab": "Corpus.vocabulary has every word's count",
    "max_vocab_size": "counting is exact; use max_final_vocab",
    "progress_per": "nothing is logged",
    "report_delay": "nothing is logged",
    "trim_rule": "filter the sentences, or use min_count and max_final_vocab",
}


def require_defaults(**given: tuple[object, object]) -> None:
    """Each argument comes with the one value that it may have."""
    for name, (value, default) in given.items():
        if value is not default and (default is None or value != default):
            reason = f": {_REASONS[name]}" if name in _REASONS else ""
            raise SettingError(f"{name} can only be {default!r} in vsmcore{reason}")
