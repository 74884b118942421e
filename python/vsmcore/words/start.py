"""The weights that a run of word2vec starts from: random, pretrained, or a model's own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import huffman_paths
from vsmcore._errors import DataError, SettingError
from vsmcore._ragged import Ragged
from vsmcore._storage import Arrays, Stored
from vsmcore.backend.memory import require_memory
from vsmcore.backend.word2vec_job import Weights, new_table
from vsmcore.text import Corpus, Vocabulary
from vsmcore.text.keys import Key, Keys
from vsmcore.vectors.arguments import listed_keys
from vsmcore.vectors.pretrained import PretrainedRows
from vsmcore.vectors.subwords import Hashing, after_own_rows, mean_rows
from vsmcore.words.settings import Word2VecSettings

USUAL_MIN_COUNT = 5


@dataclass(frozen=True)
class InputRows:
    """The input table has a row for each word and then, with subwords, one for each bucket."""

    vocabulary: Vocabulary
    buckets: NDArray[np.uint32]
    parts: Ragged | None
    # Each word's path, if gensim made the tree. It breaks ties in another way than `huffman_paths`.
    tree: Ragged | None = None
    # gensim fixes these with the vocabulary. Otherwise they follow the text that is trained on.
    keep_probabilities: NDArray[np.float64] | None = None
    noise_counts: NDArray[np.int64] | None = None

    @classmethod
    def of(cls, vocabulary: Vocabulary, hashing: Hashing | None) -> "InputRows":
        if hashing is None:
            return cls(vocabulary, np.zeros(0, np.uint32), None)
        if vocabulary._keys.are_integers:
            raise SettingError("subwords are made of characters, but these keys are integers")
        of_words = hashing.buckets_of(vocabulary._keys)
        buckets, rows = np.unique(of_words.ids, return_inverse=True)
        return cls(vocabulary, buckets, after_own_rows(of_words.with_ids(rows.astype(np.uint32))))

    def with_tree_in(self, stored: Stored) -> "InputRows":
        if "tree.steps" not in stored.arrays:
            return self
        offsets = stored.array("tree.offsets", np.int64, len(self.vocabulary) + 1)
        tree = Ragged(stored.array("tree.steps", np.uint32, None), offsets)
        if not (tree.is_valid() and tree.lengths.all() and tree.ids.max() >> 1 < len(tree) - 1):
            raise stored.damaged("its tree is out of range")
        return replace(self, tree=tree)

    def arrays(self) -> Arrays:
        """Those of the vocabulary and of the tree."""
        arrays = self.vocabulary._arrays()
        if self.tree is not None:
            arrays |= {"tree.offsets": self.tree.offsets, "tree.steps": self.tree.ids}
        return arrays


def with_vocabulary(
    text: Corpus,
    min_count: int | None,
    max_vocabulary: int | None,
    usual_min_count: int = USUAL_MIN_COUNT,
) -> Corpus:
    corpus = text._with_limits(min_count, max_vocabulary, usual_min_count)
    if len(corpus.vocabulary) < 2:
        raise DataError(
            f"the vocabulary is the one word {corpus.vocabulary.keys[0]!r}, and training needs "
            "two; lower min_count or add text"
        )
    return corpus


def vectors_per_output(loss: str, n_concatenated: int = 1) -> int:
    return n_concatenated * (2 if loss == "hs+ns" else 1)


def random_weights(
    settings: Word2VecSettings,
    input_rows: InputRows,
    seed: int,
    n_more_inputs: int = 0,
    n_concatenated: int = 1,
) -> Weights:
    n_words = len(input_rows.vocabulary)
    n_inputs = n_words + len(input_rows.buckets) + n_more_inputs
    per_output = vectors_per_output(settings.loss, n_concatenated)
    dim = settings.dim
    n_bytes = 4 * dim * (n_inputs + n_words * per_output)
    require_memory(n_bytes, f"the tables of {n_words:,} words", "lower dim or max_vocabulary")
    inputs = new_table(n_inputs, dim)
    np.random.default_rng(seed).random(dtype=np.float32, out=inputs)
    inputs -= 0.5
    inputs *= 2 / dim
    inputs[:, dim:] = 0
    # NCE's bias starts at log q, so b - log(k q) starts at -log k for every word.
    shift = np.full(n_words, -np.log(settings.negatives), np.float32)
    outputs = new_table(n_words, per_output * inputs.shape[1])
    return Weights(inputs, outputs, shift if settings.loss == "nce" else None)


def take_pretrained(weights: Weights, input_rows: InputRows, pretrained: PretrainedRows) -> None:
    words, wanted = pretrained
    dim = wanted.shape[1]
    if (parts := input_rows.parts) is None:
        weights.input[words, :dim] = wanted
        return
    residual = wanted - mean_rows(parts, weights.input)[words, :dim]
    weights.input[words, :dim] += residual * parts.lengths[words, None]


def take_learned(
    weights: Weights, input_rows: InputRows, old: Weights, before: InputRows, loss: str
) -> None:
    """`input_rows` must have all the words of `before`."""
    rows = input_rows.vocabulary._keys.rows
    n_words = len(input_rows.vocabulary)
    words = np.array([rows[key] for key in before.vocabulary.keys])
    dim = old.input.shape[1]
    buckets = n_words + np.searchsorted(input_rows.buckets, before.buckets)
    weights.input[np.concatenate([words, buckets]), :dim] = old.input
    take_learned_outputs(weights, input_rows.vocabulary, old, before, loss)


def take_learned_outputs(
    weights: Weights, vocabulary: Vocabulary, old: Weights, before: InputRows, loss: str
) -> None:
    """A tree's nodes are kept only if the tree is the same."""
    words = np.array([vocabulary._keys.rows[key] for key in before.vocabulary.keys])
    dim = old.input.shape[1]
    outputs = weights.output_vectors(dim)
    learned = old.output_vectors(dim)
    n_for_noise = 0 if loss == "hs" else weights.vectors_per_output // vectors_per_output(loss)
    outputs[words, :n_for_noise] = learned[:, :n_for_noise]
    has_usual_tree = n_for_noise < weights.vectors_per_output and before.tree is None
    if has_usual_tree and _has_same_tree(vocabulary, before.vocabulary):
        outputs[:, n_for_noise:] = learned[:, n_for_noise:]
    if weights.shift is not None:
        weights.shift[words] = old.shift


def _has_same_tree(a: Vocabulary, b: Vocabulary) -> bool:
    return a.keys == b.keys and np.array_equal(
        huffman_paths(a.counts)[1], huffman_paths(b.counts)[1]
    )


def grown(
    old: Vocabulary, corpus: Corpus, min_count: int, max_vocabulary: int | None
) -> Vocabulary:
    """All the old words, and the corpus's that reach `min_count` while there is room."""
    seen = corpus._all_words
    known = old._keys.rows
    if seen._keys.are_integers != old._keys.are_integers:
        kind = "integers" if old._keys.are_integers else "strings"
        raise DataError(f"the model's keys are {kind}, and the new data's are not")
    is_old = np.array([key in known for key in seen.keys], bool)
    new = np.flatnonzero(~is_old & (seen.counts >= min_count))
    room = len(new) if max_vocabulary is None else max(max_vocabulary - len(old), 0)
    rows = np.union1d(np.flatnonzero(is_old), new[:room])
    if not len(rows):
        raise DataError(
            f"the text has no word of the model's, and none that occurs {min_count} times"
        )
    keys = Keys.of([seen.keys[row] for row in rows.tolist()], old._keys.tokenizer)
    return Vocabulary._united([old, Vocabulary(keys, seen.counts[rows])])


def frozen_words(
    keys: Iterable[Key], input_rows: InputRows, known: Keys | None
) -> NDArray[np.bool_] | None:
    """Whether each word is frozen, or None. The `known` keys have vectors to start from."""
    if not (listed := listed_keys(keys)):
        return None
    if known is None:
        raise SettingError("frozen words need vectors to start from; give vectors")
    if input_rows.parts is not None:
        raise SettingError("words share their subwords, so none can be frozen")
    is_frozen = np.zeros(len(input_rows.vocabulary), bool)
    for key in listed:
        known.row_of(key)
        if (word := input_rows.vocabulary._keys.find(key)) is not None:
            is_frozen[word] = True
    return is_frozen
