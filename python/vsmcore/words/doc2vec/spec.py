"""From doc2vec's settings and tags to what the word2vec kernels need."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._ragged import Ragged
from vsmcore.backend.word2vec_job import Word2VecSpec
from vsmcore.text import Corpus
from vsmcore.words.doc2vec.settings import Doc2VecSettings
from vsmcore.words.spec import make_spec
from vsmcore.words.start import InputRows

_LONGEST_CONCATENATION = 1_000_000  # Numbers, as for the dimension of any other vector.


def concatenated_rows(settings: Doc2VecSettings, tags: Ragged) -> int:
    """How many input rows lie side by side in the vector that predicts a word."""
    if not settings._concatenates:
        return 1
    lengths = tags.lengths
    if len(others := np.flatnonzero(lengths != lengths[0])):
        raise DataError(
            f"with combine='concat' all documents need the same number of tags, but the first has "
            f"{lengths[0]} and document {others[0] + 1:,} has {lengths[others[0]]}"
        )
    n_rows = int(lengths[0]) + 2 * settings.window
    if n_rows * settings.dim > _LONGEST_CONCATENATION:
        raise SettingError(f"{n_rows:,} vectors are too many to concatenate; lower window or dim")
    return n_rows


def tags_without_words(corpus: Corpus, tags: Ragged, n_tags: int) -> NDArray[np.intp]:
    """Those that are on no document with a word of the vocabulary."""
    n_words = len(corpus.vocabulary)
    has_words = [block.where(block.ids < n_words).lengths > 0 for block in corpus._blocks()]
    is_used = np.repeat(np.concatenate(has_words), tags.lengths)
    return np.flatnonzero(np.bincount(tags.ids[is_used], minlength=n_tags) == 0)


def spec_without_tags(
    settings: Doc2VecSettings,
    rows: InputRows,
    counts: NDArray[np.int64],
    n_tokens: int,
    n_concatenated: int,
) -> Word2VecSpec:
    spec = make_spec(settings._as_word2vec(), counts, n_tokens, rows)
    if settings._concatenates:
        spec = replace(spec, combine="concat", n_concatenated=n_concatenated)
    return replace(spec, tags_only=not settings._has_word_vectors)


def with_tags(spec: Word2VecSpec, corpus: Corpus, tags: Ragged, n_tags: int) -> Word2VecSpec:
    """The input table has the words, then `n_tags` tags, then a concatenation's padding row."""
    lengths = np.diff(corpus.offsets)
    shares = np.bincount(tags.ids, np.repeat(lengths, tags.lengths), n_tags) / corpus.n_tokens
    if spec.combine == "concat":
        reach = np.minimum(lengths, spec.window).astype(np.float64)
        n_padded = reach @ (2 * spec.window + 1 - reach)
        shares = np.append(shares, n_padded / corpus.n_tokens)
    # With one input, skip-gram and CBOW are the same model, and CBOW's kernel is the faster.
    has_one_input = spec.tags_only and tags.lengths.max() == 1
    if not (spec.cbow or has_one_input):
        # A tag is in every window of its document, so it would meet shared noise again and again.
        spec = replace(spec, noise_uses=1)
    return replace(
        spec,
        cbow=spec.cbow or bool(has_one_input),
        tag_offsets=tags.offsets,
        tags=(tags.ids + len(spec.keep)).astype(np.uint32),
        tag_shares=shares,
    )
