"""An encoder before any training on pairs: from plain text, or from a static model.

From text, each word or n-gram gets a random row whose length grows with its rarity, so cosines
are close to those of TF-IDF. Word vectors are added to that, and bring related words together.
"""

import itertools

import numpy as np
from numpy.typing import NDArray

from vsmcore.joint.sentence_encoder.folders import StaticModel
from vsmcore.joint.sentence_encoder.network import EncoderNetwork, Pooling, usual_weights
from vsmcore.joint.sentence_encoder.pieces import pieces_of, unknown_piece
from vsmcore.joint.sentence_encoder.settings import USUAL_DIM, EncoderSettings
from vsmcore.nn.parameters import Parameters
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import unit_rows
from vsmcore.vectors.pretrained import pretrained_rows, rows_by_token

_SHARED_ROWS = 4096
_IDF_EXPONENT = 1.3
_LONGEST_USUAL_TEXT = 32  # Tokens. Long documents would make every word seem common.
_LEAST_FREQUENCY = 1e-5


def network_for(
    corpus: Corpus,
    vectors: Vectors | None,
    settings: EncoderSettings,
    parameters: Parameters,
    seed: int,
) -> EncoderNetwork:
    all_words = corpus._all_words
    vocabulary = _vocabulary_for(all_words, vectors, settings)
    words = vocabulary._keys
    ngrams = settings._ngrams_for(all_words, _SHARED_ROWS)
    dim = settings.dim or max(USUAL_DIM, vectors.dim if vectors else 0)
    ignored = unknown_piece(words) if words.tokenizer.mode == "huggingface" else None
    network = EncoderNetwork(words, ngrams, Pooling(dim, ignored=ignored), parameters)

    n_ngrams = network.table.ngrams_of_words().lengths
    lengths = [np.where(n_ngrams, 0, _rarity(vocabulary.counts, corpus))]
    if ngrams:
        parts = ngrams.rows_of(all_words._keys)
        counts = np.bincount(parts.ids, all_words.counts.repeat(parts.lengths), ngrams.n_rows)
        counts[len(ngrams.buckets) :] = 0  # Whatever shares a row is rare.
        lengths.append(_rarity(counts, corpus))
    network.rows.value *= np.concatenate([*lengths, [0]]).astype(np.float32)[:, None]
    if vectors:
        _add_word_vectors(network, vocabulary, vectors, settings.vectors_weight, seed)
    network.log_weights.value[:] = np.log(usual_weights(words, n_ngrams))
    return network


def network_of(model: StaticModel, parameters: Parameters) -> EncoderNetwork:
    """Each piece's vector is split into a weight and a row of variance 1."""
    network = EncoderNetwork(model.pieces, None, model.pooling, parameters)
    weights = np.sqrt(np.mean(np.square(model.matrix, dtype=np.float64), axis=1))
    weights[weights == 0] = weights.mean() or 1
    network.rows.value[:-1] = model.matrix / weights[:, None]
    network.rows.value[-1] = 0
    network.log_weights.value[:] = np.log(weights)
    return network


def _vocabulary_for(
    all_words: Vocabulary, vectors: Vectors | None, settings: EncoderSettings
) -> Vocabulary:
    """Words that only the vectors have come after the text's, as far as there is room."""
    tokenizer = all_words.tokenizer
    if tokenizer.mode == "huggingface":
        pieces = pieces_of(tokenizer)
        count_of = dict(zip(all_words.keys, all_words.counts.tolist(), strict=True))
        return Vocabulary(pieces, np.array([count_of.get(piece, 0) for piece in pieces.in_order]))
    own = all_words._trimmed(settings.min_count, settings.max_vocabulary)
    if not vectors or own._keys.are_integers:
        return own
    others = (word for word in rows_by_token(vectors, own) if word not in own._keys.rows)
    keys = list(itertools.islice(itertools.chain(own.keys, others), settings.max_vocabulary))
    return Vocabulary(Keys.of(keys, tokenizer), np.pad(own.counts, (0, len(keys) - len(own))))


def _rarity(counts: NDArray[np.number], corpus: Corpus) -> NDArray[np.float64]:
    """A power of the inverse document frequency that these counts imply. It is at most 1."""
    text_length = min(max(corpus.n_tokens / len(corpus), 1), _LONGEST_USUAL_TEXT)
    least = max(1 / corpus.n_tokens, _LEAST_FREQUENCY)
    frequencies = np.append(counts, 0) / corpus.n_tokens + least
    idf = np.log1p(1 / (text_length * frequencies))
    rarity: NDArray[np.float64] = (idf[:-1] / idf[-1]) ** _IDF_EXPONENT
    return rarity


def _add_word_vectors(
    network: EncoderNetwork, vocabulary: Vocabulary, vectors: Vectors, weight: float, seed: int
) -> None:
    """Each is centred, and made `weight` times as long as the word's other rows together."""
    ids, values = pretrained_rows(vectors, vocabulary)
    directions = unit_rows(values)
    directions -= directions.mean(axis=0)
    if vectors.dim != network.pooling.dim:
        directions = directions @ _projection(vectors.dim, network.pooling.dim, seed)
    sums = network.device.to_host(network.table.words.values_for(None))
    lengths = np.linalg.norm(sums, axis=1)[ids, None]
    network.rows.value[ids] += weight * lengths * unit_rows(directions)


def _projection(n_inputs: int, n_outputs: int, seed: int) -> NDArray[np.float32]:
    """At random. Into more dimensions it keeps every cosine."""
    shape = max(n_inputs, n_outputs), min(n_inputs, n_outputs)
    basis = np.linalg.qr(np.random.default_rng(seed).standard_normal(shape, np.float32))[0]
    return basis if n_inputs > n_outputs else basis.T
