"""LinearClassifier's settings, and what its defaults come to for some data."""

from typing import Any, Literal

from vsmcore._settings import NUMBERS, setting, with_default
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.text.labelled_corpus import LabelledCorpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.vectors import fasttext
from vsmcore.vectors.fasttext.layout import Loss
from vsmcore.vectors.subwords import MOST_BUCKETS, MOST_CHARACTERS

_USUAL_SUBWORDS = (2, 5)
_WIDEST_DEFAULT = 64
_MOST_LABELS_WITHOUT_TREE = 2000
_BUCKETS_PER_NGRAM = 4
_FEWEST_BUCKETS = 1 << 14
_MOST_DEFAULT_BUCKETS = 1 << 22


def _lengths_or_none(value: Any) -> tuple[int, int] | None:
    if value in (0, "0"):
        return None
    shortest, longest = _USUAL_SUBWORDS if value is True else NUMBERS[0](value)
    if shortest > longest:
        raise ValueError
    return shortest, longest


class LinearSettings(TokenizerSettings):
    word_ngrams: int = setting(3, "The longest word n-grams.", at_least=1, at_most=100)
    subwords: tuple[int, int] | None = setting(
        _USUAL_SUBWORDS,
        "The shortest and longest character n-grams, or 0 for none.",
        at_least=1,
        at_most=MOST_CHARACTERS,
        reader=(_lengths_or_none, "the least and the most characters, such as 2,5, or 0 for none"),
    )
    buckets: int | None = setting(
        None,
        "The most vectors that n-grams share. Default: from the size of the data.",
        at_least=1,
        at_most=MOST_BUCKETS,
    )
    dim: int | None = setting(
        None,
        "Numbers in each vector. Default: those of the pretrained vectors, or one for each label "
        f"up to {_WIDEST_DEFAULT}.",
        at_least=1,
        at_most=65536,
    )
    loss: Loss | None = setting(
        None,
        "Softmax, hierarchical softmax, negative sampling or one-vs-all. Default: ova for several "
        f"labels a text, hs for over {_MOST_LABELS_WITHOUT_TREE:,} labels, and otherwise softmax.",
    )
    negatives: int = setting(5, "Labels drawn against each text by ns.", at_least=1, at_most=10_000)
    optimizer: Literal["preconditioned", "sgd"] = setting(
        "preconditioned",
        "The first gives rare and telling n-grams longer steps; sgd is fastText's.",
    )
    epochs: int | None = setting(
        None,
        "Passes over the data. Default: 8, and fewer for much data; 5 with sgd.",
        at_least=1,
        at_most=1_000_000_000,
    )
    learning_rate: float | None = setting(
        None,
        "The first rate, which falls to zero. Default: the best on a sample; 0.1 with sgd.",
        above=0,
    )
    class_weight: dict[str, float] | Literal["balanced"] | None = with_default(
        ClassifierSettings, "class_weight", None
    )
    min_count: int = setting(1, "Rarer words count only by their n-grams.", at_least=1)
    max_vocabulary: int | None = setting(1_000_000, "Keep only this many words.", at_least=1)
    min_label_count: int = setting(1, "Leave out labels that fewer texts have.", at_least=1)
    lowercase: bool = with_default(TokenizerSettings, "lowercase", True)
    split_punctuation: bool = with_default(TokenizerSettings, "split_punctuation", True)


def epochs_for(settings: LinearSettings, n_texts: int) -> int:
    if settings.epochs or settings.optimizer == "sgd":
        return settings.epochs or 5
    return min(max(round(8 * (50_000 / n_texts) ** 0.3), 2), 8)


def arguments_for(
    settings: LinearSettings, data: LabelledCorpus, n_labels: int, pretrained_dim: int | None
) -> fasttext.Arguments:
    shortest, longest = settings.subwords or (0, 0)
    has_ngrams = settings.word_ngrams > 1 or settings.subwords
    return fasttext.Arguments(
        dim=settings.dim or pretrained_dim or _usual_dim(settings, n_labels),
        epochs=epochs_for(settings, len(data.corpus)),
        min_count=settings.min_count,
        negatives=settings.negatives,
        word_ngrams=settings.word_ngrams,
        loss=settings.loss or _usual_loss(data, n_labels),
        n_buckets=(settings.buckets or _usual_buckets(settings, data)) if has_ngrams else 0,
        shortest=shortest,
        longest=longest,
    )


def _usual_dim(settings: LinearSettings, n_labels: int) -> int:
    """Scores are linear in a row, so more numbers than labels can say no more."""
    fewest = 16 if settings.optimizer == "sgd" else 1  # It needs room to find its directions.
    return min(max(n_labels, fewest), _WIDEST_DEFAULT)


def _usual_loss(data: LabelledCorpus, n_labels: int) -> Loss:
    if data.classes.is_multilabel:
        return "ova"
    return "hs" if n_labels > _MOST_LABELS_WITHOUT_TREE else "softmax"


def _usual_buckets(settings: LinearSettings, data: LabelledCorpus) -> int:
    """An empty bucket costs nothing, except in fastText's files, which must list every one."""
    most_ngrams = (settings.word_ngrams - 1) * data.corpus.n_tokens
    if settings.subwords:
        most_ngrams += (
            2 * (settings.subwords[1] - settings.subwords[0] + 1) * len(data.corpus._all_words)
        )
    return min(max(_BUCKETS_PER_NGRAM * most_ngrams, _FEWEST_BUCKETS), _MOST_DEFAULT_BUCKETS)
