"""Estimating a model by the rules of KenLM's lmplz, where they are not `NgramLM`'s."""

import dataclasses
from collections.abc import Collection

import numpy as np

from vsmcore._errors import DataError
from vsmcore.lm.lexicon import RESERVED, Lexicon, as_sentences
from vsmcore.lm.ngram.arpa import Arpa
from vsmcore.lm.ngram.counting import count_ngrams
from vsmcore.lm.ngram.settings import EstimationSettings
from vsmcore.lm.ngram.smoothing import Variant, smoothed
from vsmcore.lm.ngram.workspace import Workspace
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.encoding import recounted
from vsmcore.text.keys import Keys


def estimate(
    corpus: Corpus,
    settings: EstimationSettings,
    variant: Variant,
    allowed_words: Collection[str] | None,
    space: Workspace,
) -> Arpa:
    """A blank line is a sentence, and n-grams with a word that is not allowed are pruned."""
    corpus = as_sentences(corpus._require_tokens())
    lexicon = Lexicon.of(corpus.vocabulary)
    words = lexicon.vocabulary
    if allowed_words is not None:
        is_allowed = np.array([*(word in allowed_words for word in words.keys), True, True])
        if not is_allowed[:-2].any():
            raise DataError("no word of the text is in the vocabulary's file")
        variant = dataclasses.replace(variant, allowed_words=is_allowed)
    text = lexicon.training_text(corpus)
    counted = count_ngrams(text, len(lexicon), settings.order, space, keeps_blank=True)
    del corpus, text
    levels, is_kept = smoothed(counted, settings, space, variant)
    if not is_kept.all():
        rows = np.flatnonzero(is_kept[:-2])
        keys = Keys.of([words.keys[row] for row in rows], lexicon.tokenizer)
        lexicon = Lexicon(Vocabulary(keys, words.counts[rows]))
    return Arpa(lexicon, levels, is_normalized=True, start_probability=0.0)


def without_symbols(corpus: Corpus) -> Corpus:
    """With <s>, </s> and <unk> as white space."""
    keys = corpus._all_words._keys
    symbols = [keys.rows[symbol] for symbol in RESERVED if symbol in keys.rows]
    if not symbols:
        return corpus
    blocks = (block.where(~np.isin(block.ids, symbols)) for block in corpus._blocks())
    return corpus._replaced(recounted(blocks, keys.in_order, keys.tokenizer))


def collapsed(model: Arpa) -> Arpa:
    """With back-offs of 0, and the same score for every sentence (Heafield et al. 2012).

    An n-gram pays in advance for backing off from all its suffixes, and is repaid what its
    context paid. The levels are changed in place.
    """
    end = model.lexicon.end
    _, backoffs = model.unigram_values()
    as_suffix = backoffs[:-1]  # What each n-gram of the order below pays.
    as_context = as_suffix.copy()
    as_context[end] = backoffs[-1]
    model.levels[0].probabilities += as_suffix
    for level in model.levels[1:]:
        paid = as_suffix[level.suffixes]
        if level.backoffs is not None:
            paid += level.backoffs
        level.probabilities += paid - as_context.repeat(np.diff(level.starts))
        as_suffix = as_context = paid
    for level in model.levels[:-1]:
        level.backoffs = np.zeros(len(level), np.float32)
    return model._replace(start_probability=float(backoffs[-1]))
