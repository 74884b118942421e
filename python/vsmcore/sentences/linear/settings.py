"""LinearClassifier's settings, and what its defaults come to for some data."""

from typing import Literal

from vsmcore._settings import setting, with_default
from vsmcore.sentences.settings import ClassifierSettings
from vsmcore.text.labelled_corpus import LabelledCorpus
from vsmcore.text.settings import TokenizerSettings
from vsmcore.vectors import fasttext
from vsmcore.vectors.fasttext.layout import Loss
from vsmcore.vectors.subword_setting import subwords_setting
from vsmcore.vectors.subwords import MOST_BUCKETS

_USUAL_SUBWORDS = (2, 5)
_WIDEST_DEFAULT = 64
_MOST_LABELS_WITHOUT_TREE = 2000
_BUCKETS_PER_NGRAM = 4
_FEWEST_BUCKETS = 1 << 14
_MOST_DEFAULT_BUCKETS = 1 << 22


class LinearSettings(TokenizerSettings):
    word_ngrams: int = setting(3, "The maximum length of word n-grams.", at_least=1, at_most=100)
    subwords: tuple[int, int] | None = subwords_setting(
        _USUAL_SUBWORDS,
        _USUAL_SUBWORDS,
        "The minimum and maximum length of character n-grams, or 0 for none.",
    )
    buckets: int | None = setting(
        None,
        "Number of hash buckets for n-grams. Default: chosen from the size of the data, up to "
        "4,194,304.",
        at_least=1,
        at_most=MOST_BUCKETS,
    )
    dim: int | None = setting(
        None,
        "The dimension of the vectors. Default: that of the pretrained vectors, or the number of "
        f"labels up to {_WIDEST_DEFAULT}.",
        at_least=1,
        at_most=65536,
    )
    loss: Loss | None = setting(
        None,
        "Softmax, hierarchical softmax (hs), negative sampling (ns) or one-vs-all (ova). Default: "
        "ova for multi-label data, "
        f"hs for over {_MOST_LABELS_WITHOUT_TREE:,} labels, and otherwise softmax.",
    )
    negatives: int = setting(
        5,
        "With the ns loss, the number of negative labels for each text.",
        at_least=1,
        at_most=10_000,
    )
    optimizer: Literal["preconditioned", "sgd"] = setting(
        "preconditioned",
        "preconditioned gives rare and informative n-grams a higher learning rate. sgd trains "
        "as fastText does.",
    )
    epochs: int | None = setting(
        None,
        "Passes over the data. Default: 8, falling to 2 for millions of texts; 5 with sgd.",
        at_least=1,
        at_most=1_000_000_000,
    )
    learning_rate: float | None = setting(
        None,
        "The initial learning rate, which decays linearly to zero. Default: tuned on a sample "
        "of the data; 0.1 with sgd.",
        above=0,
    )
    class_weight: dict[str, float] | Literal["balanced"] | None = with_default(
        ClassifierSettings, "class_weight", None
    )
    min_count: int = setting(
        1,
        "Words that occur fewer times than this are represented only by their n-grams.",
        at_least=1,
    )
    max_vocabulary: int | None = setting(
        1_000_000, "Keep only this many of the most frequent words.", at_least=1
    )
    min_label_count: int = setting(
        1, "Ignore labels that occur in fewer texts than this.", at_least=1
    )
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
